/* BERT's uncased tokenizer. */
#pragma once

#include "nn/base/base.h"

typedef struct SvWordPiece SvWordPiece;

typedef enum {
  SV_PIECE_WORD,         /* the start of a run of letters and digits, or all of it */
  SV_PIECE_CONTINUATION, /* a later part of one */
  SV_PIECE_PUNCTUATION,
  SV_PIECE_UNKNOWN,
} SvPieceKind;

typedef struct {
  int id;
  SvPieceKind kind;
} SvPiece;

/* From the contents of vocab.txt: a piece a line. NULL if it has no piece for unknown words. */
SvWordPiece *sv_wordpiece_new(GBytes *vocabulary);
void sv_wordpiece_free(SvWordPiece *tokenizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvWordPiece, sv_wordpiece_free)

int sv_wordpiece_size(const SvWordPiece *tokenizer);
/* -1 if the vocabulary lacks it. */
int sv_wordpiece_id(const SvWordPiece *tokenizer, const char *piece);

/* Appends to an array of SvPiece. Bytes that are not UTF-8 are left out. */
void sv_wordpiece_encode(const SvWordPiece *tokenizer, const char *text, GArray *pieces);
