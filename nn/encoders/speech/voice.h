/* Speech detection: tells sound that might be speech from silence and steady noise, at any level.
 * It errs towards speech, and leaves music and clatter for Whisper to reject. */
#pragma once

#include "nn/encoders/speech/mel.h"

#define SV_SPEECH_BANDS 80

typedef struct {
  float mel[SV_SPEECH_BANDS]; /* log10 of the power */
  gint64 index;
  float level;     /* log10 of the power in the range of the voice */
  gboolean active; /* stands out from the last second's background */
} SvSpeechFrame;

#define SV_VOICE_GROUPS 6
#define SV_VOICE_SMOOTHING 5

/* Starts zeroed. */
typedef struct {
  gint64 count;
  float recent[SV_VOICE_GROUPS][SV_VOICE_SMOOTHING];
  float smoothed[SV_VOICE_GROUPS][SV_FRAMES_PER_SECOND];
} SvVoiceDetector;

SvSpeechFrame sv_voice_detect(SvVoiceDetector *detector, gint64 index, const float *power);

/* The frame from `first` to `last` that is the middle of the quietest `width` frames. */
int sv_voice_find_pause(const SvSpeechFrame *frames, int count, int first, int last, int width);

int sv_voice_count_active(const SvSpeechFrame *frames, int count);
