/* The words that Semantic Assignment selected in a video, each summed over its occurrences. */
#pragma once

#include "nn/results/graph.h"
#include "nn/svgraph/passage.h"

typedef struct {
  char *key, *word;
  SvTime start;
  float strongest, total; /* of its occurrences' weights */
  int count;
  int channels;
  float *embedding; /* the sum; the paper's equation 1 but for its scale */
} SvEntry;

typedef struct SvVocabulary SvVocabulary;

SvVocabulary *sv_vocabulary_new(void);
void sv_vocabulary_free(SvVocabulary *vocabulary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvVocabulary, sv_vocabulary_free)

/* Returns the sentence's heaviest word, which the vocabulary owns, or NULL if it has none. */
const SvEntry *sv_vocabulary_add_sentence(SvVocabulary *vocabulary, const SvPassage *passage,
                                          const SvReading *reading);
void sv_vocabulary_add_all(SvVocabulary *vocabulary, const SvVocabulary *other);

/* The entry of a word, or of a phrase's last word. May be NULL. */
const SvEntry *sv_vocabulary_find(const SvVocabulary *vocabulary, const char *text);

float sv_entry_weight(const SvEntry *entry);

/* The entries that are keywords, heaviest first. The vocabulary still owns them. */
GPtrArray *sv_vocabulary_keywords(const SvVocabulary *vocabulary);
