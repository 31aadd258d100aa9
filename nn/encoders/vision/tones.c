#include "nn/encoders/vision/tones.h"

#include <math.h>

/* Reference white is 203 cd/m2, which HLG puts at three quarters of its signal (ITU-R BT.2408). */
#define PQ_WHITE (203.0 / 10000)
#define HLG_WHITE_SIGNAL 0.75
#define HLG_SYSTEM_GAMMA 1.2
#define DISPLAY_GAMMA 2.4
/* Brighter light is squeezed into what is left up to 1. */
#define KNEE 0.8F

/* Both curves are from ITU-R BT.2100. */
static double pq_light(double signal) {
  const double m1 = 2610.0 / 16384, m2 = 2523.0 / 32;
  const double c1 = 3424.0 / 4096, c2 = 2413.0 / 128, c3 = 2392.0 / 128;
  double root = pow(signal, 1 / m2);
  return pow(MAX(root - c1, 0) / (c2 - c3 * root), 1 / m1);
}

static double hlg_light(double signal) {
  const double a = 0.17883277, b = 0.28466892, c = 0.55991073;
  return signal <= 0.5 ? signal * signal / 3 : (exp((signal - c) / a) + b) / 12;
}

void sv_tones_init(SvTones *tones, SvHighRange range) {
  for (int i = 0; i < SV_TONE_LEVELS; i++) {
    double level = (double)i / (SV_TONE_LEVELS - 1);
    tones->to_light[i] =
        (float)(range == SV_HIGH_RANGE_PQ
                    ? pq_light(level) / PQ_WHITE
                    : pow(hlg_light(level) / hlg_light(HLG_WHITE_SIGNAL), HLG_SYSTEM_GAMMA));
    tones->to_display[i] = (guint8)lround(255 * pow(level * level, 1 / DISPLAY_GAMMA));
  }
}

void sv_tones_map(const SvTones *tones, const guint16 high[3], guint8 standard[3]) {
  /* BT.2020 to BT.709 primaries (ITU-R BT.2407). */
  static const float matrix[3][3] = {
      {1.6605F, -0.5876F, -0.0728F}, {-0.1246F, 1.1329F, -0.0083F}, {-0.0182F, -0.1006F, 1.1187F}};
  float wide[3];
  for (int channel = 0; channel < 3; channel++)
    wide[channel] = tones->to_light[high[channel] * SV_TONE_LEVELS / 65536];
  for (int channel = 0; channel < 3; channel++) {
    const float *weights = matrix[channel];
    float light = weights[0] * wide[0] + weights[1] * wide[1] + weights[2] * wide[2];
    if (light > KNEE)
      light = KNEE + (1 - KNEE) * (light - KNEE) / (light + 1 - 2 * KNEE);
    standard[channel] = tones->to_display[(int)(sqrtf(MAX(light, 0)) * (SV_TONE_LEVELS - 1))];
  }
}
