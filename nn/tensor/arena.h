/* A stack allocator over blocks that are kept between passes. */
#pragma once

#include "nn/tensor/backend.h"

typedef struct {
  SvDevice *device; /* NULL for the host */
  GArray *blocks;
  gsize position; /* through all blocks laid end to end; lower it to release */
  gsize first_block_size;
} SvArena;

void sv_arena_init(SvArena *arena, SvDevice *device);
void sv_arena_clear(SvArena *arena);

/* Aligned to 64 bytes within its block. NULL if there is no room. */
void *sv_arena_allocate(SvArena *arena, gsize size);

/* Releases everything, and joins the blocks so that the next pass wastes none of their ends. */
void sv_arena_reset(SvArena *arena);
