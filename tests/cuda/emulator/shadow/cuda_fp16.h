/* Takes the place of CUDA's header of this name. */
#pragma once

#include "tests/cuda/emulator/half.h"

struct __half {
  guint16 bits;
};

struct __half2 {
  __half low, high;
};

static inline float __half2float(__half half) {
  return sv_half_to_float(half.bits);
}

static inline __half __float2half_rn(float value) {
  return {emulator_to_half(value)};
}

static inline __half2 __floats2half2_rn(float low, float high) {
  return {__float2half_rn(low), __float2half_rn(high)};
}
