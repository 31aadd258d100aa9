#include "gst-plugin/encode/inbox.h"

#include "nn/encoders/speech/speech.h"

#define AUDIO_SECOND (SV_SAMPLE_RATE * sizeof(float))

static gsize load_of(const GstSvgItem *item) {
  if (item->type != GST_SVG_ITEM_DATA)
    return 0;
  return item->kind == GST_SVG_VIDEO ? 1 : sizeof *item + item->size;
}

void gst_svg_inbox_push(GstSvgInbox *self, GstSvgItem *item) {
  self->load[item->kind] += load_of(item);
  g_queue_push_tail(&self->items, item);
}

static GstSvgItem *take_out(GstSvgInbox *self, GList *node) {
  if (!node)
    return NULL;
  GstSvgItem *item = node->data;
  self->load[item->kind] -= load_of(item);
  item->behind = self->load[GST_SVG_AUDIO] >= AUDIO_SECOND;
  g_queue_delete_link(&self->items, node);
  return item;
}

GstSvgItem *gst_svg_inbox_pop(GstSvgInbox *self, gboolean live) {
  for (GList *node = self->items.head; live && node; node = node->next)
    if (((GstSvgItem *)node->data)->kind != GST_SVG_VIDEO)
      return take_out(self, node);
  return take_out(self, self->items.head);
}

gboolean gst_svg_inbox_is_full(const GstSvgInbox *self, GstSvgKind kind, gboolean live) {
  /* For a file, enough that decoding goes on while the worker is busy with a batch of speech. */
  static const gsize limits[] = {24, 60 * AUDIO_SECOND, 1 << 20};
  const gsize live_frames = 4;
  return self->load[kind] >= (live && kind == GST_SVG_VIDEO ? live_frames : limits[kind]);
}

GstSvgItem *gst_svg_inbox_pop_data(GstSvgInbox *self, GstSvgKind kind) {
  for (GList *node = self->items.head; node; node = node->next) {
    const GstSvgItem *item = node->data;
    if (item->kind == kind && item->type == GST_SVG_ITEM_DATA)
      return take_out(self, node);
  }
  return NULL;
}

const GstSvgItem *gst_svg_inbox_first_start(const GstSvgInbox *self) {
  const GstSvgItem *first = NULL;
  for (GList *node = self->items.head; node; node = node->next) {
    const GstSvgItem *item = node->data;
    if (item->type == GST_SVG_ITEM_START && (!first || item->kind < first->kind))
      first = item;
  }
  return first;
}

void gst_svg_inbox_clear(GstSvgInbox *self) {
  g_queue_clear_full(&self->items, (GDestroyNotify)gst_svg_item_free);
  *self = (GstSvgInbox){0};
}
