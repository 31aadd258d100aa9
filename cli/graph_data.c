#include "cli/graph_data.h"

#include "cli/console.h"
#include "cli/inputs.h"

#define NETWORK_TRACKS (SV_ALL_TRACKS & ~SV_TRACK_BIT(SV_TRACK_OBJECTS))

char *sv_video_name(const char *input) {
  char *name = g_path_get_basename(input), *dot = strrchr(name, '.');
  if (dot && dot > name)
    *dot = '\0';
  return name;
}

static void free_video(gpointer data) {
  SvJudged *video = data;
  sv_timeline_unref(video->timeline);
  g_free(video);
}

void sv_graph_data_clear(SvGraphData *data) {
  g_clear_pointer(&data->videos, g_ptr_array_unref);
  g_clear_pointer(&data->annotations, g_ptr_array_unref);
}

static char *inputs_of(const char *argument) {
  static const char *const folders[] = {"media", "narration"};
  for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
    g_autofree char *path = g_build_filename(argument, folders[i], NULL);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
      return g_steal_pointer(&path);
  }
  return g_strdup(argument);
}

static gboolean load_set(SvGraphData *data, const char *argument, const SvOptions *options,
                         GError **error) {
  GHashTable *truths = sv_annotations_read(argument, error);
  if (!truths)
    return FALSE;
  g_ptr_array_add(data->annotations, truths);
  g_autofree char *path = inputs_of(argument);
  gboolean failed = FALSE;
  g_autoptr(GPtrArray) inputs = sv_inputs_expand((const char *[]){path, NULL}, &failed);
  if (failed) /* It has said why. */
    return g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_CANCELLED, "no input"), FALSE;
  for (guint i = 0; i < inputs->len; i++) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(SvTimeline) timeline =
        sv_input_load(inputs->pdata[i], options, NETWORK_TRACKS, &failure);
    if (failure) {
      g_propagate_error(error, g_steal_pointer(&failure));
      return FALSE;
    }
    g_autofree char *name = sv_video_name(sv_timeline_source(timeline)->input);
    SvJudged video = {g_steal_pointer(&timeline), g_hash_table_lookup(truths, name)};
    g_ptr_array_add(data->videos, g_memdup2(&video, sizeof video));
    sv_progress((i + 1.0) / inputs->len, "Reading %s", argument);
  }
  sv_progress_end();
  return TRUE;
}

gboolean sv_graph_data_load(SvGraphData *data, const char *const *arguments,
                            const SvOptions *options, GError **error) {
  data->videos = g_ptr_array_new_with_free_func(free_video);
  data->annotations = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
  for (; arguments && *arguments; arguments++) {
    if (!load_set(data, *arguments, options, error))
      return FALSE;
  }
  return TRUE;
}
