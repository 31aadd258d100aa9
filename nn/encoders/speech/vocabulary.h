/* Whisper's tokens: the bytes of its byte-level BPE pieces, then its special tokens, then times. */
#pragma once

#include "nn/base/base.h"

#define SV_MAX_LANGUAGES 128
#define SV_MAX_ALIGNMENT_HEADS 32

/* What generation_config.json says. */
typedef struct {
  int end; /* the pieces come before it */
  int start, translate, transcribe, no_speech;
  int first_time; /* each later token is 20 ms later */
  int language_count;
  struct {
    char code[4];
    int token;
  } languages[SV_MAX_LANGUAGES];
  int alignment_count; /* the heads whose cross attention follows the audio */
  struct {
    int layer, head;
  } alignment[SV_MAX_ALIGNMENT_HEADS];
} SvWhisperSettings;

gboolean sv_whisper_settings_read(SvWhisperSettings *settings, const char *folder, GError **error);

/* The index in `languages` of a code such as "de" or "pt-BR"; -1 if there is none. */
int sv_whisper_settings_language(const SvWhisperSettings *settings, const char *code);

typedef struct {
  SvWhisperSettings settings;
  const char **pieces; /* not always whole characters */
  float *penalties;    /* for each piece: 0, or minus infinity if it is not part of speech */
  GStringChunk *strings;
} SvVocabulary;

/* Clear it after a failure too. */
gboolean sv_vocabulary_load(SvVocabulary *vocabulary, const char *folder, GError **error);
void sv_vocabulary_clear(SvVocabulary *vocabulary);

/* Whether a piece opens a description of a sound, as in "[Music]", "(laughs)" or a song's notes. */
gboolean sv_piece_opens_description(const char *piece);
