/* How the files of byte-level BPE tokenizers spell bytes. */
#pragma once

#include "nn/base/base.h"

/* The bytes that a piece in such a file stands for, kept in `strings`. NULL if it is not UTF-8. */
const char *sv_unspell_piece(GStringChunk *strings, const char *spelled);
