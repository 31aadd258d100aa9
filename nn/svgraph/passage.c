#include "nn/svgraph/passage.h"

#include "nn/svgraph/english.h"

static gboolean ends_with_any(const char *text, const char *marks) {
  const char *end = text + strlen(text);
  while (end > text && strchr("\"')]", end[-1]))
    end--;
  return end > text && strchr(marks, end[-1]);
}

void sv_passage_init(SvPassage *passage, const SvReading *reading) {
  *passage = (SvPassage){g_new0(SvToken, reading->word_count), reading->word_count, reading->first,
                         reading->first + reading->count};
  for (int i = 0; i < passage->count; i++) {
    SvToken *token = &passage->tokens[i];
    token->tags = reading->tags[i];
    token->shown = sv_word_bare(reading->texts[i]);
    token->lower = g_utf8_strdown(token->shown, -1);
    token->comma = ends_with_any(reading->texts[i], ",;:");
    token->stop = ends_with_any(reading->texts[i], ".!?");
    /* A capital that only opens a sentence goes; that of a name or a menu item stays. */
    gboolean opens = i == 0 || token[-1].stop || token->tags.opens;
    if (opens && g_ascii_isupper(token->shown[0]) &&
        g_str_equal(token->shown + 1, token->lower + 1))
      token->shown[0] = g_ascii_tolower(token->shown[0]);
  }
}

void sv_passage_clear(SvPassage *passage) {
  for (int i = 0; i < passage->count; i++) {
    g_free(passage->tokens[i].shown);
    g_free(passage->tokens[i].lower);
  }
  g_free(passage->tokens);
}

gboolean sv_passage_is(const SvPassage *passage, int index, const char *words) {
  return index >= 0 && index < passage->count && sv_word_in(passage->tokens[index].lower, words);
}

static int pos_at(const SvPassage *passage, int index) {
  return index >= 0 && index < passage->count ? passage->tokens[index].tags.pos : SV_POS_OTHER;
}

char *sv_passage_text(const SvPassage *passage, SvSpan span) {
  GString *text = g_string_new(NULL);
  for (int i = span.from; i < span.to; i++) {
    const SvToken *token = &passage->tokens[i];
    gboolean stutter = i > span.from && g_str_equal(token->lower, token[-1].lower) &&
                       token->tags.pos != SV_POS_NUMBER;
    if (!*token->shown || stutter || sv_passage_is(passage, i, "um uh just really actually"))
      continue;
    if (text->len)
      g_string_append(text, token[-1].comma && pos_at(passage, i - 1) == SV_POS_NOUN ? ", " : " ");
    g_string_append(text, sv_passage_is(passage, i, "my our") ? "the" : token->shown);
  }
  return g_string_free(text, FALSE);
}

static gboolean cannot_end_phrase(const SvPassage *passage, int index) {
  return sv_passage_is(passage, index,
                       "a an the my our your their and or but of to with for from at into onto "
                       "until till as like about if when that's it's is are you we i very") ||
         sv_word_is_filler(passage->tokens[index].lower);
}

static void add_argument(const SvPassage *passage, GArray *spans, SvSpan span) {
  while (span.from < span.to && sv_word_is_filler(passage->tokens[span.from].lower) &&
         !sv_passage_is(passage, span.from + 1, "to that"))
    span.from++;
  while (span.to > span.from && cannot_end_phrase(passage, span.to - 1) &&
         span.role != SV_ROLE_PARTICLE)
    span.to--;
  if (span.to > span.from)
    g_array_append_val(spans, span);
}

static SvRole role_for(const SvPassage *passage, int index, int verb) {
  const SvNodeTags *tags = &passage->tokens[index].tags;
  return index != verb && tags->governor == verb ? (SvRole)tags->role : SV_ROLE_NONE;
}

