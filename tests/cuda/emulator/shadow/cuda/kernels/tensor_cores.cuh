/* Takes the place of the module's only file of inline PTX. The layouts are those that the PTX
 * manual gives for ldmatrix, and for the fragments of mma.m16n8k16. */
#pragma once

#include "cuda/kernels/common.cuh"

extern "C" char __start_emulated_shared[], __stop_emulated_shared[];

struct TileLoad {
  unsigned *tiles;
  const __half *row;
};

template <bool TRANSPOSED> static void load_tiles_for_warp(void *const *operands) {
  auto lanes = reinterpret_cast<TileLoad *const *>(operands);
  for (int lane = 0; lane < 32; lane++) {
    auto row = reinterpret_cast<const char *>(lanes[lane]->row);
    g_assert(row >= __start_emulated_shared && row < __stop_emulated_shared &&
             reinterpret_cast<size_t>(row) % 16 == 0);
    for (int tile = 0; tile < 4; tile++) {
      auto at = [&](int i, int j) -> unsigned {
        return lanes[8 * tile + (TRANSPOSED ? j : i)]->row[TRANSPOSED ? i : j].bits;
      };
      lanes[lane]->tiles[tile] = at(lane / 4, lane % 4 * 2) | at(lane / 4, lane % 4 * 2 + 1) << 16;
    }
  }
}

SV_DEVICE void load_tiles(unsigned (&tiles)[4], const __half *row) {
  TileLoad operand = {tiles, row};
  emulator_wait_for_warp(load_tiles_for_warp<false>, &operand);
}

SV_DEVICE void load_tiles_transposed(unsigned (&tiles)[4], const __half *row) {
  TileLoad operand = {tiles, row};
  emulator_wait_for_warp(load_tiles_for_warp<true>, &operand);
}

struct Fragments {
  float *c;
  const unsigned *a;
  unsigned b[2];
};

static float element(const unsigned *words, int i) {
  return sv_half_to_float(static_cast<guint16>(words[i / 2] >> i % 2 * 16));
}

static void multiply_add_for_warp(void *const *operands) {
  auto lanes = reinterpret_cast<Fragments *const *>(operands);
  float a[16][16], b[16][8], product[16][8] = {};
  for (int lane = 0; lane < 32; lane++) {
    int group = lane / 4, in_group = lane % 4;
    for (int i = 0; i < 8; i++)
      a[group + (i & 2 ? 8 : 0)][in_group * 2 + (i & 1) + (i >= 4 ? 8 : 0)] =
          element(lanes[lane]->a, i);
    for (int i = 0; i < 4; i++)
      b[in_group * 2 + (i & 1) + (i >= 2 ? 8 : 0)][group] = element(lanes[lane]->b, i);
  }
  for (int m = 0; m < 16; m++)
    for (int k = 0; k < 16; k++)
#pragma omp simd
      for (int n = 0; n < 8; n++)
        product[m][n] += a[m][k] * b[k][n];
  for (int lane = 0; lane < 32; lane++)
    for (int i = 0; i < 4; i++)
      lanes[lane]->c[i] += product[lane / 4 + (i >= 2 ? 8 : 0)][lane % 4 * 2 + (i & 1)];
}

SV_DEVICE void multiply_add(float (&sums)[4], const unsigned (&a)[4], unsigned b_left,
                            unsigned b_right) {
  Fragments operand = {sums, a, {b_left, b_right}};
  emulator_wait_for_warp(multiply_add_for_warp, &operand);
}
