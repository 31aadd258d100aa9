#include "nn/base/parse_json.h"

/* json-glib recurses without a limit. It also takes comments and single quotes, behind which
 * brackets could hide from this count. */
static gboolean check_nesting(const char *text, gsize size, GError **error) {
  int depth = 0;
  gboolean quoted = FALSE;
  for (gsize i = 0; i < size; i++) {
    char c = text[i];
    if (c == '"')
      quoted = !quoted;
    else if (quoted)
      i += c == '\\';
    else if (c == '\'' || c == '/' || c == '#')
      return sv_fail(error, SV_ERROR_INPUT, "JSON has no %c outside a string", c);
    else if ((c == '[' || c == '{') && ++depth > SV_MAX_JSON_DEPTH)
      return sv_fail(error, SV_ERROR_LIMIT, "JSON nests deeper than the limit of %d",
                     SV_MAX_JSON_DEPTH);
    else if ((c == ']' || c == '}') && depth > 0)
      depth--;
  }
  return TRUE;
}

JsonNode *sv_json_parse(const char *text, gssize size, GError **error) {
  gsize length = size < 0 ? strlen(text) : (gsize)size;
  g_autoptr(JsonParser) parser = json_parser_new();
  if (length > 0 && (!check_nesting(text, length, error) ||
                     !json_parser_load_from_data(parser, text, (gssize)length, error)))
    return NULL;
  JsonNode *root = json_parser_steal_root(parser);
  if (!root)
    sv_fail(error, SV_ERROR_INPUT, "there is no JSON in it");
  return root;
}
