/* Finds when each piece of a transcript was said, from the decoder's attention to the audio. */
#pragma once

#include "nn/encoders/speech/decode.h"

/* The focus of a token with this attention to each row. */
float sv_attention_focus(const float *attention, int rows);

/* attention is [tokens, rows]. Sets the start, end and support of the tokens: they follow each
 * other, and may leave audio between them. Times and punctuation take none. */
void sv_transcript_align(SvTranscript *transcript, const SvVocabulary *vocabulary,
                         const float *attention, int rows);
