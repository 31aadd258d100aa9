/* 16-bit floats, which C11 lacks. */
#pragma once

#include <glib.h>
#include <math.h>

typedef union {
  float value;
  guint32 bits;
} SvFloatBits;

static inline float sv_bfloat_to_float(guint16 bfloat) {
  return (SvFloatBits){.bits = (guint32)bfloat << 16}.value;
}

static inline float sv_half_to_float(guint16 half) {
  /* Multiplying moves the exponent's bias, for subnormal values too. */
  SvFloatBits result = {(SvFloatBits){.bits = (half & 0x7fffU) << 13}.value * 0x1p112F};
  result.bits |= ((half & 0x7c00U) == 0x7c00U ? 0x7f800000U : 0) | (half & 0x8000U) << 16;
  return result.value;
}

/* Rounds to the nearest, and saturates instead of overflowing. */
static inline guint16 sv_float_to_half(float value) {
  guint32 bits = (SvFloatBits){fminf(fabsf(value), 65504) * 0x1p-112F}.bits;
  return (guint16)((bits + 0xfffU + (bits >> 13 & 1)) >> 13 | (signbit(value) ? 0x8000U : 0));
}
