/* A reading's words, prepared for finding phrases in them. */
#pragma once

#include "nn/svgraph/reading.h"

typedef struct {
  char *shown; /* as a step prints it */
  char *lower;
  gboolean comma, stop; /* what follows it: a pause, or the end of a sentence */
  SvNodeTags tags;
} SvToken;

typedef struct {
  SvToken *tokens;
  int count;
  int first, last; /* the sentence itself is tokens `first` up to, but without, `last` */
} SvPassage;

void sv_passage_init(SvPassage *passage, const SvReading *reading);
void sv_passage_clear(SvPassage *passage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SvPassage, sv_passage_clear)

/* Tokens `from` up to, but without, `to`. */
typedef struct {
  int from, to;
  SvRole role;
} SvSpan;

/* Whether the token exists and is one of these words. */
gboolean sv_passage_is(const SvPassage *passage, int index, const char *words);

char *sv_passage_text(const SvPassage *passage, SvSpan span);

/* The phrases that a verb governs, as SvSpan, in spoken order. */
GArray *sv_passage_arguments(const SvPassage *passage, int verb);

/* The noun phrase that ends with this noun, with its amount: "half a cup of olive oil". */
SvSpan sv_passage_noun_phrase(const SvPassage *passage, int noun);

typedef struct {
  SvSpan amount, name; /* "half a cup", "olive oil"; the amount may be empty */
} SvThing;

/* The things that a phrase lists, as SvThing. A pronoun is none. */
GArray *sv_passage_things(const SvPassage *passage, SvSpan phrase);

/* Whether the narrator says not to do what the verb says. */
gboolean sv_passage_negates(const SvPassage *passage, int verb);
