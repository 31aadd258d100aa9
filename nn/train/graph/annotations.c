#include "nn/train/graph/annotations.h"

#include "nn/svgraph/english.h"
#include "nn/timeline/textfile.h"

#include <json-glib/json-glib.h>

#define MAX_FILE_BYTES (1024 * 1024 * 1024)
#define TIME_SLACK (60 * SV_MILLISECOND) /* times are written to a tenth of a second */

static void clear_step(gpointer data) {
  SvTrueStep *step = data;
  g_free(step->verb);
  g_free(step->objects);
  g_free(step->places);
}

static void clear_moment(gpointer moment) {
  g_hash_table_unref(((SvTrueMoment *)moment)->keys);
}

static void free_truth(gpointer data) {
  SvTruth *truth = data;
  g_array_unref(truth->steps);
  g_array_unref(truth->moments);
  g_hash_table_unref(truth->keys);
  g_free(truth->task);
  g_free(truth);
}

static SvTruth *truth_of(GHashTable *truths, const char *video) {
  SvTruth *truth = g_hash_table_lookup(truths, video);
  if (!truth) {
    truth = g_new(SvTruth, 1);
    *truth = (SvTruth){g_array_new(FALSE, FALSE, sizeof(SvTrueStep)),
                       g_array_new(FALSE, FALSE, sizeof(SvTrueMoment)), sv_key_set_new()};
    g_array_set_clear_func(truth->steps, clear_step);
    g_array_set_clear_func(truth->moments, clear_moment);
    g_hash_table_insert(truths, g_strdup(video), truth);
  }
  return truth;
}

/* Empty if the row has no such text. */
static const char *text_of(JsonObject *row, const char *name) {
  JsonNode *node = json_object_get_member(row, name);
  return node && json_node_get_value_type(node) == G_TYPE_STRING ? json_node_get_string(node) : "";
}

static gboolean read_time(JsonNode *node, SvTime *time) {
  double seconds = node && JSON_NODE_HOLDS_VALUE(node) ? json_node_get_double(node) : -1;
  if (!(seconds >= 0 && seconds <= sv_time_to_seconds(SV_MAX_TIME)))
    return FALSE;
  *time = sv_time_from_seconds(seconds);
  return TRUE;
}

/* With as many parts as there are verbs, each verb has its own; otherwise each has them all. */
static char *part_for_verb(const char *list, guint verb, guint verb_count) {
  g_auto(GStrv) parts = g_strsplit(list, ";", -1);
  return g_strv_length(parts) == verb_count ? g_strdup(parts[verb]) : g_strjoinv(",", parts);
}

static gboolean read_step(JsonObject *row, SvTruth *truth) {
  SvTime time;
  if (!read_time(json_object_get_member(row, "time"), &time))
    return FALSE;
  g_auto(GStrv) verbs = g_strsplit(text_of(row, "verb"), ";", -1);
  for (guint i = 0, count = g_strv_length(verbs); i < count; i++) {
    SvTrueStep step = {time, g_strdup(g_strstrip(verbs[i])),
                       part_for_verb(text_of(row, "object"), i, count),
                       part_for_verb(text_of(row, "location"), i, count)};
    g_array_append_val(truth->steps, step);
  }
  sv_content_keys_add(truth->keys, text_of(row, "step"));
  return TRUE;
}

static JsonNode *element(JsonNode *array, guint index) {
  gboolean exists = array && JSON_NODE_HOLDS_ARRAY(array) &&
                    index < json_array_get_length(json_node_get_array(array));
  return exists ? json_array_get_element(json_node_get_array(array), index) : NULL;
}

static gboolean read_moment(JsonObject *row, SvTruth *truth) {
  JsonNode *window = element(json_object_get_member(row, "relevant_windows"), 0);
  SvTrueMoment moment;
  if (!read_time(element(window, 0), &moment.start) || !read_time(element(window, 1), &moment.end))
    return FALSE;
  moment.keys = sv_key_set_new();
  sv_content_keys_add(moment.keys, text_of(row, "query"));
  sv_content_keys_add(truth->keys, text_of(row, "query"));
  g_array_append_val(truth->moments, moment);
  return TRUE;
}

static gboolean read_json_line(char *line, GHashTable *truths,
                               gboolean (*read_row)(JsonObject *row, SvTruth *truth)) {
  g_autoptr(JsonNode) root = json_from_string(line, NULL);
  JsonObject *row = root && JSON_NODE_HOLDS_OBJECT(root) ? json_node_get_object(root) : NULL;
  return row && *text_of(row, "vid") && read_row(row, truth_of(truths, text_of(row, "vid")));
}

static gboolean read_step_line(char *line, GHashTable *truths) {
  return read_json_line(line, truths, read_step);
}

static gboolean read_moment_line(char *line, GHashTable *truths) {
  return read_json_line(line, truths, read_moment);
}

static gboolean read_task_line(char *line, GHashTable *truths) {
  const char *video = strsep(&line, "\t");
  if (!line)
    return FALSE;
  SvTruth *truth = truth_of(truths, video);
  g_free(truth->task);
  truth->task = g_strdup(line);
  return TRUE;
}

static const struct {
  const char *name, *contents;
  gboolean (*read_line)(char *line, GHashTable *truths);
} files[] = {
    {"steps.jsonl", "a JSON object with vid, time, verb and object", read_step_line},
    {"moments.jsonl", "a JSON object with vid, query and relevant_windows", read_moment_line},
    {"tasks.tsv", "a video's name, a tab and its task", read_task_line},
};

GHashTable *sv_annotations_read(const char *folder, GError **error) {
  g_autoptr(GHashTable) truths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_truth);
  for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
    g_autofree char *path = g_build_filename(folder, files[i].name, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
      continue;
    g_autofree char *text = sv_text_read(path, NULL, MAX_FILE_BYTES, error);
    if (!text)
      return NULL;
    int number = 1;
    for (char *rest = text, *line; (line = strsep(&rest, "\n")); number++) {
      if (*g_strstrip(line) && !files[i].read_line(line, truths)) {
        sv_fail(error, SV_ERROR_INPUT, "%s: line %d cannot be read; it must be %s", path, number,
                files[i].contents);
        return NULL;
      }
    }
  }
  return g_steal_pointer(&truths);
}

const SvRecord *sv_sentence_at(const SvTimeline *timeline, SvTime time) {
  SvRecords rest = sv_timeline_records_in(timeline, SV_TRACK_SPEECH, time, SV_MAX_TIME);
  int i = 0;
  while (i + 1 < rest.count && rest.items[i + 1]->start <= time + TIME_SLACK)
    i++;
  return rest.count ? rest.items[i] : NULL;
}

GStrv sv_list_keys(const char *list) {
  g_auto(GStrv) items = g_regex_split_simple(",| and ", list, 0, 0);
  g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
  for (char **item = items; *item; item++) {
    const char *space = strrchr(g_strstrip(*item), ' ');
    g_autofree char *key = sv_content_key(space ? space + 1 : *item);
    if (key)
      g_strv_builder_add(keys, key);
  }
  return g_strv_builder_end(keys);
}

char *sv_verb_key(const char *verb) {
  g_autofree char *first = g_strndup(verb, strcspn(verb, " ,"));
  return sv_content_key(first);
}
