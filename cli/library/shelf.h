/* Brings the passages of a search into memory, and keeps what later searches are likely to need. */
#pragma once

#include "cli/library/member.h"
#include "nn/search/first_pass.h"

typedef struct {
  const SvSearchContext *context;
  SvMember *members; /* which passages number */
  gint64 in_memory;
} SvShelf;

/* Counts a member's timeline if it is in memory, or lets it go if there is no room. */
void sv_shelf_keep_if_room(SvShelf *shelf, SvMember *member);

typedef struct {
  SvFootage *footage;
  /*< private >*/
  SvMember *member;
  SvTime start, end; /* of what has to be read */
  gboolean shared;   /* the footage is the member's, and stays for later searches */
  SvTimeline *timeline;
} SvShelfReading;

/* An SvShelfReading for each passage. It changes nothing if all their members have footage. */
GArray *sv_shelf_read(SvShelf *shelf, const SvPassage *passages, guint count, GError **error);
