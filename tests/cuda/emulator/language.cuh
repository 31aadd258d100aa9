/* What nvcc gives every file, for a plain C++ compiler. */
#pragma once

#include <algorithm>
#include <math.h>
#include <string.h>

#include "tests/cuda/emulator/threads.h"

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static __attribute__((section("emulated_shared")))

#define threadIdx emulated_place.thread
#define blockIdx emulated_place.block
#define blockDim emulated_place.threads
#define gridDim emulated_place.blocks

using std::min;

static inline void __syncthreads() {
  emulator_wait_for_block();
}

static inline void __nanosleep(unsigned) {
  emulator_let_other_blocks_run();
}

static inline float __shfl_xor_sync(unsigned mask, float value, int distance) {
  struct Operand {
    float given, taken;
    int distance;
  } operand = {value, 0, distance};
  g_assert(mask == 0xffffffffU);
  auto shuffle = [](void *const *operands) {
    auto lanes = reinterpret_cast<Operand *const *>(operands);
    for (int lane = 0; lane < 32; lane++)
      lanes[lane]->taken = lanes[lane ^ lanes[lane]->distance]->given;
  };
  emulator_wait_for_warp(shuffle, &operand);
  return operand.taken;
}
