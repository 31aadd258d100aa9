#include "nn/encoders/speech/align.h"

#include <math.h>

/* A row that has less of a token's attention than this is better left to a pause. */
#define LEAST_ATTENTION 0.02F

/* The cost of each row of a pause within a phrase. It keeps a faint word with its neighbours. */
#define PAUSE_COST 0.003F
#define MOMENT_ROWS 10

/* How the best path reaches a row. */
enum {
  CONTINUES = 1, /* if the token has this row, it also has the one before */
  ENDS = 2,      /* of the paths that have finished the token by now, the best gives it this row */
};

static gboolean is_spoken(const SvVocabulary *vocabulary, int token) {
  if (token >= vocabulary->settings.end)
    return FALSE;
  for (const char *at = vocabulary->pieces[token]; *at; at++)
    if (g_ascii_isalnum(*at) || (guchar)*at >= 0x80)
      return TRUE;
  return FALSE;
}

float sv_attention_focus(const float *attention, int rows) {
  float sum = 0, most = 0;
  for (int row = 0; row < rows; row++) {
    sum += attention[row] - (row >= MOMENT_ROWS ? attention[row - MOMENT_ROWS] : 0);
    most = MAX(most, sum);
  }
  return most;
}

/* Extends the best paths by a token. best[r] is the score of those that end before row r. */
static void add_token(const float *attention, int rows, float pause_cost, float *best,
                      guint8 *moves) {
  float inside = -INFINITY, finished = -INFINITY, threshold = sqrtf(LEAST_ATTENTION);
  for (int row = 0; row < rows; row++) {
    moves[row] = inside > best[row] ? CONTINUES : 0;
    inside = MAX(inside, best[row]) + sqrtf(attention[row]) - threshold;
    best[row] = finished;
    finished -= pause_cost;
    if (inside > finished) {
      finished = inside;
      moves[row] |= ENDS;
    }
  }
  best[rows] = finished;
}

/* Gives the token its rows before `limit`, and returns the first of them. */
static int trace_back(SvToken *token, const float *attention, const guint8 *moves, int limit) {
  int row = limit - 1;
  while (row > 0 && !(moves[row] & ENDS))
    row--;
  token->end = (row + 1) * SV_FRAMES_PER_ROW;
  token->support = attention[row];
  while (moves[row] & CONTINUES)
    token->support += attention[--row];
  token->start = row * SV_FRAMES_PER_ROW;
  return row;
}

void sv_transcript_align(SvTranscript *transcript, const SvVocabulary *vocabulary,
                         const float *attention, int rows) {
  g_autofree float *best = g_new0(float, rows + 1);
  g_autofree guint8 *moves = g_new(guint8, (gsize)transcript->count * rows);
  for (int i = 0, spoken = 0; i < transcript->count; i++) {
    if (!is_spoken(vocabulary, transcript->tokens[i].id))
      continue;
    /* Nobody says more than a piece a row. */
    if (++spoken > rows) {
      transcript->count = i;
      break;
    }
    gboolean goes_on =
        i + 1 < transcript->count && is_spoken(vocabulary, transcript->tokens[i + 1].id);
    add_token(attention + i * rows, rows, goes_on ? PAUSE_COST : 0, best, moves + i * rows);
  }
  for (int i = transcript->count - 1, limit = rows; i >= 0; i--)
    if (is_spoken(vocabulary, transcript->tokens[i].id))
      limit =
          trace_back(&transcript->tokens[i], attention + i * rows, moves + i * rows, MAX(limit, 1));
}
