/* svgtap passes one raw stream on untouched, and shows it to an analysis that the taps of a channel
 * share. It fits playbin's filter slots, never makes the stream wait for the analysis, and has the
 * properties, messages and "find" signal of svgsink.
 *
 *   gst-launch-1.0 -q playbin3 uri=file:///a.mp4 audio-filter="svgtap location=-" \
 *       video-filter="svgtap ! svgoverlay"
 */
#include "gst-plugin/common/upstream.h"
#include "gst-plugin/tap/analysis.h"

struct _GstSvgTap {
  GstElement parent;
  GstPad *sink, *src;
  GstPad *side; /* belongs to no element; linked to the analysis once the stream's kind is known */
  GCancellable *flushing;
  GstSvgAnalysis *analysis; /* while started; written under the object lock */
  gboolean readable;        /* the analysis takes the current caps; under the stream lock */
};

G_DEFINE_FINAL_TYPE(GstSvgTap, gst_svg_tap, GST_TYPE_ELEMENT)

static GstSvgAnalysis *ref_analysis(GstSvgTap *self) {
  GST_OBJECT_LOCK(self);
  GstSvgAnalysis *analysis = self->analysis ? g_object_ref(self->analysis) : NULL;
  GST_OBJECT_UNLOCK(self);
  return analysis;
}

/* The side pad lets the analysis look upstream, for the file's name and duration, but not steer. */

static GstIterator *iterate_side_links(GstPad *side, GstObject *parent) {
  g_auto(GValue) sink = G_VALUE_INIT;
  g_value_set_object(g_value_init(&sink, GST_TYPE_PAD),
                     GST_SVG_TAP(gst_pad_get_element_private(side))->sink);
  return gst_iterator_new_single(GST_TYPE_PAD, &sink);
}

static gboolean answer_side_query(GstPad *side, GstObject *parent, GstQuery *query) {
  GstSvgTap *self = gst_pad_get_element_private(side);
  return GST_QUERY_TYPE(query) == GST_QUERY_DURATION ? gst_pad_peer_query(self->sink, query)
         : GST_QUERY_TYPE(query) == GST_QUERY_CAPS   ? gst_pad_query_default(side, parent, query)
                                                     : FALSE;
}

static gboolean refuse_side_event(GstPad *side, GstObject *parent, GstEvent *event) {
  gst_event_unref(event);
  return FALSE;
}

static void link_side(GstSvgTap *self, GstEvent *event) {
  GstCaps *caps = NULL;
  gst_event_parse_caps(event, &caps);
  GstElement *sink = gst_svg_analysis_sink(self->analysis);
  self->readable = FALSE;
  for (GList *node = gst_element_get_pad_template_list(sink); node; node = node->next) {
    if (!gst_caps_can_intersect(caps, GST_PAD_TEMPLATE_CAPS(node->data)))
      continue;
    self->readable = TRUE;
    if (!gst_pad_is_linked(self->side)) {
      g_autoptr(GstPad) pad = gst_element_request_pad(sink, node->data, NULL, NULL);
      gst_pad_link_full(self->side, pad, GST_PAD_LINK_CHECK_NOTHING);
    }
  }
}

static gboolean gst_svg_tap_sink_event(GstPad *pad, GstObject *parent, GstEvent *event) {
  GstSvgTap *self = GST_SVG_TAP(parent);
  GstEventType type = GST_EVENT_TYPE(event);
  if (type == GST_EVENT_CAPS)
    link_side(self, event);
  if (type == GST_EVENT_FLUSH_START)
    g_cancellable_cancel(self->flushing);
  if (type == GST_EVENT_FLUSH_STOP)
    g_cancellable_reset(self->flushing);
  /* Sticky events wait on the side pad until it is linked. */
  if (type != GST_EVENT_CAPS || self->readable)
    gst_pad_push_event(self->side, gst_event_ref(event));
  /* A player stops at the end of the stream, so the last results must come before it. */
  if (type == GST_EVENT_EOS)
    gst_svg_analysis_await_end(self->analysis, self->flushing);
  return gst_pad_event_default(pad, parent, event);
}

static GstFlowReturn gst_svg_tap_chain(GstPad *pad, GstObject *parent, GstBuffer *buffer) {
  GstSvgTap *self = GST_SVG_TAP(parent);
  if (self->readable)
    gst_pad_push(self->side, gst_buffer_ref(buffer));
  return gst_pad_push(self->src, buffer);
}

static void add_if_tap(const GValue *item, gpointer taps) {
  if (GST_IS_SVG_TAP(g_value_get_object(item)))
    g_ptr_array_add(taps, g_value_dup_object(item));
}

static void add_taps_in(const GValue *item, GPtrArray *taps) {
  add_if_tap(item, taps);
  if (!GST_IS_BIN(g_value_get_object(item)))
    return;
  GstIterator *elements = gst_bin_iterate_recurse(g_value_get_object(item));
  gst_iterator_foreach(elements, add_if_tap, taps);
  gst_iterator_free(elements);
}

/* The taps that will share this one's channel. A player adds its filters one at a time, so those in
 * its slots count too. */
