/* Timed audio to mel spectra, a frame every 10 ms, as Whisper's feature extractor makes them. */
#pragma once

#include "nn/base/base.h"

/* Audio is mono floats at this rate. */
#define SV_SAMPLE_RATE 16000
#define SV_FRAMES_PER_SECOND 100
#define SV_FRAME_DURATION (SV_SECOND / SV_FRAMES_PER_SECOND)

/* Is given the power in each band of the frame centred on index * SV_FRAME_DURATION. Indexes rise;
 * those in a long gap are skipped. */
typedef gboolean (*SvFrameHandler)(gint64 index, const float *power, gpointer data, GError **error);

typedef struct SvMel SvMel;

SvMel *sv_mel_new(int bands, SvFrameHandler handler, gpointer data);
void sv_mel_free(SvMel *mel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvMel, sv_mel_free)

/* Takes samples that start at `time`. A gap counts as silence and an overlap is dropped, but the
 * jitter of a container's timestamps is neither. */
gboolean sv_mel_add(SvMel *mel, const float *samples, gsize count, SvTime time, GError **error);

/* The index of the first frame that is still to come. */
gint64 sv_mel_next_frame(const SvMel *mel);

/* Hands over the last frames. The next samples may then have any time. */
gboolean sv_mel_finish(SvMel *mel, GError **error);
