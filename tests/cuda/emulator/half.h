/* f16 as a GPU makes it: what is too large becomes infinite. */
#pragma once

#include "nn/tensor/half.h"

static inline guint16 emulator_to_half(float value) {
  if (fabsf(value) < 65520)
    return sv_float_to_half(value);
  return value > 0 ? 0x7c00 : value < 0 ? 0xfc00 : 0x7fff;
}
