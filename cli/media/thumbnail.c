#include "cli/media/thumbnail.h"

#include "cli/media/bridge.h"

#include <gst/video/video.h>

#define THUMBNAIL_SIDE 144
#define CONVERSION_TIMEOUT (30 * GST_SECOND)

/* A key frame costs one frame's decoding, and any other frame up to hundreds. */
static GstSample *find_frame(SvPlayer *player, SvTime start, SvTime end, GError **error) {
  SvTime middle = start + (end - start) / 2;
  if (!sv_player_seek(player, middle, -1, GST_SEEK_FLAG_KEY_UNIT | GST_SEEK_FLAG_SNAP_BEFORE,
                      error))
    return NULL;
  g_autoptr(GstSample) key = gst_app_sink_try_pull_preroll(player->video, 0);
  SvTime time = key ? sv_sample_time(key) - player->origin : -1;
  if (time >= start && time < end)
    return g_steal_pointer(&key);
  if (!sv_player_seek(player, middle, -1, GST_SEEK_FLAG_ACCURATE, error))
    return NULL;
  GstSample *exact = gst_app_sink_try_pull_preroll(player->video, 0);
  /* Past the end of the pictures, the last key frame stands in. */
  if (!exact && !key)
    sv_fail(error, SV_ERROR_INPUT, "%s has no picture at that time", player->input);
  return exact ? exact : g_steal_pointer(&key);
}

GBytes *sv_thumbnail(SvPlayer *player, SvTime start, SvTime end, GError **error) {
  g_autoptr(GstSample) frame = find_frame(player, start, end, error);
  if (!frame)
    return NULL;
  int width, height;
  sv_player_fit(player, THUMBNAIL_SIDE, &width, &height);
  g_autoptr(GstCaps) caps =
      gst_caps_new_simple("image/jpeg", "width", G_TYPE_INT, width, "height", G_TYPE_INT, height,
                          "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
  g_autoptr(GstSample) jpeg = gst_video_convert_sample(frame, caps, CONVERSION_TIMEOUT, error);
  if (!jpeg) {
    g_prefix_error(error, "%s: ", player->input);
    return NULL;
  }
  void *data;
  gsize size;
  gst_buffer_extract_dup(gst_sample_get_buffer(jpeg), 0, G_MAXSSIZE, &data, &size);
  return g_bytes_new_take(data, size);
}
