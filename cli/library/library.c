#include "cli/library/library.h"

#include "cli/common/console.h"
#include "cli/inputs/inputs.h"
#include "cli/library/member.h"
#include "nn/search/first_pass.h"
#include "nn/search/names.h"

#define HOUR (3600 * SV_SECOND)
/* A library up to this size goes to the finder whole, without a first pass. */
#define SMALL_LIBRARY (3 * HOUR)
/* Timelines stay in memory between queries up to this total. */
#define MOST_IN_MEMORY (10 * HOUR)
/* Without encoding, an update reads at most this much of videos that are new to the cache. */
#define MOST_BYTES_TO_IDENTIFY ((gint64)256 << 20)
#define MEMBERS_PER_TASK 16
/* Names may lift a moment from this many times `top` places down. */
#define NAME_REACH 4

struct SvLibrary {
  SvSearchContext context;
  const SvTextEncoder *text;
  GPtrArray *inputs;
  guint count;
  SvMember *members;
  SvLibraryItem *items;
  GArray **names;
  SvTime duration, in_memory;
};

SvLibrary *sv_library_new(const GPtrArray *inputs, const SvOptions *options, GError **error) {
  g_autoptr(SvLibrary) library = g_new0(SvLibrary, 1);
  library->inputs = g_ptr_array_new_with_free_func(g_free);
  library->count = inputs->len;
  library->members = g_new0(SvMember, inputs->len);
  library->items = g_new0(SvLibraryItem, inputs->len);
  library->names = g_new0(GArray *, inputs->len);
  for (guint i = 0; i < inputs->len; i++) {
    char *name = g_strdup(inputs->pdata[i]);
    g_ptr_array_add(library->inputs, name);
    library->members[i].name = name;
    library->items[i] = (SvLibraryItem){name, name, ""};
  }
  if (!sv_inputs_check_options(inputs, options, error) ||
      !sv_search_context_init(&library->context, options, error))
    return NULL;
  library->text = sv_text_encoder_get(&options->encoder, error);
  return library->text ? g_steal_pointer(&library) : NULL;
}

void sv_library_free(SvLibrary *library) {
  if (!library)
    return;
  for (guint i = 0; i < library->count; i++) {
    sv_member_clear(&library->members[i]);
    g_clear_pointer(&library->names[i], g_array_unref);
  }
  sv_search_context_clear(&library->context);
  g_ptr_array_unref(library->inputs);
  g_free(library->members);
  g_free(library->items);
  g_free(library->names);
  g_free(library);
}

guint sv_library_size(const SvLibrary *library) {
  return library->count;
}

const SvLibraryItem *sv_library_item(const SvLibrary *library, guint index) {
  return &library->items[index];
}

/* Updating */

static void describe(SvLibrary *library, guint index) {
  const SvMember *member = &library->members[index];
  const SvSummary *summary = member->summary;
  SvLibraryItem *item = &library->items[index];
  *item = (SvLibraryItem){member->name,
                          sv_member_video(member),
                          summary ? summary->title : "",
                          summary ? summary->duration : 0,
                          member->input ? member->input->tracks : SV_FINDER_TRACKS,
                          summary ? summary->whole : 0};
  g_clear_pointer(&library->names[index], g_array_unref);
  library->names[index] = sv_name_terms(item->video, item->title);
}

/* Counts a timeline that has come into memory, or lets it go if there is no room. */
static void keep_if_room(SvLibrary *library, SvMember *member) {
  SvTime duration = member->summary ? member->summary->duration : 0;
  if (library->in_memory + duration > MOST_IN_MEMORY)
    sv_member_unload(member);
  library->in_memory += member->timeline ? duration : 0;
}

/* Opens what takes no reading of videos. Faults are left for the second try to report. */
static void open_known(int task, void *data) {
  SvLibrary *library = data;
  guint first = (guint)task * MEMBERS_PER_TASK;
  for (guint i = first; i < MIN(first + MEMBERS_PER_TASK, library->count); i++)
    sv_member_open(&library->members[i], &library->context, &(gint64){0}, NULL);
}

static gboolean update_member(SvLibrary *library, SvMember *member, gint64 *budget,
                              GError **error) {
  if (member->summary && member->summary->whole == member->input->tracks)
    return TRUE;
  return sv_member_open(member, &library->context, budget, error) &&
         sv_member_complete(member, &library->context, budget == NULL, error);
}

