/* What an emulated thread knows, and where it waits for others. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct {
  unsigned x, y, z;
} EmulatedIndex;

typedef struct {
  EmulatedIndex thread, block, threads, blocks;
} EmulatedPlace;

extern EmulatedPlace emulated_place;

/* When all 32 lanes have come with their operands, the instruction is done once for them all. */
typedef void (*WarpInstruction)(void *const *operands);
void emulator_wait_for_warp(WarpInstruction instruction, void *operand);
void emulator_wait_for_block(void);
void emulator_let_other_blocks_run(void);

G_END_DECLS
