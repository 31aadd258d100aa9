#include "nn/tensor/arena.h"

enum {
  ALIGNMENT = 64,
  SMALLEST_BLOCK = 256 * 1024,
};

typedef struct {
  char *memory;
  gsize size;
} Block;

void sv_arena_init(SvArena *arena, SvDevice *device) {
  *arena = (SvArena){device, g_array_new(FALSE, FALSE, sizeof(Block)), 0, SMALLEST_BLOCK};
}

static Block new_block(SvDevice *device, gsize size) {
  return (Block){device ? device->backend->allocate(device, size) : g_malloc(size), size};
}

static gsize release_blocks(SvArena *arena) {
  gsize total = 0;
  for (guint i = 0; i < arena->blocks->len; i++) {
    const Block *block = &g_array_index(arena->blocks, Block, i);
    total += block->size;
    if (arena->device)
      arena->device->backend->release(arena->device, block->memory);
    else
      g_free(block->memory);
  }
  g_array_set_size(arena->blocks, 0);
  return total;
}

void sv_arena_clear(SvArena *arena) {
  release_blocks(arena);
  g_array_unref(arena->blocks);
}

void *sv_arena_allocate(SvArena *arena, gsize size) {
  size = (MAX(size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  gsize block_start = 0;
  for (guint i = 0; i < arena->blocks->len; i++) {
    const Block *block = &g_array_index(arena->blocks, Block, i);
    gsize start = MAX(arena->position, block_start);
    if (start + size <= block_start + block->size) {
      arena->position = start + size;
      return block->memory + (start - block_start);
    }
    block_start += block->size;
  }
  Block block = new_block(arena->device, MAX(size, MAX(block_start, arena->first_block_size)));
  while (!block.memory && block.size > size)
    block = new_block(arena->device, MAX(size, block.size / 2 / ALIGNMENT * ALIGNMENT));
  if (!block.memory)
    return NULL;
  g_array_append_val(arena->blocks, block);
  arena->position = block_start + size;
  return block.memory;
}

void sv_arena_reset(SvArena *arena) {
  if (arena->blocks->len > 1)
    arena->first_block_size = release_blocks(arena);
  arena->position = 0;
}
