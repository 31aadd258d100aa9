/* Shows high dynamic range in standard range, so that it looks as the standard video would. */
#pragma once

#include <glib.h>

#define SV_TONE_LEVELS 1024

typedef enum {
  SV_HIGH_RANGE_PQ,
  SV_HIGH_RANGE_HLG,
} SvHighRange;

typedef struct {
  float to_light[SV_TONE_LEVELS];    /* 1 is the white of paper */
  guint8 to_display[SV_TONE_LEVELS]; /* by the square root of light, which favours the shadows */
} SvTones;

void sv_tones_init(SvTones *tones, SvHighRange range);

/* One pixel, from 16-bit BT.2020 to 8-bit BT.709. */
void sv_tones_map(const SvTones *tones, const guint16 high[3], guint8 standard[3]);
