/* Turns audio of any format, rate and layout into what the encoders hear: mono floats at 16 kHz. */
#pragma once

#include <gst/audio/audio.h>

#include "nn/base/base.h"

typedef struct GstSvgResampler GstSvgResampler;

/* NULL if the format cannot be converted. */
GstSvgResampler *gst_svg_resampler_new(const GstAudioInfo *info);
void gst_svg_resampler_free(GstSvgResampler *self);

/* Appends floats. */
void gst_svg_resampler_add(GstSvgResampler *self, GstBuffer *buffer, GArray *samples);

/* Appends what the filter still holds. The next buffer starts afresh. */
void gst_svg_resampler_drain(GstSvgResampler *self, GArray *samples);

/* The length of all that was added since the last drain. */
SvTime gst_svg_resampler_elapsed(const GstSvgResampler *self);
