/* Makes words of a transcript, leaving out what Whisper describes or invents. */
#pragma once

#include "nn/encoders/speech/decode.h"

typedef struct {
  char *text;
  int start, end; /* frames */
  float support;  /* the most that any of its pieces has */
} SvHeardWord;

/* An array of SvHeardWord that owns their text. */
GArray *sv_heard_words_new(void);

/* Whether Whisper is sure of the text but not of its place. It says once what was said many times
 * over, and then attends to all of them. */
gboolean sv_transcript_is_ambiguous(const SvTranscript *transcript, const SvVocabulary *vocabulary);

/* Appends words whose frames count from `offset` at the window's first. */
void sv_transcript_words(const SvTranscript *transcript, const SvVocabulary *vocabulary, int offset,
                         GArray *words);
