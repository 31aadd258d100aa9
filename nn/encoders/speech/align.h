/* Finds when each piece of a transcript was said, from the decoder's attention to the audio. */
#pragma once

#include "nn/encoders/speech/decode.h"

/* attention is [tokens, rows]. Sets the start, end and support of the tokens: they follow each
 * other, and may leave audio between them. Times and punctuation take none. */
void sv_transcript_align(SvTranscript *transcript, const SvVocabulary *vocabulary,
                         const float *attention, int rows);
