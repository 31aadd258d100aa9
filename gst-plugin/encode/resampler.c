#include "gst-plugin/encode/resampler.h"

#include <math.h>

#include "nn/encoders/speech/speech.h"

struct GstSvgResampler {
  GstAudioInfo input;
  GstAudioConverter *converter;
  guint64 frames;
};

/* The mean of all channels: speech may be on any one of them, whatever the layout claims. */
static GstStructure *mixing_options(int channels) {
  g_auto(GValue) weight = G_VALUE_INIT;
  g_auto(GValue) row = G_VALUE_INIT;
  g_auto(GValue) matrix = G_VALUE_INIT;
  g_value_set_float(g_value_init(&weight, G_TYPE_FLOAT), 1.0F / channels);
  g_value_init(&row, GST_TYPE_ARRAY);
  for (int i = 0; i < channels; i++)
    gst_value_array_append_value(&row, &weight);
  gst_value_array_append_value(g_value_init(&matrix, GST_TYPE_ARRAY), &row);
  GstStructure *options = gst_structure_new_empty("options");
  gst_structure_set_value(options, GST_AUDIO_CONVERTER_OPT_MIX_MATRIX, &matrix);
  return options;
}

GstSvgResampler *gst_svg_resampler_new(const GstAudioInfo *info) {
  GstAudioInfo input = *info, output;
  gst_audio_info_set_format(&output, GST_AUDIO_FORMAT_F32, SV_SAMPLE_RATE, 1, NULL);
  GstAudioConverter *converter = gst_audio_converter_new(GST_AUDIO_CONVERTER_FLAG_NONE, &input,
                                                         &output, mixing_options(info->channels));
  GstSvgResampler resampler = {.input = input, .converter = converter};
  return converter ? g_memdup2(&resampler, sizeof resampler) : NULL;
}

void gst_svg_resampler_free(GstSvgResampler *self) {
  gst_audio_converter_free(self->converter);
  g_free(self);
}

static void convert(GstSvgResampler *self, gpointer *planes, gsize frames, GArray *samples) {
  gsize count = gst_audio_converter_get_out_frames(self->converter, frames);
  guint before = samples->len;
  g_array_set_size(samples, before + count + 1); /* never an empty array, whose data is NULL */
  float *added = &g_array_index(samples, float, before);
  if (!gst_audio_converter_samples(self->converter, GST_AUDIO_CONVERTER_FLAG_NONE, planes, frames,
                                   (gpointer[]){added}, count))
    count = 0;
  for (gsize i = 0; i < count; i++)
    added[i] = isfinite(added[i]) ? added[i] : 0;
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
}

SvTime gst_svg_resampler_elapsed(const GstSvgResampler *self) {
  return gst_util_uint64_scale_int(self->frames, SV_SECOND, self->input.rate);
}