static GPtrArray *find_fellows(GstSvgTap *self) {
  static const char *const slots[] = {"video-filter", "audio-filter"};
  g_autoptr(GPtrArray) taps = g_ptr_array_new_with_free_func(gst_object_unref);
  g_auto(GValue) top = G_VALUE_INIT;
  g_value_take_object(g_value_init(&top, GST_TYPE_OBJECT), gst_svg_top_of(self));
  add_taps_in(&top, taps);
  for (gsize i = 0; i < G_N_ELEMENTS(slots); i++) {
    g_auto(GValue) filter = G_VALUE_INIT;
    if (!g_object_class_find_property(G_OBJECT_GET_CLASS(g_value_get_object(&top)), slots[i]))
      continue;
    g_object_get_property(g_value_get_object(&top), slots[i], &filter);
    add_taps_in(&filter, taps);
  }
  g_autofree char *channel = gst_svg_get_string(self, "channel");
  for (guint i = taps->len; i-- > 0;) {
    g_autofree char *other = gst_svg_get_string(taps->pdata[i], "channel");
    if (g_strcmp0(channel, other) != 0)
      g_ptr_array_remove_index(taps, i);
  }
  return g_steal_pointer(&taps);
}

static void start(GstSvgTap *self) {
  GstSvgAnalysis *analysis = gst_svg_channel_get(self, GST_TYPE_SVG_ANALYSIS);
  GST_OBJECT_LOCK(self);
  self->analysis = analysis;
  GST_OBJECT_UNLOCK(self);
  g_autoptr(GPtrArray) fellows = find_fellows(self);
  g_cancellable_reset(self->flushing);
  gst_pad_set_active(self->side, TRUE);
  gst_svg_analysis_join(analysis, GST_ELEMENT(self), fellows);
}

static void stop(GstSvgTap *self) {
  GST_OBJECT_LOCK(self);
  g_autoptr(GstSvgAnalysis) analysis = g_steal_pointer(&self->analysis);
  GST_OBJECT_UNLOCK(self);
  gst_svg_analysis_leave(analysis, GST_ELEMENT(self));
  gst_pad_set_active(self->side, FALSE);
  g_autoptr(GstPad) pad = gst_pad_get_peer(self->side);
  if (pad)
    gst_element_release_request_pad(gst_svg_analysis_sink(analysis), pad);
  self->readable = FALSE;
}

static GstStateChangeReturn gst_svg_tap_change_state(GstElement *element,
                                                     GstStateChange transition) {
  GstSvgTap *self = GST_SVG_TAP(element);
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    start(self);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    g_cancellable_cancel(self->flushing);
  GstStateChangeReturn result =
      GST_ELEMENT_CLASS(gst_svg_tap_parent_class)->change_state(element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
    stop(self);
  return result;
}

static void gst_svg_tap_notify(GObject *object, GParamSpec *spec) {
  g_autoptr(GstSvgAnalysis) analysis = ref_analysis(GST_SVG_TAP(object));
  if (analysis && spec->flags & GST_PARAM_MUTABLE_PLAYING)
    gst_svg_copy_property(object, spec, gst_svg_analysis_sink(analysis), spec->name);
}

static char *gst_svg_tap_find(GstSvgTap *self, const char *query) {
  g_autoptr(GstSvgAnalysis) analysis = ref_analysis(self);
  char *json = NULL;
  if (analysis)
    g_signal_emit_by_name(gst_svg_analysis_sink(analysis), "find", query, &json);
  return json;
}

static void gst_svg_tap_finalize(GObject *object) {
  GstSvgTap *self = GST_SVG_TAP(object);
  gst_object_unref(self->side);
  g_object_unref(self->flushing);
  G_OBJECT_CLASS(gst_svg_tap_parent_class)->finalize(object);
}

static void gst_svg_tap_class_init(GstSvgTapClass *klass) {
  /* Frames in a GPU's memory pass unread, rather than being downloaded at the player's cost. */
  const char *caps = "video/x-raw(ANY); audio/x-raw; text/x-raw";
  G_OBJECT_CLASS(klass)->notify = gst_svg_tap_notify;
  G_OBJECT_CLASS(klass)->finalize = gst_svg_tap_finalize;
  GST_ELEMENT_CLASS(klass)->change_state = gst_svg_tap_change_state;

  gst_svg_sink_install_properties(klass);
  gst_svg_add_find_signal(klass, G_CALLBACK(gst_svg_tap_find));
  gst_svg_add_pad_template(klass, "sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps);
  gst_svg_add_pad_template(klass, "src", GST_PAD_SRC, GST_PAD_ALWAYS, caps);
  gst_element_class_set_static_metadata(
      GST_ELEMENT_CLASS(klass), "SVGraph tap", "Filter/Analyzer/Video/Audio",
      "Passes a stream on untouched, and gives the results of svgsink for what has been played. "
      "Put one in each of playbin's audio-filter and video-filter",
      GST_SVG_AUTHOR);
}

static void gst_svg_tap_init(GstSvgTap *self) {
  self->flushing = g_cancellable_new();
  self->sink = gst_svg_add_always_pad(self, "sink");
  self->src = gst_svg_add_always_pad(self, "src");
  gst_pad_set_chain_function(self->sink, gst_svg_tap_chain);
  gst_pad_set_event_function(self->sink, gst_svg_tap_sink_event);
  GST_PAD_SET_PROXY_CAPS(self->sink);
  GST_PAD_SET_PROXY_CAPS(self->src);
  GST_PAD_SET_PROXY_ALLOCATION(self->sink);

  self->side = gst_object_ref_sink(gst_pad_new("side", GST_PAD_SRC));
  gst_pad_set_element_private(self->side, self);
  gst_pad_set_iterate_internal_links_function(self->side, iterate_side_links);
  gst_pad_set_query_function(self->side, answer_side_query);
  gst_pad_set_event_function(self->side, refuse_side_event);
}
