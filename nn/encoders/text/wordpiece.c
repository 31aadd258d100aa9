#include "nn/encoders/text/wordpiece.h"

/* BERT gives up on longer words. */
#define MAX_WORD_CHARACTERS 100

struct SvWordPiece {
  char *lines;
  GHashTable *ids; /* a piece, in `lines`, to 1 + its id */
  int size, unknown;
};

SvWordPiece *sv_wordpiece_new(GBytes *vocabulary) {
  gsize size;
  const char *text = g_bytes_get_data(vocabulary, &size);
  g_autoptr(SvWordPiece) tokenizer = g_new0(SvWordPiece, 1);
  tokenizer->lines = g_strndup(size ? text : "", size);
  tokenizer->ids = g_hash_table_new(g_str_hash, g_str_equal);
  for (char *rest = tokenizer->lines; rest && *rest;) {
    char *piece = g_strchomp(strsep(&rest, "\n"));
    g_hash_table_insert(tokenizer->ids, piece, GINT_TO_POINTER(++tokenizer->size));
  }
  tokenizer->unknown = sv_wordpiece_id(tokenizer, "[UNK]");
  return tokenizer->unknown >= 0 ? g_steal_pointer(&tokenizer) : NULL;
}

void sv_wordpiece_free(SvWordPiece *tokenizer) {
  g_hash_table_unref(tokenizer->ids);
  g_free(tokenizer->lines);
  g_free(tokenizer);
}

int sv_wordpiece_size(const SvWordPiece *tokenizer) {
  return tokenizer->size;
}

int sv_wordpiece_id(const SvWordPiece *tokenizer, const char *piece) {
  return GPOINTER_TO_INT(g_hash_table_lookup(tokenizer->ids, piece)) - 1;
}

typedef struct {
  const SvWordPiece *tokenizer;
  GArray *pieces;
  gunichar word[MAX_WORD_CHARACTERS];
  gsize length; /* counts on past the end of `word` */
} Scanner;

/* The id of the longest piece at `*start`, which moves past it; -1 if there is none. */
static int take_longest_piece(const Scanner *scanner, gsize *start) {
  char piece[sizeof "##" + MAX_WORD_CHARACTERS * 6] = "##";
  char *letters = *start > 0 ? piece + 2 : piece, *end = letters;
  for (gsize i = *start; i < scanner->length; i++)
    end += g_unichar_to_utf8(scanner->word[i], end);
  for (gsize stop = scanner->length; end > letters; end = g_utf8_prev_char(end), stop--) {
    *end = '\0';
    int id = sv_wordpiece_id(scanner->tokenizer, piece);
    if (id >= 0) {
      *start = stop;
      return id;
    }
  }
  return -1;
}

static void end_word(Scanner *scanner, SvPieceKind kind) {
  guint before = scanner->pieces->len;
  for (gsize start = 0; start < scanner->length; kind = SV_PIECE_CONTINUATION) {
    SvPiece piece = {-1, kind};
    if (scanner->length <= MAX_WORD_CHARACTERS)
      piece.id = take_longest_piece(scanner, &start);
    if (piece.id < 0) {
      g_array_set_size(scanner->pieces, before);
      piece = (SvPiece){scanner->tokenizer->unknown, SV_PIECE_UNKNOWN};
      start = scanner->length;
    }
    g_array_append_val(scanner->pieces, piece);
  }
  scanner->length = 0;
}

static void extend_word(Scanner *scanner, gunichar character) {
  if (scanner->length < MAX_WORD_CHARACTERS)
    scanner->word[scanner->length] = character;
  scanner->length++;
}

/* Outside ASCII, symbols such as currency signs count as letters. */
static gboolean is_punctuation(gunichar character) {
  GUnicodeType type = g_unichar_type(character);
  if (character < 0x80)
    return g_ascii_ispunct(character);
  return type >= G_UNICODE_CONNECT_PUNCTUATION && type <= G_UNICODE_OPEN_PUNCTUATION;
}

static gboolean is_ideograph(gunichar character) {
  return g_unichar_get_script(character) == G_UNICODE_SCRIPT_HAN &&
         g_unichar_type(character) == G_UNICODE_OTHER_LETTER;
}

static gboolean is_ignored(gunichar character) {
  GUnicodeType type = g_unichar_type(character);
  return character == 0xFFFD || type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
         type == G_UNICODE_PRIVATE_USE || type == G_UNICODE_NON_SPACING_MARK;
}

static void scan(Scanner *scanner, gunichar character) {
  if (g_unichar_isspace(character) && character != '\f') {
    end_word(scanner, SV_PIECE_WORD);
  } else if (is_punctuation(character) || is_ideograph(character)) {
    end_word(scanner, SV_PIECE_WORD);
    extend_word(scanner, character);
    end_word(scanner, is_ideograph(character) ? SV_PIECE_WORD : SV_PIECE_PUNCTUATION);
  } else if (!is_ignored(character)) {
    extend_word(scanner, g_unichar_tolower(character));
  }
}

void sv_wordpiece_encode(const SvWordPiece *tokenizer, const char *text, GArray *pieces) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  Scanner scanner = {.tokenizer = tokenizer, .pieces = pieces};
  for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
    gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH];
    gsize count = g_unichar_fully_decompose(g_utf8_get_char(at), FALSE, parts, G_N_ELEMENTS(parts));
    for (gsize i = 0; i < count; i++)
      scan(&scanner, parts[i]);
  }
  end_word(&scanner, SV_PIECE_WORD);
}