gboolean sv_library_update(SvLibrary *library, gboolean encode) {
  GCancellable *cancellable = library->context.options->cancellable;
  gint64 budget = MOST_BYTES_TO_IDENTIFY;
  gboolean sound = TRUE;
  sv_run_parallel(library->context.run,
                  (int)(library->count + MEMBERS_PER_TASK - 1) / MEMBERS_PER_TASK, open_known,
                  library);
  library->duration = library->in_memory = 0;
  for (guint i = 0; i < library->count; i++) {
    g_autoptr(GError) error = NULL;
    if (g_cancellable_set_error_if_cancelled(cancellable, &error) ||
        !update_member(library, &library->members[i], encode ? NULL : &budget, &error)) {
      sv_report_error(error);
      sound = FALSE;
    }
    keep_if_room(library, &library->members[i]);
    describe(library, i);
    library->duration += library->items[i].duration;
  }
  return sound;
}

char *sv_library_coverage(const SvLibrary *library) {
  guint complete = 0;
  guint by_speech = 0;
  for (guint i = 0; i < library->count; i++) {
    const SvLibraryItem *item = &library->items[i];
    complete += item->indexed == item->wanted;
    by_speech += item->indexed != item->wanted && item->indexed & SV_TRACK_BIT(SV_TRACK_SPEECH);
  }
  if (complete == library->count)
    return NULL;
  return g_strdup_printf("%u of %u inputs fully indexed, and %u more by what is said", complete,
                         library->count, by_speech);
}

/* Reading */

/* Adds a part of a member to a timeline. A cache entry that has been damaged or pruned since it was
 * summarised is encoded again. */
static gboolean read_part(SvLibrary *library, const SvMember *member, SvTime start, SvTime end,
                          SvTimeline *timeline, GError **error) {
  SvTracks whole = sv_input_read(member->input, start, end, timeline, error);
  SvTracks lost = member->summary->whole & ~whole;
  if (!lost || member->input->kind == SV_INPUT_INDEX)
    return !lost;
  SvInput damaged = *member->input;
  damaged.tracks = lost;
  return sv_input_fill(&damaged, library->context.options, timeline, error);
}

SvTimeline *sv_library_timeline(SvLibrary *library, guint index, GError **error) {
  const SvMember *member = &library->members[index];
  if (member->timeline)
    return sv_timeline_ref(member->timeline);
  g_autoptr(SvTimeline) timeline = sv_timeline_new();
  if (member->summary && !read_part(library, member, 0, SV_TIME_END, timeline, error))
    return NULL;
  return g_steal_pointer(&timeline);
}

/* A member's whole footage, which is kept if there is room and otherwise put into `passing`. */
static SvFootage *whole_footage(SvLibrary *library, guint index, GPtrArray *passing,
                                GError **error) {
  SvMember *member = &library->members[index];
  if (member->footage)
    return member->footage;
  g_autoptr(SvTimeline) timeline = sv_library_timeline(library, index, error);
  if (!timeline)
    return NULL;
  if (!member->timeline) {
    member->timeline = sv_timeline_ref(timeline);
    keep_if_room(library, member);
  }
  SvFootage *footage = sv_footage_new(library->context.finder, timeline, sv_member_video(member));
  if (member->timeline)
    member->footage = footage;
  else
    g_ptr_array_add(passing, footage);
  return footage;
}

static SvFootage *passage_footage(SvLibrary *library, SvPassage passage, GPtrArray *passing,
                                  GError **error) {
  const SvMember *member = &library->members[passage.input];
  if (!member->stored || passage.end - passage.start >= member->summary->duration)
    return whole_footage(library, passage.input, passing, error);
  g_autoptr(SvTimeline) timeline = sv_timeline_new();
  if (!read_part(library, member, passage.start, passage.end, timeline, error))
    return NULL;
  SvFootage *footage = sv_footage_new(library->context.finder, timeline, sv_member_video(member));
  g_ptr_array_add(passing, footage);
  return footage;
}

static GPtrArray *footage_array_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)sv_footage_free);
}

GArray *sv_library_relevance(SvLibrary *library, guint index, const char *text, GError **error) {
  g_autoptr(SvQuery) query =
      sv_query_new(library->context.finder, library->context.run, text, error);
  g_autoptr(GPtrArray) passing = footage_array_new();
  SvFootage *footage = query ? whole_footage(library, index, passing, error) : NULL;
  return footage ? sv_find_relevance(library->context.run, query, footage, error) : NULL;
}

/* Searching */

static GArray *choose_passages(SvLibrary *library, const SvQuery *query, const float *name_matches,
                               int top) {
  g_autofree const SvSummary **summaries = g_new(const SvSummary *, library->count);
  for (guint i = 0; i < library->count; i++)
    summaries[i] = library->members[i].summary;
  if (library->duration > SMALL_LIBRARY)
    return sv_first_pass(library->context.run, query, sv_finder_width(library->context.finder),
                         summaries, name_matches, library->count, top);
  GArray *passages = g_array_new(FALSE, FALSE, sizeof(SvPassage));
  for (guint i = 0; i < library->count; i++)
    if (summaries[i])
      g_array_append_vals(passages, &(SvPassage){i, 0, summaries[i]->duration}, 1);
  return passages;
}

