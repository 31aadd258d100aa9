#include "nn/encoders/speech/voice.h"

#include <math.h>

/* The groups of bands reach from about 130 Hz to 4 kHz. */
#define FIRST_BAND 3
#define BANDS_PER_GROUP 10
/* The power of 16-bit rounding noise in a group, below which nothing is heard. */
#define INAUDIBLE 3e-9F
#define LEAST_POWER 1e-16F
/* 8 dB. Steady noise stays within 6 dB of its own minimum. */
#define RISE 6.3F

/* How many times a group's smoothed power is above its least of the last second. */
static float rise_of(SvVoiceDetector *detector, int group, float power) {
  float *recent = detector->recent[group], *smoothed = detector->smoothed[group];
  recent[detector->count % SV_VOICE_SMOOTHING] = power;
  gint64 full = detector->count + 1 - SV_VOICE_SMOOTHING;
  if (full < 0)
    return 1;

  float now = 0;
  for (int i = 0; i < SV_VOICE_SMOOTHING; i++)
    now += recent[i];
  smoothed[full % SV_FRAMES_PER_SECOND] = now;
  float least = now;
  int known = (int)MIN(full, SV_FRAMES_PER_SECOND);
#pragma omp simd reduction(min : least)
  for (int i = 0; i < known; i++)
    least = smoothed[i] < least ? smoothed[i] : least;
  return now / least;
}

SvSpeechFrame sv_voice_detect(SvVoiceDetector *detector, gint64 index, const float *power) {
  SvSpeechFrame frame = {.index = index};
  for (int band = 0; band < SV_SPEECH_BANDS; band++)
    frame.mel[band] = logf(MAX(power[band], LEAST_POWER)) / (float)G_LN10;

  float total = 0;
  int rising = 0;
  for (int group = 0; group < SV_VOICE_GROUPS; group++) {
    float sum = INAUDIBLE;
    for (int band = 0; band < BANDS_PER_GROUP; band++)
      sum += power[FIRST_BAND + group * BANDS_PER_GROUP + band];
    rising += rise_of(detector, group, sum) > RISE;
    total += sum;
  }
  detector->count++;
  frame.level = log10f(total);
  frame.active = rising >= 2;
  return frame;
}

int sv_voice_find_pause(const SvSpeechFrame *frames, int count, int first, int last, int width) {
  int best = last;
  float least = INFINITY;
  for (int centre = last; centre >= first; centre--) {
    /* The triangle keeps the cut out of a word that lies between two short pauses. */
    float sum = 0;
    for (int offset = -width / 2; offset <= width / 2; offset++)
      sum += frames[CLAMP(centre + offset, 0, count - 1)].level * (float)(width - 2 * ABS(offset));
    if (sum < least) {
      least = sum;
      best = centre;
    }
  }
  return best;
}

int sv_voice_count_active(const SvSpeechFrame *frames, int count) {
  int active = 0;
  for (int i = 0; i < count; i++)
    active += frames[i].active;
  return active;
}
