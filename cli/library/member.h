/* One input of a library, and its summary, which is kept in the cache beside its tracks. */
#pragma once

#include "cli/inputs/loading.h"
#include "nn/search/summary.h"

/* What members are loaded with. */
typedef struct {
  const SvOptions *options;
  SvFinder *finder;
  SvRun *run;
} SvSearchContext;

gboolean sv_search_context_init(SvSearchContext *context, const SvOptions *options, GError **error);
void sv_search_context_clear(SvSearchContext *context);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SvSearchContext, sv_search_context_clear)

typedef struct {
  const char *name;
  SvInput *input;       /* NULL if it cannot be opened */
  SvSummary *summary;   /* NULL while there is nothing to search */
  SvTimeline *timeline; /* all of it, while it is in memory */
  SvFootage *footage;   /* of that timeline */
  gboolean stored;      /* the timeline can be read again */
} SvMember;

void sv_member_clear(SvMember *member);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SvMember, sv_member_clear)

/* Opens the input again and maps its summary, if a current one is stored. Members may do this at
 * the same time. `budget` is as for sv_input_open(). */
gboolean sv_member_open(SvMember *member, const SvSearchContext *context, gint64 *budget,
                        GError **error);

/* Makes the summary of an open member if it has none, with `encode` after encoding what is missing.
 * After a failure it may still have a summary of what could be read. */
gboolean sv_member_complete(SvMember *member, const SvSearchContext *context, gboolean encode,
                            GError **error);

/* Frees the timeline, if it can be read again. */
void sv_member_unload(SvMember *member);

/* What results call it. */
const char *sv_member_video(const SvMember *member);
