/* Audio for the speech tests: arrays of floats at SV_SAMPLE_RATE. */
#pragma once

#include "nn/encoders/speech/mel.h"

/* When the three sentences of "english" start and end, in seconds. The last ends with the file. */
extern const double sv_test_sentence_times[3][2];

GArray *sv_test_audio_new(void);

/* Appends "english" or "spanish". */
void sv_test_audio_add_voice(GArray *audio, const char *name, float gain);
void sv_test_audio_add_noise(GArray *audio, double seconds, float gain);

/* Mixes plucked chords and a drum into all of it. */
void sv_test_audio_mix_music(GArray *audio, float gain);