static int by_falling_score(const void *left, const void *right) {
  float a = ((const SvMoment *)left)->score;
  float b = ((const SvMoment *)right)->score;
  return (a < b) - (a > b);
}

/* `matches` has the name's match for the video of each stretch whose name has any. */
static void rank_by_names(SvAnswer *answer, GHashTable *matches, const SvFindOptions *options) {
  GArray *moments = answer->moments;
  float best_match = 0;
  for (guint i = 0; i < moments->len; i++) {
    SvMoment *moment = &g_array_index(moments, SvMoment, i);
    const float *match = g_hash_table_lookup(matches, moment->input);
    moment->score = sv_name_raise(moment->score, match ? *match : 0);
    best_match = MAX(best_match, match ? *match : 0);
  }
  if (best_match >= SV_WHOLE_NAME_MATCH)
    answer->presence = sv_name_raise(answer->presence, best_match);
  g_array_sort(moments, by_falling_score);
  g_array_set_size(
      moments, answer->presence < options->threshold ? 0 : MIN(moments->len, (guint)options->top));
}

static gboolean has_moment_of(const SvAnswer *answer, const char *input) {
  for (guint i = 0; i < answer->moments->len; i++)
    if (g_str_equal(g_array_index(answer->moments, SvMoment, i).input, input))
      return TRUE;
  return FALSE;
}

/* A video whose name is all of the query gets its best moment in, however little it says. */
static gboolean add_named_videos(SvAnswer *answer, SvRun *run, const SvQuery *query,
                                 const GArray *stretches, const SvFindOptions *options,
                                 GError **error) {
  SvFindOptions each = {options->top, 0, options->explain};
  g_autoptr(SvAnswer) named =
      sv_find(run, query, (const SvStretch *)stretches->data, (int)stretches->len, &each, error);
  for (guint i = 0; named && i < named->moments->len; i++) {
    SvMoment *moment = &g_array_index(named->moments, SvMoment, i);
    if (has_moment_of(answer, moment->input))
      continue;
    g_array_append_val(answer->moments, *moment);
    *moment = (SvMoment){0};
  }
  return named != NULL;
}

SvAnswer *sv_library_find(SvLibrary *library, const char *text, const SvFindOptions *options,
                          GError **error) {
  SvRun *run = library->context.run;
  SvFindOptions chosen = options ? *options : (SvFindOptions){.threshold = SV_DEFAULT_THRESHOLD};
  chosen.top = chosen.top > 0 ? chosen.top : SV_DEFAULT_TOP;
  g_autoptr(SvQuery) query = sv_query_new(library->context.finder, run, text, error);
  if (!query)
    return NULL;
  g_autofree float *name_matches =
      sv_name_matches(library->text, text, library->names, library->count);
  g_autoptr(GArray) passages = choose_passages(library, query, name_matches, chosen.top);
  g_autoptr(GPtrArray) passing = footage_array_new();
  g_autoptr(GArray) stretches = g_array_new(FALSE, FALSE, sizeof(SvStretch));
  g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(SvStretch));
  g_autoptr(GHashTable) matches = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < passages->len; i++) {
    SvPassage passage = g_array_index(passages, SvPassage, i);
    SvStretch stretch = {passage_footage(library, passage, passing, error), passage.start,
                         passage.end};
    if (!stretch.footage)
      return NULL;
    g_array_append_val(stretches, stretch);
    float *match = &name_matches[passage.input];
    if (*match > 0)
      g_hash_table_insert(matches, (char *)library->items[passage.input].video, match);
    if (*match >= SV_WHOLE_NAME_MATCH)
      g_array_append_val(named, stretch);
  }
  const SvStretch *all = (const SvStretch *)stretches->data;
  if (g_hash_table_size(matches) == 0)
    return sv_find(run, query, all, (int)stretches->len, &chosen, error);
  SvFindOptions wider = {MIN(chosen.top, G_MAXINT / NAME_REACH) * NAME_REACH, 0, chosen.explain};
  g_autoptr(SvAnswer) answer = sv_find(run, query, all, (int)stretches->len, &wider, error);
  if (!answer || (named->len > 0 && !add_named_videos(answer, run, query, named, &chosen, error)))
    return NULL;
  rank_by_names(answer, matches, &chosen);
  return g_steal_pointer(&answer);
}
