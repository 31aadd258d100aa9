#include "nn/search/first_pass.h"

#include "nn/encoders/text/terms.h"

#include <math.h>

/* An input is scored in equal parts. The network also reads a margin on each side of a part. */
#define LONGEST_WHOLE (800 * SV_SECOND)
#define LONGEST_PART (256 * SV_SECOND)
#define MARGIN (64 * SV_SECOND)

/* On the scale of a cosine between sentences. */
#define TERMS_WEIGHT 0.3F
#define ALL_TERMS_BONUS 0.3F
#define NAME_WEIGHT 0.2F
/* What a term counts for in the sentences before and after the one that has it. */
#define NEIGHBOUR_SHARE 0.6F

#define MOST_PARTS 64
#define QUERY_RANGE 1023 /* two products of this with four bits fit in 16 */

/* How much footage each track may choose. Their scores do not compare, so each has its own. */
static const SvTime budgets[SV_SUMMARY_TRACKS] = {
    [SV_TRACK_SPEECH] = 9000 * SV_SECOND,
    [SV_TRACK_PICTURE] = 3000 * SV_SECOND,
    [SV_TRACK_OBJECTS] = 600 * SV_SECOND,
};

typedef struct {
  SvPassage passage;
  float scores[SV_SUMMARY_TRACKS]; /* -INFINITY where a track has nothing to offer */
  gboolean chosen;
} Part;

typedef struct {
  guint32 key;
  float weight; /* those of a query sum to 1 */
} Term;

typedef struct {
  gint16 *values; /* NULL for a track without vectors */
  float middle;   /* its product with a row of zeros */
  GArray *terms;
} TrackQuery;

typedef struct {
  const SvSummary *const *summaries;
  const float *name_matches;
  int width;
  TrackQuery queries[SV_SUMMARY_TRACKS];
  GArray *parts;
  guint *first_parts; /* of each input, and then their number */
} Pass;

