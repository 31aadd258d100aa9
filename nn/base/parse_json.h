/* JSON from files, which may be hostile. */
#pragma once

#include <json-glib/json-glib.h>

#include "nn/base/base.h"

#define SV_MAX_JSON_DEPTH 32

/* The document's root, for the caller to unref. A size of -1 means a string. The error does not
 * name the file. */
JsonNode *sv_json_parse(const char *text, gssize size, GError **error);
