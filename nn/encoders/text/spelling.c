#include "nn/encoders/text/spelling.h"

/* A byte is the Latin-1 character that it is, and the 68 bytes that do not print are the characters
 * from U+0100 on. */
static char byte_of(gunichar character) {
  if (character < 0x100)
    return (char)character;
  gunichar index = character - 0x100;
  return (char)(index <= ' ' ? index : index < 67 ? index - 33 + 0x7F : 0xAD);
}

const char *sv_unspell_piece(GStringChunk *strings, const char *spelled) {
  if (!g_utf8_validate(spelled, -1, NULL))
    return NULL;
  char *piece = g_string_chunk_insert(strings, spelled), *out = piece;
  for (const char *at = spelled; *at; at = g_utf8_next_char(at))
    *out++ = byte_of(g_utf8_get_char(at));
  *out = '\0';
  return piece;
}
