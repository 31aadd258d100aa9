#include "nn/encoders/speech/settle.h"

/* All in frames. A word may be final once this much has been heard after it. */
#define MARGIN 70
/* Whisper puts a full stop wherever the audio breaks off, so after the last word only a pause ends
 * a sentence. */
#define FINAL_PAUSE 120
#define SHORT_PAUSE 15
/* Two hearings place a word this near to each other. */
#define DRIFT 40
/* A hearing that has grown to LONGEST is cut back to SHORTENED or less. */
#define LONGEST 1400
#define SHORTENED 1000
#define LEAST_LEAD_IN 150

typedef enum {
  NO_BREAK,
  WEAK_BREAK,
  CLAUSE_BREAK,
  FULL_STOP,
} Break;

/* Whisper often decides only seconds later that a comma or a breath was a full stop. So lesser
 * breaks end a sentence too, once it has this many frames. */
static const int least_length[] = {
    [NO_BREAK] = 1200, [WEAK_BREAK] = 700, [CLAUSE_BREAK] = 100, [FULL_STOP] = 0};

/* In lower case, up to any punctuation: "We're" is "we". */
static char *stem(const char *word) {
  return g_ascii_strdown(word, (gssize)strcspn(word, ",.?!'"));
}

static gboolean is_among(const SvHeardWord *word, const char *const *stems) {
  g_autofree char *text = stem(word->text);
  return g_strv_contains(stems, text);
}

static gboolean joins_clauses(const SvHeardWord *word) {
  return is_among(word, (const char *[]){"and", "so", "but", "then", "now", "next", "okay", NULL});
}

static gboolean is_subject(const SvHeardWord *word) {
  return is_among(word, (const char *[]){"i", "you", "we", "they", "he", "she", "it", "this",
                                         "that", "there", "then", "my", NULL});
}

static gboolean has_full_stop(const SvHeardWord *word) {
  const char *text = word->text;
  return *text && strchr(".?!", text[strlen(text) - 1]) && !g_str_has_suffix(text, "..");
}

/* Whisper may leave out a full stop and still go on with a capital. */
static gboolean opens_sentence(const SvHeardWord *word) {
  return g_ascii_isupper(word->text[0]) && !is_among(word, (const char *[]){"i", NULL}) &&
         (joins_clauses(word) || is_subject(word));
}

/* Between word `next` and the one before it. */
static Break break_before(const SvHearing *hearing, int next) {
  const SvHeardWord *after = &hearing->words[next], *before = after - 1;
  if (has_full_stop(before) || opens_sentence(after))
    return FULL_STOP;
  if (hearing->translated || joins_clauses(before) ||
      is_among(before, (const char *[]){"because", "if", "when", NULL}))
    return NO_BREAK;
  gboolean paused =
      g_str_has_suffix(before->text, ",") || after->start - before->end >= SHORT_PAUSE;
  /* "it" and "that" may as well be the object of a verb before the pause. */
  if (!joins_clauses(after))
    return !paused                                                      ? NO_BREAK
           : is_among(after, (const char *[]){"i", "we", "they", NULL}) ? CLAUSE_BREAK
                                                                        : WEAK_BREAK;
  /* "and" also joins the things of a list. */
  gboolean subject = next + 1 < hearing->word_count && is_subject(after + 1);
  return subject || (paused && !is_among(after, (const char *[]){"and", NULL})) ? CLAUSE_BREAK
                                                                                : WEAK_BREAK;
}

/* Silences that were left out of the frames count too. */
static gint64 age_of(const SvHearing *hearing, const SvHeardWord *word) {
  int newest = hearing->frame_count - 1;
  return hearing->frames[newest].index - hearing->frames[MIN(word->end, newest)].index;
}

int sv_hearing_count_known(const SvHearing *hearing, int frames, const char *last) {
  const SvHeardWord *words = hearing->words;
  int count = 0;
  while (count < hearing->word_count && words[count].start + words[count].end < 2 * frames)
    count++;
  g_autofree char *last_stem = stem(last);
  const char *const wanted[] = {last_stem, NULL};
  if (frames == 0 || (count > 0 && is_among(&words[count - 1], wanted)))
    return count;
  /* A short word may have moved across the cut, either way. */
  if (count < hearing->word_count && is_among(&words[count], wanted) &&
      words[count].start <= frames + DRIFT)
    return count + 1;
  if (count > 1 && is_among(&words[count - 2], wanted) && words[count - 1].start >= frames - DRIFT)
    return count - 1;
  return count;
}

int sv_hearing_count_settled(const SvHearing *hearing, int known) {
  const SvHeardWord *words = hearing->words;
  int count = hearing->word_count, settled = known;
  if (count > known && age_of(hearing, &words[count - 1]) >= FINAL_PAUSE)
    return count;
  for (int next = known + 1; next < count && age_of(hearing, &words[next - 1]) >= MARGIN; next++)
    if (words[next - 1].end - words[settled].start >= least_length[break_before(hearing, next)])
      settled = next;
  return settled;
}

int sv_hearing_cut_after(const SvHearing *hearing, int count) {
  const SvHeardWord *last = &hearing->words[count - 1];
  int next = count < hearing->word_count ? last[1].start : last->end + SHORT_PAUSE;
  next = CLAMP(next, last->end, hearing->frame_count);
  return sv_voice_find_pause(hearing->frames, hearing->frame_count, MIN(last->end, next), next, 10);
}

int sv_hearing_next_start(const SvHearing *hearing, int settled) {
  if (hearing->translated)
    return settled;
  if (hearing->frame_count < LONGEST)
    return 0;
  int start = settled;
  Break best = WEAK_BREAK;
  for (int next = 1; next < hearing->word_count; next++) {
    int cut = sv_hearing_cut_after(hearing, next);
    Break kind = break_before(hearing, next);
    if (kind >= best && cut >= hearing->frame_count - SHORTENED && cut <= settled - LEAST_LEAD_IN) {
      best = kind;
      start = cut;
    }
  }
  return start;
}
