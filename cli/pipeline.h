/* The command's use of GStreamer: decoding one input and encoding it through svgencode. */
#pragma once

#include "nn/encoders/options.h"

/* Starts GStreamer and loads this project's plugin, from the build folder or from where it is
 * installed. Later calls do nothing. */
gboolean sv_pipeline_init(GError **error);

/* Zero is the default of every field but `tracks`. */
typedef struct {
  SvEncoderOptions encoders;
  SvTracks tracks;
  int threads;
  const char
      *subtitles; /* a file; NULL looks beside the input and inside it; "none" only listens */
  const char *subtitle_encoding;
  gboolean cache; /* svgencode reads the tracks that are cached, and stores those that it makes */
  GCancellable *cancellable;

  /* Both are called in the caller's thread. A source record comes first; others may follow. */
  gboolean (*on_record)(const SvRecord *record, void *data, GError **error);
  void (*on_progress)(SvTime done, SvTime duration, void *data); /* optional; 0 if unknown */
  void *data;
} SvPipelineJob;

/* Encodes a media file or URI. Tracks that the input lacks have no identity in the last source
 * record. On failure the error is one line that names the input. An input that is cut short first
 * delivers what could be read, and then fails with SV_ERROR_DAMAGED. */
gboolean sv_pipeline_encode(const char *input, const SvPipelineJob *job, GError **error);
