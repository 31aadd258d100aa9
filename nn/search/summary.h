/* A summary is what the first pass reads of one input: a thirtieth of its index, mapped from disk.
 * It can always be rebuilt, so its layout may change between versions. */
#pragma once

#include "nn/dori/finder.h"

/* The tracks that are summarised are those before the sound track. */
#define SV_SUMMARY_TRACKS SV_TRACK_SOUND

typedef struct {
  guint32 term; /* sv_term_key() */
  guint32 item;
} SvPosting;

/* An item is a sentence, a run of similar pictures, or the labels of the things in a few slices. */
typedef struct {
  int count;
  const guint32 *seconds; /* each item's middle */
  SvVectors vectors;      /* unit vectors, one an item; objects have none */
  const SvPosting *postings;
  gsize posting_count; /* in order of term, then of item */
} SvSummaryTrack;

typedef struct {
  const char *state; /* the caller's name for the stored data that it was made from */
  SvTracks whole;
  const char *input, *title;
  SvTime duration;
  SvSummaryTrack tracks[SV_SUMMARY_TRACKS];
  /*< private >*/
  GBytes *bytes;
} SvSummary;

SvSummary *sv_summary_new(const SvFinder *finder, SvRun *run, const SvTimeline *timeline,
                          const char *state, SvTracks whole, GError **error);
void sv_summary_free(SvSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvSummary, sv_summary_free)

/* NULL if the bytes are damaged, or of another version. */
SvSummary *sv_summary_from_bytes(GBytes *bytes);
gboolean sv_summary_save(const SvSummary *summary, const char *path, GError **error);

/* Stands for a term of sv_terms_split() in all its inflections. */
guint32 sv_term_key(const char *term);
