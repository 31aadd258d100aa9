/* Finding the subtitle file beside a video. */
#include "nn/timeline/subtitles.h"

#include <glib/gstdio.h>
#include <string.h>

/* A larger file is taken to have words without being read. */
#define SMALL_FILE_BYTES 4096

gboolean sv_subtitles_named(const char *path) {
  static const char *const suffixes[] = {".srt", ".vtt", ".ass", ".ssa"};
  const char *suffix = strrchr(path, '.');
  for (gsize i = 0; suffix && i < G_N_ELEMENTS(suffixes); i++)
    if (g_ascii_strcasecmp(suffix, suffixes[i]) == 0)
      return TRUE;
  return FALSE;
}

static const char *name_of(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

/* What lies between the video's stem and the suffix, as "en.sdh" in a.en.sdh.srt; NULL if the name
 * does not start as the video's does. */
static char *labels_of(const char *subtitles_path, const char *video_path) {
  const char *name = name_of(subtitles_path);
  const char *video = name_of(video_path);
  const char *video_suffix = strrchr(video, '.');
  gsize stem = video_suffix ? (gsize)(video_suffix - video) : strlen(video);
  if (!sv_subtitles_named(name) || strncmp(name, video, stem) != 0 || name[stem] != '.')
    return NULL;
  const char *suffix = strrchr(name, '.');
  if (g_str_has_prefix(name, video) && name[strlen(video)] == '.')
    stem = strlen(video); /* a.mp4.srt */
  return name + stem < suffix ? g_ascii_strdown(name + stem + 1, suffix - name - stem - 1)
                              : g_strdup("");
}

/* Labels name a language or a kind of subtitles; "a.part2.srt" belongs to another video. */
gboolean sv_subtitles_belong_to(const char *subtitles_path, const char *video_path) {
  g_autofree char *labels = labels_of(subtitles_path, video_path);
  return labels && (!*labels || g_regex_match_simple(
                                    "^(?:(?:[a-z]{2,3}(?:[-_][a-z0-9]{2,12})*|forced|default|auto|"
                                    "english|french|german|spanish|italian|portuguese|dutch|"
                                    "russian|japanese|korean|chinese)(?:\\.|$))+$",
                                    labels, G_REGEX_RAW, 0));
}

/* Lower is better; negative for a file that is never chosen. */
static int rank(const char *path, const char *video_path) {
  g_autofree char *labels = labels_of(path, video_path);
  g_auto(GStrv) parts = g_strsplit_set(labels, ".-_", -1);
  const char *const *words = (const char *const *)parts;
  if (g_strv_contains(words, "forced"))
    return -1;
  if (g_strv_contains(words, "en") || g_strv_contains(words, "eng") ||
      g_strv_contains(words, "english"))
    return 0;
  return *labels ? 2 : 1;
}

/* A file that cannot be read is chosen all the same, so that its fault gets reported. */
static gboolean is_wordless(const char *path) {
  GStatBuf status;
  if (g_stat(path, &status) != 0 || !S_ISREG(status.st_mode))
    return TRUE;
  if (status.st_size > SMALL_FILE_BYTES)
    return FALSE;
  g_autoptr(GPtrArray) sentences = sv_subtitles_read(path, NULL, NULL);
  return sentences && sentences->len == 0;
}

const char *sv_subtitles_choose(const char *video_path, const char *const *paths, guint count) {
  const char *best = NULL;
  int best_rank = G_MAXINT;
  for (guint i = 0; i < count; i++) {
    int this_rank = rank(paths[i], video_path);
    gboolean better = this_rank < best_rank || (this_rank == best_rank && strcmp(paths[i], best) < 0);
    if (this_rank >= 0 && better && !is_wordless(paths[i])) {
      best = paths[i];
      best_rank = this_rank;
    }
  }
  return best;
}

char *sv_subtitles_beside(const char *video_path) {
  g_autofree char *folder = g_path_get_dirname(video_path);
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  int prefix = (int)(name_of(video_path) - video_path);
  for (const char *name; listing && (name = g_dir_read_name(listing));)
    if (sv_subtitles_belong_to(name, video_path))
      g_ptr_array_add(paths, g_strdup_printf("%.*s%s", prefix, video_path, name));
  return g_strdup(sv_subtitles_choose(video_path, (const char *const *)paths->pdata, paths->len));
}
