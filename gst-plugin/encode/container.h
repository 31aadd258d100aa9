/* What a file's container says and its demuxer does not pass on. */
#pragma once

#include <glib.h>

typedef enum {
  GST_SVG_FILE_UNKNOWN, /* not MP4, Matroska or RIFF, or written without sizes */
  GST_SVG_FILE_WHOLE,
  GST_SVG_FILE_CUT,
} GstSvgFileState;

/* Goes by the sizes that are declared. Demuxers end a cut file as they do a whole one, and a whole
 * file's stated duration is often seconds off. The path may be NULL, as below. */
GstSvgFileState gst_svg_container_check(const char *path);

/* Whether a Matroska file's first subtitle track is flagged as forced. */
gboolean gst_svg_container_has_forced_subtitles(const char *path);
