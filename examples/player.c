/* A player that jumps to the moment that you type. A second pipeline reads the file as fast as it
 * can, so parts that have not been played yet are found too. Ctrl-D quits.
 *
 *   player espresso.mp4
 */
#include <gst/gst.h>
#include <json-glib/json-glib.h>
#include <stdio.h>

/* The start of the best moment in what has been indexed so far, or -1. */
static gint64 find(GstElement *indexer, const char *query) {
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(indexer), "sink");
  g_autofree char *json = NULL;
  g_signal_emit_by_name(sink, "find", query, &json);
  g_autoptr(JsonNode) answer = json ? json_from_string(json, NULL) : NULL;
  JsonArray *moments =
      answer ? json_object_get_array_member(json_node_get_object(answer), "moments") : NULL;
  if (!moments || json_array_get_length(moments) == 0)
    return -1;
  return json_object_get_double_member(json_array_get_object_element(moments, 0), "start") *
         GST_SECOND;
}

/* TRUE once the pipeline has ended or failed. */
static gboolean wait_for_end(GstElement *pipeline, GstClockTime timeout) {
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  g_autoptr(GstMessage) message =
      gst_bus_timed_pop_filtered(bus, timeout, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  if (message && GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    g_autoptr(GError) error = NULL;
    gst_message_parse_error(message, &error, NULL);
    g_printerr("%s\n", error->message);
  }
  return message != NULL;
}

static void jump_to_queries(GstElement *player, GstElement *indexer) {
  gboolean indexed = FALSE;
  char query[256];
  while (fgets(query, sizeof query, stdin)) {
    gint64 start = find(indexer, g_strstrip(query));
    while (start < 0 && !indexed) {
      indexed = wait_for_end(indexer, GST_SECOND);
      start = find(indexer, query);
    }
    if (start >= 0 &&
        gst_element_seek_simple(player, GST_FORMAT_TIME,
                                GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE, start)) {
      gst_element_get_state(player, NULL, NULL, 10 * GST_SECOND);
      gst_element_query_position(player, GST_FORMAT_TIME, &start);
      g_print("playing from %d s\n", (int)(start / GST_SECOND));
    } else {
      g_print("not found\n");
    }
  }
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  if (argc != 2) {
    g_printerr("usage: %s VIDEO\n", argv[0]);
    return 2;
  }
  /* The channel's name lets the player's overlay draw what the other pipeline finds. */
  g_autoptr(GError) error = NULL;
  g_autofree char *uri = gst_filename_to_uri(argv[1], NULL);
  g_autofree char *line =
      g_strdup_printf("uridecodebin3 uri=\"%s\" : svgsink name=sink channel=player", uri);
  g_autoptr(GstElement) indexer =
      gst_parse_launch_full(line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (!indexer) {
    g_printerr("%s\n", error->message);
    return 2;
  }
  g_autoptr(GstElement) player =
      gst_parse_launch("playbin3 video-filter=\"svgoverlay channel=player\"", NULL);
  g_object_set(player, "uri", uri, NULL);

  gst_element_set_state(indexer, GST_STATE_PLAYING);
  gst_element_set_state(player, GST_STATE_PLAYING);
  gboolean plays =
      gst_element_get_state(player, NULL, NULL, GST_CLOCK_TIME_NONE) != GST_STATE_CHANGE_FAILURE;
  if (plays)
    jump_to_queries(player, indexer);
  else
    wait_for_end(player, 0);
  gst_element_set_state(player, GST_STATE_NULL);
  gst_element_set_state(indexer, GST_STATE_NULL);
  return plays ? 0 : 2;
}
