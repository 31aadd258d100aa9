#include "nn/encoders/speech/mel.h"

#include "nn/cvapi/cvapi.h"

#include <math.h>

#define HOP (SV_SAMPLE_RATE / SV_FRAMES_PER_SECOND)
#define LENGTH 400
#define BINS (LENGTH / 2 + 1)
#define MAX_BANDS 80
#define FRAMES_AT_ONCE 32
#define CAPACITY (LENGTH + (FRAMES_AT_ONCE - 1) * HOP)

#define SAMPLE_DURATION (SV_SECOND / SV_SAMPLE_RATE)
#define JITTER (SV_SAMPLE_RATE * 40 / 1000)
/* A gap is filled with silence up to this many samples, and the rest of it is skipped. */
#define LONGEST_FILL (SV_SAMPLE_RATE * 2)
/* Decoders overshoot full scale a little. What is far beyond it, or not a number, is damage. */
#define LOUDEST_SAMPLE 16.0F

struct SvMel {
  SvFrameHandler handler;
  gpointer data;
  int bands;
  struct {
    int first, count;
    float weights[BINS];
  } filters[MAX_BANDS];
  float window[LENGTH];

  gboolean started;
  gint64 frame; /* the next one; `samples` starts where its window does */
  int filled;
  float samples[CAPACITY];
  float windowed[FRAMES_AT_ONCE][LENGTH], spectra[FRAMES_AT_ONCE][BINS];
};

/* Slaney's scale: linear up to 1 kHz, logarithmic above. */
static double edge_in_hertz(int edge, int bands) {
  double step = log(6.4) / 27;
  double mel = (15 + log(SV_SAMPLE_RATE / 2000.0) / step) * edge / (bands + 1);
  return mel < 15 ? mel * 1000 / 15 : 1000 * exp((mel - 15) * step);
}

static void make_filter(SvMel *mel, int band) {
  double low = edge_in_hertz(band, mel->bands), peak = edge_in_hertz(band + 1, mel->bands),
         high = edge_in_hertz(band + 2, mel->bands);
  for (int bin = 0; bin < BINS; bin++) {
    double hertz = (double)bin * SV_SAMPLE_RATE / LENGTH;
    double height = fmin((hertz - low) / (peak - low), (high - hertz) / (high - peak));
    if (height <= 0)
      continue;
    if (mel->filters[band].count == 0)
      mel->filters[band].first = bin;
    mel->filters[band].weights[mel->filters[band].count++] = (float)(height * 2 / (high - low));
  }
}

SvMel *sv_mel_new(int bands, SvFrameHandler handler, gpointer data) {
  g_return_val_if_fail(bands <= MAX_BANDS, NULL);
  SvMel *mel = g_new0(SvMel, 1);
  mel->handler = handler;
  mel->data = data;
  mel->bands = bands;
  for (int band = 0; band < bands; band++)
    make_filter(mel, band);
  for (int i = 0; i < LENGTH; i++)
    mel->window[i] = (float)(0.5 - 0.5 * cos(2 * G_PI * i / LENGTH));
  return mel;
}

void sv_mel_free(SvMel *mel) {
  g_free(mel);
}

gint64 sv_mel_next_frame(const SvMel *mel) {
  return mel->frame;
}

static gint64 next_sample(const SvMel *mel) {
  return mel->frame * HOP - LENGTH / 2 + mel->filled;
}

static void apply_filters(const SvMel *mel, const float *spectrum, float *power) {
  for (int band = 0; band < mel->bands; band++) {
    power[band] = 0;
    for (int i = 0; i < mel->filters[band].count; i++)
      power[band] += mel->filters[band].weights[i] * spectrum[mel->filters[band].first + i];
  }
}

static gboolean hand_over_frames(SvMel *mel, GError **error) {
  if (mel->filled < LENGTH)
    return TRUE;
  int count = (mel->filled - LENGTH) / HOP + 1;
  for (int frame = 0; frame < count; frame++) {
#pragma omp simd
    for (int i = 0; i < LENGTH; i++)
      mel->windowed[frame][i] = mel->samples[frame * HOP + i] * mel->window[i];
  }
  gint64 first = mel->frame;
  mel->frame += count;
  mel->filled -= count * HOP;
  memmove(mel->samples, mel->samples + count * HOP, mel->filled * sizeof(float));

  if (!sv_cv_power_spectra(mel->windowed[0], count, LENGTH, mel->spectra[0]))
    return sv_fail(error, SV_ERROR_DEVICE, "out of memory while analysing audio");
  for (int frame = 0; frame < count; frame++) {
    float power[MAX_BANDS];
    apply_filters(mel, mel->spectra[frame], power);
    if (!mel->handler(first + frame, power, mel->data, error))
      return FALSE;
  }
  return TRUE;
}

/* NULL samples are silence. */
static gboolean append(SvMel *mel, const float *samples, gint64 count, GError **error) {
  for (gint64 done = 0; done < count;) {
    for (; done < count && mel->filled < CAPACITY; done++)
      mel->samples[mel->filled++] =
          samples && fabsf(samples[done]) <= LOUDEST_SAMPLE ? samples[done] : 0;
    if (!hand_over_frames(mel, error))
      return FALSE;
  }
  return TRUE;
}

static void start_at(SvMel *mel, gint64 sample) {
  mel->started = TRUE;
  mel->frame = sample / HOP;
  mel->filled = LENGTH / 2 + (int)(sample % HOP);
  memset(mel->samples, 0, sizeof mel->samples);
}

gboolean sv_mel_add(SvMel *mel, const float *samples, gsize count, SvTime time, GError **error) {
  gint64 position = time / SAMPLE_DURATION;
  gboolean first = !mel->started;
  if (first)
    start_at(mel, MAX(position, 0));

  gint64 gap = position - next_sample(mel);
  if (gap > JITTER) {
    if (!append(mel, NULL, MIN(gap, LONGEST_FILL), error))
      return FALSE;
    if (gap > LONGEST_FILL)
      start_at(mel, position);
  }
  gint64 overlap = gap < -JITTER || first ? -gap : 0;
  return overlap >= (gint64)count || append(mel, samples + overlap, (gint64)count - overlap, error);
}

gboolean sv_mel_finish(SvMel *mel, GError **error) {
  gboolean started = mel->started;
  mel->started = FALSE;
  return !started || append(mel, NULL, LENGTH / 2 - 1, error);
}
