/* The pipeline that a channel's taps feed: one svgsink, which never holds them up. Its messages are
 * posted by a tap, with errors as warnings, since playback can go on without it. */
#pragma once

#include "gst-plugin/elements.h"

#define GST_TYPE_SVG_ANALYSIS (gst_svg_analysis_get_type())
G_DECLARE_FINAL_TYPE(GstSvgAnalysis, gst_svg_analysis, GST, SVG_ANALYSIS, GObject)

/* The first tap to join starts the analysis, with the properties of every tap in `fellows`. */
void gst_svg_analysis_join(GstSvgAnalysis *self, GstElement *tap, const GPtrArray *fellows);
/* The last to leave stops it. */
void gst_svg_analysis_leave(GstSvgAnalysis *self, GstElement *tap);

/* Valid as long as the analysis. */
GstElement *gst_svg_analysis_sink(GstSvgAnalysis *self);

/* If every stream has ended, waits a while for the last results, or until `cancellable` fires. */
void gst_svg_analysis_await_end(GstSvgAnalysis *self, GCancellable *cancellable);
