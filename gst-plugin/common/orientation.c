#include "gst-plugin/common/orientation.h"

#include <math.h>

gboolean gst_svg_turn_from_event(GstEvent *event, GstSvgTurn *turn) {
  static const GstSvgTurn turns[] = {
      [GST_VIDEO_ORIENTATION_90R] = {TRUE, FALSE, TRUE},
      [GST_VIDEO_ORIENTATION_180] = {FALSE, TRUE, TRUE},
      [GST_VIDEO_ORIENTATION_90L] = {TRUE, TRUE, FALSE},
      [GST_VIDEO_ORIENTATION_HORIZ] = {FALSE, TRUE, FALSE},
      [GST_VIDEO_ORIENTATION_VERT] = {FALSE, FALSE, TRUE},
      [GST_VIDEO_ORIENTATION_UL_LR] = {TRUE, FALSE, FALSE},
      [GST_VIDEO_ORIENTATION_UR_LL] = {TRUE, TRUE, TRUE},
  };
  GstTagList *tags = NULL;
  gst_event_parse_tag(event, &tags);
  GstVideoOrientationMethod method;
  if (!gst_video_orientation_from_tag(tags, &method) || method >= G_N_ELEMENTS(turns))
    return FALSE;
  *turn = turns[method];
  return TRUE;
}

void gst_svg_shown_size(const GstVideoInfo *info, GstSvgTurn turn, int *width, int *height) {
  double stretch = CLAMP((double)info->par_n / MAX(info->par_d, 1), 1.0 / 16, 16);
  int stretched = MAX(lround(info->width * stretch), 1);
  *width = turn.swap ? info->height : stretched;
  *height = turn.swap ? stretched : info->height;
}
