#include "cli/library/outputs.h"

#include "nn/timeline/index.h"

#include <string.h>

#define TAG_LENGTH 8
#define LONGEST_STEM 230 /* leaves room for a tag and suffixes in a file name */

static char *relative_path(const char *input, const char *const *roots) {
  for (; *roots; roots++) {
    gsize length = strlen(*roots);
    if (length > 0 && strncmp(input, *roots, length) == 0 &&
        (input[length] == '/' || (input[length] && input[length - 1] == '/')))
      return g_strdup(input + length);
  }
  return g_path_get_basename(input);
}

static char *plain_path(const char *input, const char *const *roots, const char *folder) {
  g_autofree char *relative = relative_path(input, roots);
  char *name = strrchr(relative, '/') ? strrchr(relative, '/') + 1 : relative;
  char *end = strrchr(name, '.') > name ? strrchr(name, '.') : name + strlen(name);
  if (end - name > LONGEST_STEM)
    end = g_utf8_prev_char(name + LONGEST_STEM);
  *end = '\0';
  g_autofree char *stem = g_build_filename(folder, relative, NULL);
  return g_strconcat(stem, SV_INDEX_SUFFIX, NULL);
}

static char *tagged_path(const char *path, const char *input) {
  g_autofree char *tag = sv_hash_text(input);
  return g_strdup_printf("%.*s-%.*s" SV_INDEX_SUFFIX, (int)(strlen(path) - strlen(SV_INDEX_SUFFIX)),
                         path, TAG_LENGTH, tag);
}

GPtrArray *sv_outputs_plan(const GPtrArray *inputs, const char *const *arguments,
                           const char *folder) {
  g_autoptr(GPtrArray) plain = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  for (; *arguments; arguments++)
    if (g_file_test(*arguments, G_FILE_TEST_IS_DIR))
      g_strv_builder_add(builder, *arguments);
  g_auto(GStrv) roots = g_strv_builder_end(builder);
  for (guint i = 0; i < inputs->len; i++) {
    char *path = plain_path(inputs->pdata[i], (const char *const *)roots, folder);
    g_ptr_array_add(plain, path);
    if (!g_hash_table_add(taken, path))
      g_hash_table_add(shared, path);
  }
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; i < inputs->len; i++)
    g_ptr_array_add(paths, g_hash_table_contains(shared, plain->pdata[i])
                               ? tagged_path(plain->pdata[i], inputs->pdata[i])
                               : g_strdup(plain->pdata[i]));
  return paths;
}

/* Whether an index has a track that was made from the input's present contents. */
static gboolean shares_a_track(const SvSource *source, const SvInput *input) {
  for (int track = 0; track < SV_TRACK_COUNT; track++)
    if (source->identities[track] &&
        g_strcmp0(source->identities[track], input->identities.of[track]) == 0)
      return TRUE;
  return FALSE;
}

static gboolean is_same_name(const char *a, const char *b) {
  g_autofree char *first = g_canonicalize_filename(a, NULL);
  g_autofree char *second = g_canonicalize_filename(b, NULL);
  return g_str_equal(first, second);
}

/* Loads what lies at the input's path. `sound` says whether that is a whole index. */
static char *choose_path(const char *planned, const SvInput *input, SvTimeline **existing,
                         gboolean *sound) {
  *existing = sv_timeline_new();
  g_autoptr(GError) error = NULL;
  *sound = sv_index_load(planned, *existing, &error);
  const SvSource *source = sv_timeline_source(*existing);
  gboolean foreign =
      *source->input && !is_same_name(source->input, input->name) && !shares_a_track(source, input);
  if (!foreign && !g_error_matches(error, SV_ERROR, SV_ERROR_NEWER))
    return g_strdup(planned);
  char *path = tagged_path(planned, input->name);
  sv_timeline_unref(*existing);
  *existing = sv_timeline_new();
  *sound = sv_index_load(path, *existing, NULL);
  return path;
}

gboolean sv_output_is_current(const char *planned, const SvInput *input) {
  g_autoptr(SvTimeline) existing = NULL;
  gboolean sound = FALSE;
  g_free(choose_path(planned, input, &existing, &sound));
  const SvSource *source = sv_timeline_source(existing);
  if (!sound || !g_str_equal(source->input, input->name) ||
      source->slice_duration != input->slice_duration)
    return FALSE;
  /* A track is absent for as long as the video is the same, which only another track can show. */
  gboolean lacks_a_track = FALSE;
  gboolean same_video = FALSE;
  for (int track = 0; track < SV_TRACK_COUNT; track++) {
    if (!(input->tracks & SV_TRACK_BIT(track)))
      continue;
    const char *identity = source->identities[track];
    gboolean from_file = track == SV_TRACK_SPEECH && input->subtitles;
    if (sv_timeline_covered_until(existing, track, 0) != SV_TIME_END ||
        ((identity || from_file) && g_strcmp0(identity, input->identities.of[track]) != 0))
      return FALSE;
    lacks_a_track |= !identity;
    same_video |= identity && !from_file;
  }
  return same_video || !lacks_a_track;
}

gboolean sv_output_write(const char *planned, const SvInput *input, const SvTimeline *timeline,
                         GError **error) {
  g_autoptr(SvTimeline) existing = NULL;
  gboolean sound = FALSE;
  g_autofree char *path = choose_path(planned, input, &existing, &sound);
  g_autofree char *folder = g_path_get_dirname(path);
  g_mkdir_with_parents(folder, 0777);
  return sv_index_save(path, timeline, error);
}
