#include "tests/search/workspace.h"

#include <glib/gstdio.h>

static void put_command_on_path(void) {
  g_autofree char *relative = g_test_build_filename(G_TEST_BUILT, "..", "cli", NULL);
  g_autofree char *folder = g_canonicalize_filename(relative, NULL);
  g_autofree char *path = g_strconcat(folder, ":", g_getenv("PATH"), NULL);
  g_setenv("PATH", path, TRUE);
}

void workspace_enter(const char *name) {
  static gboolean entered;
  if (!entered)
    put_command_on_path();
  entered = TRUE;
  g_autofree char *folder = sv_test_scratch_path(name);
  g_autofree char *cache = g_build_filename(folder, "cache", NULL);
  g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
  g_assert_cmpint(g_chdir(folder), ==, 0);
  g_setenv("XDG_CACHE_HOME", cache, TRUE);
}

void workspace_write(const char *path, const char *text) {
  g_autofree char *folder = g_path_get_dirname(path);
  g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
  g_assert_true(g_file_set_contents_full(path, text, -1, 0, 0600, NULL));
}

void workspace_write_subtitles(const char *path, int gap, const char *lines) {
  g_auto(GStrv) cues = g_strsplit(lines, "\n", -1);
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; cues[i]; i++) {
    int start = i * gap;
    int end = start + 3;
    g_string_append_printf(text, "%d\n%02d:%02d:%02d,000 --> %02d:%02d:%02d,000\n%s\n\n", i + 1,
                           start / 3600, start / 60 % 60, start % 60, end / 3600, end / 60 % 60,
                           end % 60, cues[i]);
  }
  workspace_write(path, text->str);
}

SvTestOutcome workspace_run(const char *line) {
  return sv_test_run("sh", "-c", line, NULL);
}

void workspace_check(const char *place, const char *line, int status, const char *out,
                     const char *err) {
  g_auto(SvTestOutcome) outcome = workspace_run(line);
  g_autofree char *printed = g_utf8_make_valid(outcome.out, -1);
  if (outcome.status != status || !g_pattern_match_simple(out, printed) ||
      !g_pattern_match_simple(err, outcome.err))
    g_error("%s: %s\nexpected %d, \"%s\" and \"%s\"\ngot %d, \"%s\" and \"%s\"", place, line,
            status, out, err, outcome.status, printed, outcome.err);
}
