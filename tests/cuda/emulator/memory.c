/* The GPUs' memory: one region whose addresses are never used twice. */
#include <sys/mman.h>

#include "tests/cuda/emulator/half.h"
#include "tests/cuda/emulator/machine.h"

#define REGION_SIZE (64UL << 30)
#define PAGE 65536UL
/* Every page that is touched makes opening and closing slower. */
#define MOST_POISONED (1UL << 20)

typedef struct {
  char *start;
  gsize size;
  int gpu; /* -1 for pinned memory */
} Allocation;

static GRecMutex lock;
static char *region;
static gsize used;
static GSList *allocations;

void emulator_poison(void *memory, gsize size) {
  for (gsize i = 0; i < size / sizeof(guint32); i++)
    ((guint32 *)memory)[i] = POISON;
}

void emulator_read(float *to, const void *from, gsize count, gboolean half) {
  for (gsize i = 0; i < count; i++)
    to[i] = half ? sv_half_to_float(((const guint16 *)from)[i]) : ((const float *)from)[i];
}

void emulator_write(void *to, const float *from, gsize count, gboolean half) {
  for (gsize i = 0; half && i < count; i++)
    ((guint16 *)to)[i] = emulator_to_half(from[i]);
  if (!half)
    memcpy(to, from, sizeof(float) * count);
}

void emulator_open_memory(void) {
  g_rec_mutex_lock(&lock);
  REQUIRE(used == 0 || mprotect(region, used, PROT_READ | PROT_WRITE) == 0);
}

void emulator_close_memory(void) {
  REQUIRE(used == 0 || mprotect(region, used, PROT_NONE) == 0);
  g_rec_mutex_unlock(&lock);
}

static Allocation *find(const void *memory, gsize size, int gpu) {
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&lock);
  for (GSList *node = allocations; node; node = node->next) {
    Allocation *allocation = node->data;
    if ((gsize)memory - (gsize)allocation->start + size <= allocation->size &&
        (gsize)memory >= (gsize)allocation->start)
      return allocation->gpu == gpu ? allocation : NULL;
  }
  return NULL;
}

gboolean emulator_owns(const void *memory, gsize size) {
  return find(memory, size, emulator_current_gpu()) != NULL;
}

gboolean emulator_is_pinned(const void *memory, gsize size) {
  return find(memory, size, -1) != NULL;
}

void emulator_copy(void *to, const void *from, gsize size) {
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&lock);
  const Allocation *allocation =
      find(emulator_owns(to, size) ? to : from, size, emulator_current_gpu());
  REQUIRE(allocation && mprotect(allocation->start, allocation->size, PROT_READ | PROT_WRITE) == 0);
  memcpy(to, from, size);
  mprotect(allocation->start, allocation->size, PROT_NONE);
}

static void *add(char *start, gsize size, int gpu) {
  REQUIRE(!emulator_is_capturing());
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&lock);
  allocations =
      g_slist_prepend(allocations, g_memdup2(&(Allocation){start, size, gpu}, sizeof(Allocation)));
  return start;
}

static gsize take_back(void *memory, int gpu) {
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&lock);
  g_autofree Allocation *allocation = find(memory, 1, gpu);
  REQUIRE(allocation && allocation->start == memory && !emulator_is_capturing());
  allocations = g_slist_remove(allocations, allocation);
  return allocation->size;
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&lock);
  if (size > sv_emulator.free_memory)
    return cudaErrorMemoryAllocation;
  if (!region)
    region = mmap(NULL, REGION_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  gsize room = (size / PAGE + 1) * PAGE;
  REQUIRE(region != MAP_FAILED && used + room <= REGION_SIZE);
  *devPtr = add(region + used, size, emulator_current_gpu());
  used += room;
  sv_emulator.free_memory -= size;
  mprotect(*devPtr, room, PROT_READ | PROT_WRITE);
  emulator_poison(*devPtr, MIN(size, MOST_POISONED));
  mprotect(*devPtr, room, PROT_NONE);
  return cudaSuccess;
}

cudaError_t cudaFree(void *devPtr) {
  g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&lock);
  gsize size = take_back(devPtr, emulator_current_gpu());
  sv_emulator.free_memory += size;
  madvise(devPtr, size, MADV_DONTNEED);
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned int flags) {
  *pHost = add(g_malloc(size), size, -1);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void *ptr) {
  take_back(ptr, -1);
  g_free(ptr);
  return cudaSuccess;
}