/* Whether a word goes on with the noun phrase before it, whatever the tagger thought of it. */
static gboolean continues_noun_phrase(const SvPassage *passage, int index) {
  const SvToken *token = &passage->tokens[index];
  int pos = token->tags.pos, before = token[-1].tags.pos;
  gboolean nominal = pos == SV_POS_NOUN || pos == SV_POS_ADJECTIVE || pos == SV_POS_NUMBER;
  if (sv_passage_is(passage, index - 1, "a an the my our your of"))
    return nominal || pos == SV_POS_DETERMINER;
  if (token[-1].comma || token[-1].stop)
    return FALSE;
  return (pos == SV_POS_NOUN && (before == SV_POS_ADJECTIVE || before == SV_POS_NUMBER)) ||
         (before == SV_POS_NOUN && sv_passage_is(passage, index, "of"));
}

GArray *sv_passage_arguments(const SvPassage *passage, int verb) {
  GArray *spans = g_array_new(FALSE, FALSE, sizeof(SvSpan));
  for (int from = 0, to; from < passage->count; from = to) {
    SvRole role = role_for(passage, from, verb);
    to = from + 1;
    if (role == SV_ROLE_NONE || role == SV_ROLE_NEGATION)
      continue;
    while (to < passage->count && to != verb &&
           (role_for(passage, to, verb) == role || continues_noun_phrase(passage, to)))
      to++;
    add_argument(passage, spans, (SvSpan){from, to, role});
  }
  return spans;
}

static gboolean is_amount_word(const SvPassage *passage, int index) {
  return pos_at(passage, index) == SV_POS_NUMBER ||
         (index >= 0 && sv_word_is_amount(passage->tokens[index].lower));
}

static gboolean joins_next(const SvPassage *passage, int index) {
  return index >= 0 && !passage->tokens[index].comma && !passage->tokens[index].stop;
}

SvSpan sv_passage_noun_phrase(const SvPassage *passage, int noun) {
  int from = noun, to = noun + 1;
  while (to < passage->last && joins_next(passage, to - 1) && pos_at(passage, to) == SV_POS_NOUN &&
         to < noun + 2)
    to++;
  while (joins_next(passage, from - 1) && from > noun - 2 &&
         pos_at(passage, from - 1) == SV_POS_NOUN && !is_amount_word(passage, from - 1))
    from--;
  while (joins_next(passage, from - 1) && pos_at(passage, from - 1) == SV_POS_ADJECTIVE)
    from--;
  for (; joins_next(passage, from - 1); from--) {
    gboolean after_amount =
        sv_passage_is(passage, from - 1, "of") && is_amount_word(passage, from - 2);
    if (!after_amount && !is_amount_word(passage, from - 1) &&
        !sv_passage_is(passage, from - 1, "a an the my our your"))
      break;
  }
  return (SvSpan){from, to, SV_ROLE_OBJECT};
}

static gboolean is_name_word(const SvPassage *passage, int index) {
  int pos = pos_at(passage, index);
  return (pos == SV_POS_NOUN || pos == SV_POS_ADJECTIVE || pos == SV_POS_NUMBER ||
          pos == SV_POS_VERB) &&
         !sv_word_is_filler(passage->tokens[index].lower);
}

/* Where the name begins: after the amount, if something follows it. */
static int skip_amount(const SvPassage *passage, SvSpan item) {
  int name = item.from;
  for (int i = item.from; i < item.to - 1; i++) {
    gboolean counted = i > item.from && (is_amount_word(passage, i - 1));
    if (is_amount_word(passage, i) &&
        (pos_at(passage, i) != SV_POS_NOUN || counted || sv_passage_is(passage, i + 1, "of")))
      name = i + 1;
    else if (pos_at(passage, i) == SV_POS_NOUN)
      break;
  }
  return name;
}

