/* How a video's frames must be turned to be upright. */
#pragma once

#include <gst/video/video.h>

typedef struct {
  gboolean swap, mirror_x, mirror_y; /* from upright to stored, in this order */
} GstSvgTurn;

/* FALSE if the tag event does not say. */
gboolean gst_svg_turn_from_event(GstEvent *event, GstSvgTurn *turn);

/* The frame's size when it is upright and its pixels are square. */
void gst_svg_shown_size(const GstVideoInfo *info, GstSvgTurn turn, int *width, int *height);
