/* Runs a grid, each thread as a fibre.
 *
 * A warp runs as far ahead as barriers let it, and the order of warps, lanes and blocks may turn
 * round from one launch to the next, so a missing barrier gives wrong or changing results. */
#include "tests/cuda/emulator/threads.h"

#include <ucontext.h>

#include "tests/cuda/emulator/machine.h"

enum {
  WARP = 32,
  STACK_SIZE = 32768 + 192, /* not a power of two, or all stacks would share cache sets */
  MAX_FIBRES = 4096,
  MAX_IDLE_ROUNDS = 3,
};

typedef enum {
  READY,
  AT_WARP,
  AT_BLOCK,
  POLLING,
  DONE,
} State;

/* swapcontext() makes a system call, and these do not. */
typedef void *JumpBuffer[5];

typedef struct {
  JumpBuffer resume;
  State state;
  WarpInstruction instruction;
  void *operand;
} Fibre;

EmulatedPlace emulated_place;

/* The linker's bounds of all __shared__ variables. */
extern char __start_emulated_shared[], __stop_emulated_shared[];
#define SHARED __start_emulated_shared
#define SHARED_SIZE ((gsize)(__stop_emulated_shared - __start_emulated_shared))

static const Launch *launch;
static gboolean reversed, progressed;
static Fibre fibres[MAX_FIBRES], *current;
static JumpBuffer scheduler;
static ucontext_t newborn;

/* NULL starts the fibre that was last made. */
G_GNUC_NO_INLINE static void jump(JumpBuffer to) {
  if (to)
    __builtin_longjmp(to, 1);
  setcontext(&newborn);
}

static void save_and_jump(JumpBuffer from, JumpBuffer to) {
  if (!__builtin_setjmp(from))
    jump(to);
}

/* Through a pointer, so that callers assume nothing of which registers survive. */
static void (*volatile switch_to)(JumpBuffer from, JumpBuffer to) = save_and_jump;

static void pause_in(State state) {
  current->state = state;
  switch_to(current->resume, scheduler);
}

void emulator_wait_for_warp(WarpInstruction instruction, void *operand) {
  current->instruction = instruction;
  current->operand = operand;
  pause_in(AT_WARP);
}

void emulator_wait_for_block(void) {
  pause_in(AT_BLOCK);
}

void emulator_let_other_blocks_run(void) {
  pause_in(POLLING);
}

static void fibre_main(void) {
  for (;;) {
    pause_in(DONE);
    launch->kernel(launch->arguments);
  }
}

static void create(Fibre *fibre) {
  static _Alignas(64) char stacks[MAX_FIBRES][STACK_SIZE];
  getcontext(&newborn);
  newborn.uc_stack = (stack_t){.ss_sp = stacks[fibre - fibres], .ss_size = STACK_SIZE};
  makecontext(&newborn, fibre_main, 0);
  current = fibre;
  switch_to(scheduler, NULL);
}

static unsigned in_order(unsigned index, unsigned count) {
  return reversed ? count - 1 - index : index;
}

static unsigned count_in(const Fibre *first, unsigned count, State state) {
  unsigned found = 0;
  for (unsigned i = 0; i < count; i++)
    found += first[i].state == state;
  return found;
}

/* Until every lane has ended, or waits for something outside the warp. */
static void run_warp(Fibre *lanes, unsigned first_thread) {
  for (;;) {
    for (unsigned i = 0; i < WARP; i++) {
      current = &lanes[in_order(i, WARP)];
      emulated_place.thread.x = first_thread + (unsigned)(current - lanes);
      if (current->state == READY || current->state == POLLING) {
        switch_to(scheduler, current->resume);
        progressed |= current->state != POLLING;
      }
    }
    unsigned waiting = count_in(lanes, WARP, AT_WARP);
    if (waiting == 0)
      return;
    REQUIRE(waiting == WARP);
    void *operands[WARP];
    for (unsigned i = 0; i < WARP; i++) {
      REQUIRE(lanes[i].instruction == lanes->instruction);
      operands[i] = lanes[i].operand;
      lanes[i].state = READY;
    }
    lanes->instruction(operands);
  }
}

static void start_block(Fibre *threads) {
  for (unsigned i = 0; i < launch->block.x; i++) {
    if (!threads[i].resume[0] && !threads[i].resume[1])
      create(&threads[i]);
    threads[i].state = READY;
  }
}

/* TRUE when the block has ended, and FALSE when it waits for another. */
static gboolean run_block(Fibre *threads, unsigned index) {
  dim3 grid = launch->grid;
  unsigned count = launch->block.x;
  emulated_place.block =
      (EmulatedIndex){index % grid.x, index / grid.x % grid.y, index / grid.x / grid.y};
  for (;;) {
    for (unsigned warp = 0; warp < count / WARP; warp++) {
      unsigned first = in_order(warp, count / WARP) * WARP;
      run_warp(threads + first, first);
    }
    if (count_in(threads, count, DONE) == count)
      return TRUE;
    if (count_in(threads, count, POLLING) > 0)
      return FALSE;
    REQUIRE(count_in(threads, count, AT_BLOCK) == count);
    start_block(threads);
  }
}

static void run_in_turn(unsigned blocks) {
  for (unsigned i = 0; i < blocks; i++) {
    emulator_poison(SHARED, SHARED_SIZE);
    start_block(fibres);
    while (progressed = FALSE, !run_block(fibres, in_order(i, blocks)))
      REQUIRE(progressed);
  }
}

/* Each block's shared memory is put aside while the others run. */
static void run_together(unsigned blocks) {
  REQUIRE(blocks * launch->block.x <= MAX_FIBRES);
  g_autofree char *aside = g_malloc(blocks * SHARED_SIZE);
  emulator_poison(aside, blocks * SHARED_SIZE);
  for (unsigned i = 0; i < blocks; i++)
    start_block(fibres + i * launch->block.x);
  for (unsigned ended = 0, idle_rounds = 0; ended < blocks;) {
    ended = 0;
    progressed = FALSE;
    for (unsigned i = 0; i < blocks; i++) {
      unsigned block = in_order(i, blocks);
      memcpy(SHARED, aside + block * SHARED_SIZE, SHARED_SIZE);
      ended += run_block(fibres + block * launch->block.x, block);
      memcpy(aside + block * SHARED_SIZE, SHARED, SHARED_SIZE);
    }
    idle_rounds = progressed ? 0 : idle_rounds + 1;
    REQUIRE(idle_rounds < MAX_IDLE_ROUNDS);
  }
}

void emulator_run_grid(const Launch *launched) {
  static guint32 random = 1;
  random = random * 1664525 + 1013904223;
  reversed = random >> 31;
  launch = launched;
  dim3 grid = launch->grid;
  emulated_place =
      (EmulatedPlace){.threads = {launch->block.x, 1, 1}, .blocks = {grid.x, grid.y, grid.z}};
  (launch->together ? run_together : run_in_turn)(grid.x * grid.y * grid.z);
}
