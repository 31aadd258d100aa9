#include "gst-plugin/common/filter.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

typedef struct {
  GstPad *sink, *src;
  GCancellable *cancellable;
  char *location;
  FILE *output;
  GPtrArray *unsent; /* records that a flush has held up; under the stream lock */
} GstSvgFilterPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(GstSvgFilter, gst_svg_filter, GST_TYPE_ELEMENT)

void gst_svg_filter_class_install_location(gpointer filter_class) {
  gst_svg_install_string(filter_class, "location", "Location",
                         "A file to write the results to as JSON Lines, or - for standard output");
}

static gboolean fail_to_write(const GstSvgFilterPrivate *priv, GError **error) {
  g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
              "%s: cannot write results: %s; choose another location", priv->location,
              g_strerror(errno));
  return FALSE;
}

gboolean gst_svg_filter_write(gpointer filter, const char *json, GError **error) {
  GstSvgFilterPrivate *priv = gst_svg_filter_get_instance_private(filter);
  if (priv->output && (fprintf(priv->output, "%s\n", json) < 0 || fflush(priv->output) != 0))
    return fail_to_write(priv, error);
  return TRUE;
}

static gboolean open_location(GstSvgFilter *self, GError **error) {
  GstSvgFilterPrivate *priv = gst_svg_filter_get_instance_private(self);
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(self), "location"))
    priv->location = gst_svg_get_string(self, "location");
  if (!priv->location)
    return TRUE;
  if (g_str_equal(priv->location, "-")) {
    priv->output = stdout;
    return TRUE;
  }
  /* Appending lets two elements share a file. */
  int file = open(priv->location, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
  priv->output = file < 0 ? NULL : fdopen(file, "a");
  return priv->output || fail_to_write(priv, error);
}

static gboolean start(GstSvgFilter *self, GError **error) {
  GstSvgFilterPrivate *priv = gst_svg_filter_get_instance_private(self);
  priv->cancellable = g_cancellable_new();
  priv->unsent = sv_record_array_new();
  return GST_SVG_FILTER_GET_CLASS(self)->start(self, priv->cancellable, error) &&
         open_location(self, error);
}

static void stop(GstSvgFilter *self) {
  GstSvgFilterPrivate *priv = gst_svg_filter_get_instance_private(self);
  GST_SVG_FILTER_GET_CLASS(self)->stop(self);
  if (priv->output && priv->output != stdout)
    fclose(priv->output);
  priv->output = NULL;
  g_clear_pointer(&priv->location, g_free);
  g_clear_pointer(&priv->unsent, g_ptr_array_unref);
  g_clear_object(&priv->cancellable);
}

static GstFlowReturn fail(GstSvgFilter *self, const GError *error) {
  gst_svg_post_failure(self, GST_MESSAGE_ERROR, error);
  return g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED) ? GST_FLOW_FLUSHING
                                                                  : GST_FLOW_ERROR;
}

/* A record is made only once, so one that a flush refuses is kept for the next push. */
static GstFlowReturn push_unsent(GstSvgFilterPrivate *priv) {
  GstFlowReturn flow = GST_FLOW_OK;
  guint sent = 0;
  while (sent < priv->unsent->len && flow == GST_FLOW_OK) {
    flow = gst_pad_push(priv->src, gst_svg_buffer_new(priv->unsent->pdata[sent]));
    sent += flow == GST_FLOW_OK;
  }
  g_ptr_array_remove_range(priv->unsent, 0, sent);
  return flow;
}

static GstFlowReturn gst_svg_filter_chain(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  GstSvgFilter *self = GST_SVG_FILTER(parent);
  GstSvgFilterPrivate *priv = gst_svg_filter_get_instance_private(self);
  g_autoptr(GError) error = NULL;
  g_autoptr(SvRecord) record = gst_svg_buffer_get_record(buffer, &error);
  if (!record || !GST_SVG_FILTER_GET_CLASS(self)->take(self, record, priv->unsent, &error)) {
    gst_buffer_unref(buffer);
    return fail(self, error);
  }
  GstFlowReturn flow = gst_pad_push(priv->src, buffer);
  return flow == GST_FLOW_OK ? push_unsent(priv) : flow;
}

static gboolean set_caps(GstSvgFilter *self, GstEvent *event, GError **error) {
  GstSvgFilterPrivate *priv = gst_svg_filter_get_instance_private(self);
  GstSvgFilterClass *klass = GST_SVG_FILTER_GET_CLASS(self);
  GstCaps *given = NULL;
  gst_event_parse_caps(event, &given);
  g_autoptr(GstCaps) caps = gst_caps_copy(given);
  gst_event_unref(event);
  return (!klass->configure || klass->configure(self, gst_caps_get_structure(caps, 0), error)) &&
         gst_pad_set_caps(priv->src, caps);
}

static gboolean gst_svg_filter_sink_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  GstSvgFilter *self = GST_SVG_FILTER(parent);
  GstSvgFilterPrivate *priv = gst_svg_filter_get_instance_private(self);
  g_autoptr(GError) error = NULL;
  if (GST_EVENT_TYPE(event) == GST_EVENT_EOS &&
      GST_SVG_FILTER_GET_CLASS(self)->finish(self, priv->unsent, &error))
    push_unsent(priv);
  if (error)
    fail(self, error);
  if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS)
    return gst_pad_event_default(pad, parent, event);

  g_clear_error(&error);
  gboolean accepted = set_caps(self, event, &error);
  if (error)
    fail(self, error);
  return accepted;
}

static GstStateChangeReturn gst_svg_filter_change_state(GstElement *element,
                                                        GstStateChange transition) {
  GstSvgFilter *self = GST_SVG_FILTER(element);
  GstSvgFilterPrivate *priv = gst_svg_filter_get_instance_private(self);
  g_autoptr(GError) error = NULL;
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && !start(self, &error)) {
    fail(self, error);
    stop(self);
    return GST_STATE_CHANGE_FAILURE;
  }
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    g_cancellable_cancel(priv->cancellable);
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS(gst_svg_filter_parent_class)->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    stop(self);
  return result;
}

static void gst_svg_filter_constructed(GObject *object) {
  GstSvgFilterPrivate *priv = gst_svg_filter_get_instance_private(GST_SVG_FILTER(object));
  G_OBJECT_CLASS(gst_svg_filter_parent_class)->constructed(object);
  priv->sink = gst_svg_add_always_pad(object, "sink");
  priv->src = gst_svg_add_always_pad(object, "src");
  gst_pad_set_chain_function(priv->sink, gst_svg_filter_chain);
  gst_pad_set_event_function(priv->sink, gst_svg_filter_sink_event);
}

static void gst_svg_filter_class_init(GstSvgFilterClass *klass) {
  G_OBJECT_CLASS(klass)->constructed = gst_svg_filter_constructed;
  GST_ELEMENT_CLASS(klass)->change_state = gst_svg_filter_change_state;
}

static void gst_svg_filter_init(GstSvgFilter *self) {
}