/* The first posting of a term, or of the next one that there is. */
static gsize find_term(const SvSummaryTrack *track, guint64 key) {
  gsize low = 0;
  for (gsize high = track->posting_count; low < high;) {
    gsize middle = low + (high - low) / 2;
    if (track->postings[middle].term >= key)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

/* Terms weigh by the square of their inverse frequency in the library. */
static GArray *weigh_terms(GStrv texts, const SvSummary *const *summaries, guint count,
                           SvTrack which) {
  GArray *terms = g_array_new(FALSE, FALSE, sizeof(Term));
  float total = 0;
  for (char **text = texts; *text; text++) {
    Term term = {sv_term_key(*text)};
    double items = 1;
    double with_term = 0.5;
    for (guint i = 0; i < count; i++) {
      const SvSummaryTrack *track = summaries[i] ? &summaries[i]->tracks[which] : NULL;
      if (!track)
        continue;
      items += track->count;
      with_term += (double)(find_term(track, (guint64)term.key + 1) - find_term(track, term.key));
    }
    term.weight = powf((float)log(1 + items / with_term), 2);
    total += term.weight;
    g_array_append_val(terms, term);
  }
  for (guint i = 0; i < terms->len; i++)
    g_array_index(terms, Term, i).weight /= total;
  return terms;
}

static void quantise_query(TrackQuery *query, const float *vector, int width) {
  query->values = g_new0(gint16, width + 1);
  for (int i = 0; i < width; i++) {
    query->values[i] = (gint16)lrintf(fminf(fmaxf(vector[i], -1), 1) * QUERY_RANGE);
    query->middle += SV_NIBBLE_MIDDLE * query->values[i];
  }
}

SV_VECTORISED static void add_cosines(const SvCoarseVectors *vectors, const TrackQuery *query,
                                      float *scores) {
  int size = vectors->row_size;
  const gint16 *low = query->values;
  const gint16 *high = query->values + size;
  for (int row = 0; row < vectors->count; row++) {
    const guint8 *values = vectors->values + (gsize)row * size;
    int sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < size; i++)
      sum += (gint16)((values[i] & 15) * low[i] + (values[i] >> 4) * high[i]);
    scores[row] += ((float)sum - query->middle) * vectors->scales[row] / QUERY_RANGE;
  }
}

static void add_term_shares(const SvSummaryTrack *track, const GArray *terms, float *scores) {
  g_autofree float *shares = g_new0(float, track->count);
  g_autofree guint *near = g_new0(guint, track->count); /* the number of terms in or beside each */
  for (guint t = 0; t < terms->len; t++) {
    Term term = g_array_index(terms, Term, t);
    gsize end = find_term(track, (guint64)term.key + 1);
    gint64 done = -1;
    for (gsize p = find_term(track, term.key); p < end; p++) {
      gint64 item = track->postings[p].item;
      gint64 next = p + 1 < end ? track->postings[p + 1].item : G_MAXINT64;
      for (gint64 i = MAX(item - 1, done + 1); i <= item + 1 && i < MIN(next, track->count); i++) {
        shares[i] += term.weight * (i == item ? 1 : NEIGHBOUR_SHARE);
        near[i]++;
        done = i;
      }
    }
  }
  for (int i = 0; i < track->count; i++)
    scores[i] += shares[i] * (TERMS_WEIGHT + (near[i] == terms->len ? ALL_TERMS_BONUS : 0));
}

static void score_input(int index, void *data) {
  const Pass *pass = data;
  const SvSummary *summary = pass->summaries[index];
  Part *parts = &g_array_index(pass->parts, Part, pass->first_parts[index]);
  guint part_count = pass->first_parts[index + 1] - pass->first_parts[index];
  for (int which = 0; part_count > 0 && which < SV_SUMMARY_TRACKS; which++) {
    const SvSummaryTrack *track = &summary->tracks[which];
    const TrackQuery *query = &pass->queries[which];
    g_autofree float *scores = g_new0(float, track->count);
    if (query->values && track->vectors.row_size == (pass->width + 1) / 2)
      add_cosines(&track->vectors, query, scores);
    if (track->posting_count > 0)
      add_term_shares(track, query->terms, scores);
    double parts_per_second = 1 / sv_time_to_seconds(parts[0].passage.end);
    for (int i = 0; i < track->count; i++) {
      float *best =
          &parts[(guint)MIN(track->seconds[i] * parts_per_second, part_count - 1)].scores[which];
      if (query->values || scores[i] > 0)
        *best = MAX(*best, scores[i] + NAME_WEIGHT * pass->name_matches[index]);
    }
  }
}

static void add_parts(GArray *parts, guint input, SvTime duration) {
  SvTime count = duration <= LONGEST_WHOLE ? duration > 0 : (duration - 1) / LONGEST_PART + 1;
  for (SvTime i = 0; i < count; i++) {
    SvTime length = duration / count;
    Part part = {{input, i * length, i + 1 < count ? (i + 1) * length : duration},
                 {-INFINITY, -INFINITY, -INFINITY}};
    g_array_append_val(parts, part);
  }
}

static int by_falling_score(const void *left, const void *right, void *track) {
  float a = (*(Part *const *)left)->scores[GPOINTER_TO_INT(track)];
  float b = (*(Part *const *)right)->scores[GPOINTER_TO_INT(track)];
  return (a < b) - (a > b);
}

static void choose_parts(GArray *parts, SvTrack track, guint least) {
  g_autoptr(GPtrArray) ranked = g_ptr_array_new();
  for (guint i = 0; i < parts->len; i++)
    if (g_array_index(parts, Part, i).scores[track] > -INFINITY)
      g_ptr_array_add(ranked, &g_array_index(parts, Part, i));
  g_ptr_array_sort_with_data(ranked, by_falling_score, GINT_TO_POINTER(track));
  SvTime spent = 0;
  for (guint i = 0; i < ranked->len && (i < least || (i < MOST_PARTS && spent < budgets[track]));
       i++) {
    Part *part = ranked->pdata[i];
    part->chosen = TRUE;
    spent += part->passage.end - part->passage.start;
  }
}

static GArray *join_chosen(const Pass *pass) {
  GArray *passages = g_array_new(FALSE, FALSE, sizeof(SvPassage));
  for (guint i = 0; i < pass->parts->len; i++) {
    if (!g_array_index(pass->parts, Part, i).chosen)
      continue;
    SvPassage passage = g_array_index(pass->parts, Part, i).passage;
    passage.start = MAX(passage.start - MARGIN, 0);
    passage.end = MIN(passage.end + MARGIN, pass->summaries[passage.input]->duration);
    SvPassage *last = passages->len ? &g_array_index(passages, SvPassage, passages->len - 1) : NULL;
    if (last && last->input == passage.input && last->end >= passage.start)
      last->end = passage.end;
    else
      g_array_append_val(passages, passage);
  }
  return passages;
}

GArray *sv_first_pass(SvRun *run, const SvQuery *query, int width,
                      const SvSummary *const *summaries, const float *name_matches, guint count,
                      guint least) {
  g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Part));
  g_autofree guint *first_parts = g_new0(guint, count + 1);
  for (guint i = 0; i < count; i++) {
    add_parts(parts, i, summaries[i] ? summaries[i]->duration : 0);
    first_parts[i + 1] = parts->len;
  }
  if (parts->len == 0)
    return g_array_new(FALSE, FALSE, sizeof(SvPassage));
  Pass pass = {summaries, name_matches, width, .parts = parts, .first_parts = first_parts};
  g_auto(GStrv) terms = sv_terms_split(sv_query_text(query));
  quantise_query(&pass.queries[SV_TRACK_SPEECH], sv_query_vector(query), width);
  quantise_query(&pass.queries[SV_TRACK_PICTURE], sv_query_picture_vector(query), width);
  for (int track = 0; track < SV_SUMMARY_TRACKS; track++)
    pass.queries[track].terms = weigh_terms(terms, summaries, count, track);
  sv_run_parallel(run, (int)count, score_input, &pass);
  for (int track = 0; track < SV_SUMMARY_TRACKS; track++) {
    choose_parts(parts, track, least);
    g_free(pass.queries[track].values);
    g_array_unref(pass.queries[track].terms);
  }
  return join_chosen(&pass);
}
