#include "gst-plugin/tap/analysis.h"

#define END_PATIENCE (20 * G_TIME_SPAN_SECOND)
#define POLL_INTERVAL (50 * G_TIME_SPAN_MILLISECOND)

struct _GstSvgAnalysis {
  GObject parent;
  GstElement *pipeline, *sink;
  GMutex state_lock; /* held while joining and leaving */

  GMutex lock; /* guards all below */
  GCond changed;
  GPtrArray *taps;
  gboolean ended, failed;
};

G_DEFINE_FINAL_TYPE(GstSvgAnalysis, gst_svg_analysis, G_TYPE_OBJECT)

static GstMessage *as_warning(GstMessage *message) {
  g_autoptr(GError) error = NULL;
  gst_message_parse_error(message, &error, NULL);
  return gst_message_new_warning(GST_MESSAGE_SRC(message), error, NULL);
}

static GstBusSyncReply forward(GstBus *bus, GstMessage *given, gpointer data) {
  GstSvgAnalysis *self = data;
  g_autoptr(GstMessage) message = given;
  GstMessageType type = GST_MESSAGE_TYPE(message);
  g_mutex_lock(&self->lock);
  self->ended |= type == GST_MESSAGE_EOS;
  self->ended &= type != GST_MESSAGE_RESET_TIME; /* which follows a flush */
  self->failed |= type == GST_MESSAGE_ERROR;
  g_cond_broadcast(&self->changed);
  g_autoptr(GstElement) tap = self->taps->len > 0 ? gst_object_ref(self->taps->pdata[0]) : NULL;
  g_mutex_unlock(&self->lock);

  if (tap && type == GST_MESSAGE_ERROR)
    gst_element_post_message(tap, as_warning(message));
  else if (tap && !GST_MESSAGE_TYPE_IS_EXTENDED(message) &&
           type & (GST_MESSAGE_ELEMENT | GST_MESSAGE_TOC | GST_MESSAGE_WARNING | GST_MESSAGE_QOS))
    gst_element_post_message(tap, g_steal_pointer(&message));
  return GST_BUS_DROP;
}

static void copy_properties(gpointer tap, gpointer sink) {
  guint count = 0;
  g_autofree GParamSpec **specs = g_object_class_list_properties(G_OBJECT_GET_CLASS(tap), &count);
  for (guint i = 0; i < count; i++)
    gst_svg_copy_property(tap, specs[i], sink, specs[i]->name);
}

void gst_svg_analysis_join(GstSvgAnalysis *self, GstElement *tap, const GPtrArray *fellows) {
  g_autoptr(GMutexLocker) state = g_mutex_locker_new(&self->state_lock);
  g_mutex_lock(&self->lock);
  g_ptr_array_add(self->taps, tap);
  gboolean first = self->taps->len == 1;
  if (first)
    self->ended = self->failed = FALSE;
  g_mutex_unlock(&self->lock);
  if (!first)
    return;
  for (guint i = 0; i < fellows->len; i++)
    copy_properties(fellows->pdata[i], self->sink);
  g_object_set(self->sink, "live", TRUE, NULL);
  gst_svg_channel_extend(tap, self->pipeline);
  gst_element_set_state(self->pipeline, GST_STATE_PLAYING);
}

void gst_svg_analysis_leave(GstSvgAnalysis *self, GstElement *tap) {
  g_autoptr(GMutexLocker) state = g_mutex_locker_new(&self->state_lock);
  g_mutex_lock(&self->lock);
  g_ptr_array_remove(self->taps, tap);
  gboolean last = self->taps->len == 0;
  g_mutex_unlock(&self->lock);
  if (last)
    gst_element_set_state(self->pipeline, GST_STATE_NULL);
}

GstElement *gst_svg_analysis_sink(GstSvgAnalysis *self) {
  return self->sink;
}

static gboolean has_ended(GstElement *sink, GstPad *pad, gpointer unused) {
  g_autoptr(GstEvent) end = gst_pad_get_sticky_event(pad, GST_EVENT_EOS, 0);
  return end != NULL;
}

void gst_svg_analysis_await_end(GstSvgAnalysis *self, GCancellable *cancellable) {
  if (!gst_element_foreach_sink_pad(self->sink, has_ended, NULL))
    return;
  gint64 deadline = g_get_monotonic_time() + END_PATIENCE;
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  while (!self->ended && !self->failed && !g_cancellable_is_cancelled(cancellable) &&
         g_get_monotonic_time() < deadline)
    g_cond_wait_until(&self->changed, &self->lock, g_get_monotonic_time() + POLL_INTERVAL);
}

static void gst_svg_analysis_finalize(GObject *object) {
  GstSvgAnalysis *self = GST_SVG_ANALYSIS(object);
  g_autoptr(GstBus) bus = gst_element_get_bus(self->pipeline);
  gst_bus_set_sync_handler(bus, NULL, NULL, NULL);
  gst_object_unref(self->pipeline);
  g_ptr_array_unref(self->taps);
  g_mutex_clear(&self->state_lock);
  g_mutex_clear(&self->lock);
  g_cond_clear(&self->changed);
  G_OBJECT_CLASS(gst_svg_analysis_parent_class)->finalize(object);
}

static void gst_svg_analysis_class_init(GstSvgAnalysisClass *klass) {
  G_OBJECT_CLASS(klass)->finalize = gst_svg_analysis_finalize;
}

static void gst_svg_analysis_init(GstSvgAnalysis *self) {
  g_mutex_init(&self->state_lock);
  g_mutex_init(&self->lock);
  g_cond_init(&self->changed);
  self->taps = g_ptr_array_new();
  self->pipeline = gst_object_ref_sink(gst_pipeline_new("analysis"));
  /* Half of the cores are left to the player. */
  self->sink =
      g_object_new(gst_svg_sink_get_type(), "threads", MAX(g_get_num_processors() / 2, 1), NULL);
  gst_bin_add(GST_BIN(self->pipeline), self->sink);
  g_autoptr(GstBus) bus = gst_element_get_bus(self->pipeline);
  gst_bus_set_sync_handler(bus, forward, self, NULL);
}
