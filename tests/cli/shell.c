#include "tests/cli/shell.h"

SvTestOutcome sv_test_bash(const char *script) {
  g_autofree char *folder = sv_test_scratch_path("");
  g_autofree char *whole = g_strconcat(
      "cd \"$1\"; export PATH=$2/../cli:$PATH ROOT=$3/.. XDG_CACHE_HOME=$1/cache; ", script, NULL);
  return sv_test_run("bash", "-c", whole, "bash", folder, g_test_get_dir(G_TEST_BUILT),
                     g_test_get_dir(G_TEST_DIST), NULL);
}

char *sv_test_shell(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *script = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_auto(SvTestOutcome) outcome = sv_test_bash(script);
  if (outcome.status != 0 || *outcome.err)
    g_error("%s\nended with %d: %s%s", script, outcome.status, outcome.out, outcome.err);
  return g_strstrip(g_steal_pointer(&outcome.out));
}

void sv_assert_contains(const char *text, const char *part) {
  if (!strstr(text, part))
    g_error("\"%s\" is not in: %s", part, text);
}
