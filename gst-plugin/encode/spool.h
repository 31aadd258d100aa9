/* Keeps audio items in a nameless temporary file, while it is unknown whether they will be needed.
 */
#pragma once

#include "gst-plugin/encode/item.h"

typedef struct GstSvgSpool GstSvgSpool;

GstSvgSpool *gst_svg_spool_new(GError **error);
void gst_svg_spool_free(GstSvgSpool *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstSvgSpool, gst_svg_spool_free)

/* Any item but a START. */
gboolean gst_svg_spool_add(GstSvgSpool *self, const GstSvgItem *item, GError **error);

/* Calls `take` with each item, in order. */
gboolean gst_svg_spool_replay(GstSvgSpool *self,
                              gboolean (*take)(void *data, const GstSvgItem *item, GError **error),
                              void *data, GError **error);
