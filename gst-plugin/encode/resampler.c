#include "gst-plugin/encode/resampler.h"

#include <math.h>

#include "nn/encoders/speech/speech.h"

/* A stereo recording with one channel wired backwards has its sound in their difference. */
#define INVERTED_POWER_RATIO 30
#define POWER_MEMORY (1 - 1.0 / SV_SAMPLE_RATE)

struct GstSvgResampler {
  double mean_power, difference_power;
  GstAudioInfo input;
  GstAudioConverter *converter;
  guint64 frames;
};

static void add_mixing_row(GValue *matrix, int channels, float sign_of_others) {
  g_auto(GValue) weight = G_VALUE_INIT;
  g_auto(GValue) row = G_VALUE_INIT;
  g_value_init(&weight, G_TYPE_FLOAT);
  g_value_init(&row, GST_TYPE_ARRAY);
  for (int i = 0; i < channels; i++) {
    g_value_set_float(&weight, (i == 0 ? 1 : sign_of_others) / channels);
    gst_value_array_append_value(&row, &weight);
  }
  gst_value_array_append_value(matrix, &row);
}

/* The mean of all channels, since speech may be on any one of them, whatever the layout claims. Of
 * two channels, also half their difference. */
static int mixes_of(const GstAudioInfo *input) {
  return input->channels == 2 ? 2 : 1;
}

static GstStructure *mixing_options(const GstAudioInfo *input) {
  g_auto(GValue) matrix = G_VALUE_INIT;
  g_value_init(&matrix, GST_TYPE_ARRAY);
  for (int mix = 0; mix < mixes_of(input); mix++)
    add_mixing_row(&matrix, input->channels, mix == 0 ? 1 : -1);
  GstStructure *options = gst_structure_new_empty("options");
  gst_structure_set_value(options, GST_AUDIO_CONVERTER_OPT_MIX_MATRIX, &matrix);
  return options;
}

GstSvgResampler *gst_svg_resampler_new(const GstAudioInfo *info) {
  GstAudioInfo input = *info, output;
  gst_audio_info_set_format(&output, GST_AUDIO_FORMAT_F32, SV_SAMPLE_RATE, mixes_of(info), NULL);
  GstAudioConverter *converter =
      gst_audio_converter_new(GST_AUDIO_CONVERTER_FLAG_NONE, &input, &output, mixing_options(info));
  GstSvgResampler resampler = {.input = input, .converter = converter};
  return converter ? g_memdup2(&resampler, sizeof resampler) : NULL;
}

void gst_svg_resampler_free(GstSvgResampler *self) {
  gst_audio_converter_free(self->converter);
  g_free(self);
}

static float choose_mix(GstSvgResampler *self, float mean, float difference) {
  self->mean_power = self->mean_power * POWER_MEMORY + (double)mean * mean;
  self->difference_power = self->difference_power * POWER_MEMORY + (double)difference * difference;
  return self->difference_power > INVERTED_POWER_RATIO * self->mean_power ? difference : mean;
}

static float finite_or_zero(float sample) {
  return isfinite(sample) ? sample : 0;
}

static void convert(GstSvgResampler *self, gpointer *planes, gsize frames, GArray *samples) {
  gsize count = gst_audio_converter_get_out_frames(self->converter, frames);
  guint before = samples->len;
  int mixes = mixes_of(&self->input);
  g_array_set_size(samples, before + mixes * count + 1); /* an empty array's data is NULL */
  float *added = &g_array_index(samples, float, before);
  if (!gst_audio_converter_samples(self->converter, GST_AUDIO_CONVERTER_FLAG_NONE, planes, frames,
                                   (gpointer[]){added}, count))
    count = 0;
  for (gsize i = 0; i < count; i++)
    added[i] = choose_mix(self, finite_or_zero(added[mixes * i]),
                          mixes == 2 ? finite_or_zero(added[2 * i + 1]) : 0);
  g_array_set_size(samples, before + count);
}

void gst_svg_resampler_add(GstSvgResampler *self, GstBuffer *buffer, GArray *samples) {
  GstAudioBuffer audio;
  if (gst_buffer_get_size(buffer) == 0 ||
      !gst_audio_buffer_map(&audio, &self->input, buffer, GST_MAP_READ))
    return;
  convert(self, audio.planes, audio.n_samples, samples);
  self->frames += audio.n_samples;
  gst_audio_buffer_unmap(&audio);
}

void gst_svg_resampler_drain(GstSvgResampler *self, GArray *samples) {
  gsize held = gst_audio_converter_get_max_latency(self->converter);
  if (held > 0 && self->frames > 0) {
    gsize size = held * self->input.bpf;
    g_autofree guint8 *silence = g_malloc(size);
    gst_audio_format_info_fill_silence(self->input.finfo, silence, size);
    g_autofree gpointer *planes = g_new(gpointer, self->input.channels);
    for (int i = 0; i < self->input.channels; i++)
      planes[i] = silence;
    convert(self, planes, held, samples);
  }
  gst_audio_converter_reset(self->converter);
  self->frames = 0;
  self->mean_power = self->difference_power = 0;
}

SvTime gst_svg_resampler_elapsed(const GstSvgResampler *self) {
  return gst_util_uint64_scale_int(self->frames, SV_SECOND, self->input.rate);
}
