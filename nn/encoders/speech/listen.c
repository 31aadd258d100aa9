#include "nn/encoders/speech/listen.h"

/* All in frames. Whisper holds back a sentence that runs to the very end of its window. */
#define LONGEST_WINDOW 2900
/* A window ends at the best pause within this distance of its ideal end. */
#define CUT_RANGE (LONGEST_WINDOW / 8)
#define PAUSE_WIDTH 60
/* Sound between words is heard again if there is this much of it. */
#define LEAST_MISSED 150
/* A word's sound may reach this far beyond the frames that it attended to. */
#define WORD_MARGIN 30

typedef struct {
  int start, end;
  int round; /* how many times it has been heard before */
} Span;

typedef struct {
  SvListener *listener;
  const SvSpeechFrame *frames;
  int count;
  GArray *spans; /* to be decoded, in turn */
  GArray *words;
} Stretch;

/* The last windows of an input are made equally long, since a batch is as slow as its longest. */
static int window_end(const Stretch *stretch, int start, gboolean complete) {
  int left = stretch->count - start, ideal = LONGEST_WINDOW - CUT_RANGE;
  if (complete && left <= LONGEST_WINDOW)
    return stretch->count;
  if (complete)
    ideal = left / ((left + ideal - 1) / ideal);
  return sv_voice_find_pause(stretch->frames, stretch->count, start + ideal - CUT_RANGE,
                             start + ideal + CUT_RANGE, PAUSE_WIDTH);
}

static int pause_between(const Stretch *stretch, int first, int last) {
  return sv_voice_find_pause(stretch->frames, stretch->count, first, last, 10);
}

/* Queues what lies between two words of a span, either of which is NULL at its edge. */
static void queue_if_missed(Stretch *stretch, Span span, const SvHeardWord *before,
                            const SvHeardWord *after) {
  Span gap = {before ? before->end : span.start, after ? after->start : span.end, span.round + 1};
  if (gap.end - gap.start < LEAST_MISSED ||
      sv_voice_count_active(stretch->frames + gap.start, gap.end - gap.start) < LEAST_MISSED)
    return;
  if (before)
    gap.start = pause_between(stretch, gap.start, gap.start + WORD_MARGIN);
  if (after)
    gap.end = pause_between(stretch, gap.end - WORD_MARGIN, gap.end);
  g_array_append_val(stretch->spans, gap);
}

/* Whisper may give up on a window that starts with music, though it knows that speech follows. */
static void queue_halves(Stretch *stretch, Span span) {
  int third = (span.end - span.start) / 3;
  if (third < LEAST_MISSED)
    return;
  int middle = sv_voice_find_pause(stretch->frames, stretch->count, span.start + third,
                                   span.end - third, PAUSE_WIDTH);
  Span halves[] = {{span.start, middle, 1}, {middle, span.end, 1}};
  g_array_append_vals(stretch->spans, halves, G_N_ELEMENTS(halves));
}

static void count_language(SvListener *listener, int language, guint words) {
  listener->words_in[language] += words;
  if (listener->words_in[language] > listener->words_in[listener->decoding.language])
    listener->decoding.language = language;
}

static void take_transcript(Stretch *stretch, Span span, const SvTranscript *transcript) {
  /* What was passed over once is taken only if it is plainly speech. */
  if (span.round > 0 && transcript->no_speech > 2 * SV_DOUBT)
    return;
  guint first = stretch->words->len;
  sv_transcript_words(transcript, &stretch->listener->whisper->vocabulary, span.start,
                      stretch->words);
  guint count = stretch->words->len - first;
  if (count == 0) {
    if (span.round == 0 && transcript->no_speech < SV_DOUBT / 2)
      queue_halves(stretch, span);
    return;
  }
  count_language(stretch->listener, transcript->language, count);

  const SvHeardWord *words = &g_array_index(stretch->words, SvHeardWord, first);
  for (guint i = 0; i <= count; i++)
    if (span.round == 0 || i == count)
      queue_if_missed(stretch, span, i > 0 ? &words[i - 1] : NULL, i < count ? &words[i] : NULL);
}

static gboolean decode_spans(Stretch *stretch, SvRun *run, GError **error) {
  SvListener *listener = stretch->listener;
  g_autofree SvTranscript *transcripts = g_new(SvTranscript, SV_BATCH_WINDOWS);
  for (guint done = 0; done < stretch->spans->len;) {
    int count = (int)MIN(stretch->spans->len - done, SV_BATCH_WINDOWS);
    SvAudioWindow windows[SV_BATCH_WINDOWS];
    for (int i = 0; i < count; i++) {
      Span span = g_array_index(stretch->spans, Span, done + i);
      windows[i] = (SvAudioWindow){stretch->frames + span.start, span.end - span.start};
    }
    if (!sv_whisper_decode(listener->whisper, run, windows, count, &listener->decoding, transcripts,
                           error))
      return FALSE;
    for (int i = 0; i < count; i++)
      take_transcript(stretch, g_array_index(stretch->spans, Span, done++), &transcripts[i]);
  }
  return TRUE;
}

static int compare_words(gconstpointer a, gconstpointer b) {
  return ((const SvHeardWord *)a)->start - ((const SvHeardWord *)b)->start;
}

int sv_listen(SvListener *listener, SvRun *run, const SvSpeechFrame *frames, int count,
              gboolean complete, GArray *words, GError **error) {
  g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(Span));
  Stretch stretch = {listener, frames, count, spans, words};
  int used = 0;
  while (complete ? used < count : spans->len < SV_BATCH_WINDOWS) {
    Span span = {used, window_end(&stretch, used, complete)};
    g_array_append_val(spans, span);
    used = span.end;
  }
  if (!decode_spans(&stretch, run, error))
    return -1;
  g_array_sort(words, compare_words);
  return used;
}