static void add_thing(const SvPassage *passage, GArray *things, SvSpan item) {
  while (item.from < item.to && !sv_passage_is(passage, item.from, "a an") &&
         !is_name_word(passage, item.from))
    item.from++;
  SvThing thing = {.amount = {item.from, skip_amount(passage, item)}};
  int from = thing.amount.to;
  while (from < item.to && !is_name_word(passage, from))
    from++;
  int to = from;
  for (int i = from; i < item.to; i++) {
    int pos = pos_at(passage, i);
    if (pos == SV_POS_NOUN || pos == SV_POS_NUMBER)
      to = i + 1;
    else if (to > from && !sv_passage_is(passage, i, "of") &&
             !sv_passage_is(passage, i - 1, "of") && !sv_passage_is(passage, i - 2, "of"))
      break;
  }
  /* Without a noun, the tagger has misjudged a name such as "Save". */
  if (to == from && from < item.to && !is_amount_word(passage, from))
    to = from + 1;
  thing.name = (SvSpan){from, to};
  if (to > from && !sv_word_is_vague(passage->tokens[to - 1].lower))
    g_array_append_val(things, thing);
}

static gboolean starts_item(const SvPassage *passage, int index) {
  const SvToken *before = &passage->tokens[index - 1];
  if (before->tags.pos != SV_POS_NOUN)
    return FALSE;
  return before->comma || before->stop || pos_at(passage, index) == SV_POS_CONJUNCTION ||
         (!is_amount_word(passage, index - 1) &&
          (sv_passage_is(passage, index, "a an the some my our your") ||
           (pos_at(passage, index) == SV_POS_NUMBER && pos_at(passage, index + 1) == SV_POS_NOUN)));
}

GArray *sv_passage_things(const SvPassage *passage, SvSpan phrase) {
  GArray *things = g_array_new(FALSE, FALSE, sizeof(SvThing));
  for (int from = phrase.from, to = from + 1; to <= phrase.to; to++) {
    if (to == phrase.to || starts_item(passage, to)) {
      add_thing(passage, things, (SvSpan){from, to});
      from = to;
    }
  }
  return things;
}

/* In "don't cut or fold it", the verb before "or". */
static int alternative_verb(const SvPassage *passage, int conjunction) {
  for (int i = conjunction - 1; i >= MAX(conjunction - 6, 0) && !passage->tokens[i].stop; i--) {
    if (pos_at(passage, i) == SV_POS_VERB)
      return i;
  }
  return -1;
}

gboolean sv_passage_negates(const SvPassage *passage, int verb) {
  if (sv_passage_is(passage, verb + 1, "no") && joins_next(passage, verb) &&
      !sv_passage_is(passage, verb + 2, "more less longer"))
    return TRUE;
  for (int i = verb - 1; i >= 0; i--) {
    const SvToken *token = &passage->tokens[i];
    if (sv_passage_is(passage, i, "forget hesitate afraid scared fail worry"))
      return FALSE;
    gboolean closed = token->comma || (token->stop && !sv_passage_is(passage, i, "don't never"));
    if (sv_word_is_negation(token->lower) || sv_passage_is(passage, i, "avoid without"))
      return !closed && !sv_passage_is(passage, i - 1, "if why or") &&
             !(sv_passage_is(passage, i - 2, "why") || sv_passage_is(passage, i + 1, "only"));
    if (sv_passage_is(passage, i, "no") && sv_passage_is(passage, i + 1, "need reason"))
      return TRUE;
    if (sv_passage_is(passage, i, "of") && sv_passage_is(passage, i - 1, "instead"))
      return TRUE;
    if (sv_passage_is(passage, i, "or nor")) {
      int other = alternative_verb(passage, i);
      return other >= 0 && sv_passage_negates(passage, other);
    }
    if (closed ||
        !sv_passage_is(passage, i,
                       "to want wanna need have going gonna try be ever even just really "
                       "actually like you reason recommend supposed go over accidentally"))
      break;
  }
  for (int i = 0; i < verb; i++) {
    if (role_for(passage, i, verb) == SV_ROLE_NEGATION &&
        sv_word_is_negation(passage->tokens[i].lower))
      return TRUE;
  }
  return FALSE;
}
