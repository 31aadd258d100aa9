#include "cli/library/shelf.h"

/* Timelines stay in memory between queries up to this total. */
#define MOST_BYTES_IN_MEMORY ((gint64)300 << 20)
/* The finder's steps and a passage's ends need not meet, and it looks a little beyond them. */
#define OVERREAD (8 * SV_SECOND)

static gboolean has_room(const SvShelf *shelf, const SvMember *member) {
  return shelf->in_memory + member->summary->size <= MOST_BYTES_IN_MEMORY;
}

void sv_shelf_keep_if_room(SvShelf *shelf, SvMember *member) {
  if (member->timeline && !has_room(shelf, member))
    sv_member_unload(member);
  shelf->in_memory += member->timeline ? member->summary->size : 0;
}

static void clear_reading(void *data) {
  SvShelfReading *reading = data;
  g_clear_pointer(&reading->timeline, sv_timeline_unref);
  if (!reading->shared)
    g_clear_pointer(&reading->footage, sv_footage_free);
}

/* A long input is read in parts until that has cost as much as reading it whole. `before` is the
 * reading of the passage before, if there is one. */
static SvShelfReading plan_reading(SvShelf *shelf, SvPassage passage,
                                   const SvShelfReading *before) {
  SvMember *member = &shelf->members[passage.input];
  if (member->footage)
    return (SvShelfReading){NULL, member, .shared = TRUE};
  member->read_in_parts += passage.end - passage.start;
  if (before && before->member == member && before->shared)
    return (SvShelfReading){NULL, member, .shared = TRUE};
  gboolean whole = member->read_in_parts >= member->summary->duration;
  if (member->timeline && (whole || !member->stored))
    return (SvShelfReading){NULL, member, .shared = TRUE};
  if (whole && has_room(shelf, member)) {
    shelf->in_memory += member->summary->size;
    return (SvShelfReading){NULL, member, 0, SV_TIME_END, TRUE};
  }
  return (SvShelfReading){NULL, member, MAX(passage.start - OVERREAD, 0), passage.end + OVERREAD};
}

static void read_stored(int index, void *readings) {
  SvShelfReading *reading = &((SvShelfReading *)readings)[index];
  if (reading->end > 0)
    reading->timeline = sv_member_read(reading->member, reading->start, reading->end, NULL);
}

static gboolean finish_reading(SvShelf *shelf, SvShelfReading *reading, GError **error) {
  SvMember *member = reading->member;
  if (reading->end > 0 && !reading->timeline &&
      !(reading->timeline = sv_member_restore(member, shelf->context->options, reading->start,
                                              reading->end, error)))
    return FALSE;
  if (reading->shared && !member->timeline)
    member->timeline = sv_timeline_ref(reading->timeline);
  if (reading->shared && !member->footage)
    member->footage =
        sv_footage_new(shelf->context->finder, member->timeline, sv_member_video(member));
  reading->footage = reading->shared ? member->footage
                                     : sv_footage_new(shelf->context->finder, reading->timeline,
                                                      sv_member_video(member));
  return TRUE;
}

GArray *sv_shelf_read(SvShelf *shelf, const SvPassage *passages, guint count, GError **error) {
  g_autoptr(GArray) array = g_array_new(FALSE, TRUE, sizeof(SvShelfReading));
  g_array_set_clear_func(array, clear_reading);
  SvShelfReading *readings = (SvShelfReading *)g_array_set_size(array, count)->data;
  for (guint i = 0; i < count; i++)
    readings[i] = plan_reading(shelf, passages[i], i > 0 ? &readings[i - 1] : NULL);
  sv_run_parallel(shelf->context->run, (int)count, read_stored, readings);
  for (guint i = 0; i < count; i++)
    if (!finish_reading(shelf, &readings[i], error))
      return NULL;
  return g_steal_pointer(&array);
}
