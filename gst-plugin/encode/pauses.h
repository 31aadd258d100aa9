/* Finds a quiet place in audio every few minutes. Zero is the state to start from. */
#pragma once

#include <glib.h>

typedef struct {
  double energy, latest_power;
  guint64 count;
} GstSvgPauses;

/* Takes a fraction of a second. TRUE if a pause is due, and this piece and the last are one. */
gboolean gst_svg_pauses_add(GstSvgPauses *self, const float *samples, gsize count);
