/* A channel's results, which svggraph and dorilocalize put up and svgoverlay reads. Any thread may
 * call these functions. */
#pragma once

#include "gst-plugin/common/channel.h"
#include "nn/results/graph.h"
#include "nn/results/moments.h"
#include "nn/timeline/record.h"

#define GST_TYPE_SVG_BOARD (gst_svg_board_get_type())
G_DECLARE_FINAL_TYPE(GstSvgBoard, gst_svg_board, GST, SVG_BOARD, GObject)

void gst_svg_board_clear(GstSvgBoard *self);
void gst_svg_board_set_max_nodes(GstSvgBoard *self, int max_nodes);
void gst_svg_board_add_step(GstSvgBoard *self, const SvStep *step);
void gst_svg_board_add_boxes(GstSvgBoard *self, const SvRecord *objects);
void gst_svg_board_add_answer(GstSvgBoard *self, const SvAnswer *answer, gboolean live);
void gst_svg_board_forget_before(GstSvgBoard *self, SvTime time);
void gst_svg_board_clear_answers(GstSvgBoard *self);

/* What there is to show at a time. */
typedef struct {
  GArray *steps;        /* SvStep: the latest that have begun, in order */
  int max_nodes;        /* to draw of them */
  gboolean step_is_now; /* the last of them is still going on */
  GArray *boxes;        /* SvBox, with interned labels; or NULL */
  char *query;          /* whose moment this is, or NULL */
} GstSvgScene;

GstSvgScene gst_svg_board_scene(GstSvgBoard *self, SvTime time);
gboolean gst_svg_scene_equal(const GstSvgScene *a, const GstSvgScene *b);
void gst_svg_scene_clear(GstSvgScene *scene);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstSvgScene, gst_svg_scene_clear)
