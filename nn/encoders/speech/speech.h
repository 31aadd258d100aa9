/* Audio to timed words, by Whisper. Used by one thread at a time.
 *
 * Unless live input is behind, the words depend only on the samples and their times, not on how
 * they were cut into calls. */
#pragma once

#include "nn/encoders/options.h"
#include "nn/encoders/speech/mel.h"

/* Changes whenever the words would. Loads no model. */
char *sv_speech_identity(const SvEncoderOptions *options);

typedef struct SvSpeech SvSpeech;

/* Checks the options and the model's files. The weights are loaded when speech is first heard. */
SvSpeech *sv_speech_new(const SvEncoderOptions *options, GError **error);
void sv_speech_free(SvSpeech *speech);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvSpeech, sv_speech_free)

/* Takes samples that start at `time`, in order. A gap counts as silence and an overlap is dropped,
 * so a count of 0 says that nothing was heard up to `time`. The run may be reset. */
gboolean sv_speech_add(SvSpeech *speech, SvRun *run, const float *samples, gsize count, SvTime time,
                       GError **error);

/* Says whether more live audio is waiting already. If so, what comes is heard far fewer times,
 * which may change its words but loses none. */
void sv_speech_set_behind(SvSpeech *speech, gboolean behind);

/* Recognises all that is left. The next samples may then have any time, as after a seek. */
gboolean sv_speech_finish(SvSpeech *speech, SvRun *run, GError **error);

/* The words recognised since the last call, in order: an array of SvWord that owns their text.
 * On live input they end with a sentence or a clause. */
GArray *sv_speech_take_words(SvSpeech *speech);

/* Every word that starts before this time has been recognised. */
SvTime sv_speech_complete_until(const SvSpeech *speech);

/* The code of the language that has been spoken most, such as "en"; "" before any speech. */
const char *sv_speech_language(const SvSpeech *speech);
