/* Prints a video's steps, and where a query fits, from the messages on the bus.
 *
 *   read-bus espresso.mp4 "grind the beans"
 */
#include <gst/gst.h>

static void print_result(const GstStructure *result) {
  guint64 start = 0;
  int moments = 0;
  gst_structure_get_uint64(result, "stream-time", &start);
  if (gst_structure_has_name(result, "svgraph-step"))
    g_print("%" G_GUINT64_FORMAT " s: %s\n", start / GST_SECOND,
            gst_structure_get_string(result, "text"));
  if (gst_structure_has_name(result, "svgraph-moments") &&
      gst_structure_get_int(result, "moments", &moments) && moments > 0)
    g_print("found at %" G_GUINT64_FORMAT " s\n", start / GST_SECOND);
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  if (argc != 3) {
    g_printerr("usage: %s VIDEO QUERY\n", argv[0]);
    return 2;
  }
  g_autoptr(GError) error = NULL;
  g_autoptr(GstElement) pipeline = gst_parse_launch_full(
      "uridecodebin3 name=file : svgsink name=sink", NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (!pipeline) {
    g_printerr("%s\n", error->message);
    return 2;
  }
  g_autofree char *uri = gst_filename_to_uri(argv[1], NULL);
  gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "file::uri", uri, "sink::query", argv[2], NULL);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);

  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  for (gboolean ended = FALSE; !ended;) {
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_ELEMENT | GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    ended = GST_MESSAGE_TYPE(message) != GST_MESSAGE_ELEMENT;
    if (!ended)
      print_result(gst_message_get_structure(message));
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
      gst_message_parse_error(message, &error, NULL);
  }
  gst_element_set_state(pipeline, GST_STATE_NULL);
  if (error)
    g_printerr("%s\n", error->message);
  return error ? 2 : 0;
}
