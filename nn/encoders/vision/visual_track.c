#include "nn/encoders/vision/visual_track.h"

#include "nn/encoders/catalogue.h"
#include "nn/encoders/clip/clip.h"
#include "nn/encoders/vision/change.h"
#include "nn/encoders/vision/detector.h"
#include "nn/encoders/vision/picture.h"

#include <math.h>

/* Raise this whenever the records would change for the same frames and models. */
#define REVISION 1

typedef struct {
  SvImage image;
  double sharpness;
} Frame;

struct SvVisualTrack {
  SvTracks tracks;
  SvTime slice_duration;
  gboolean exhaustive;
  const SvPictureEncoder *encoder; /* also decides when to detect */
  const SvDetector *detector;
  const SvClip *matcher;

  /* The slice that is being sampled. */
  gboolean open;
  SvTime slice_start;
  Frame sharpest, latest;

  /* What was last encoded, which later slices repeat while nothing changes. */
  gint64 period;
  SvThumbnail thumbnail;
  SvRecord *picture, *objects;
  float *detected_patches;
  int detected_patch_count;
};

void sv_visual_frame_size(int shown_width, int shown_height, int *width, int *height) {
  sv_detector_input_size(shown_width, shown_height, width, height);
}

char *sv_visual_track_identity(const SvEncoderOptions *options, SvTrack track) {
  g_autofree char *model =
      sv_model_identity(track == SV_TRACK_PICTURE ? SV_PICTURE_MODEL : SV_OBJECTS_MODEL);
  g_autofree char *matcher = track == SV_TRACK_PICTURE && options->match_model
                                 ? sv_model_identity(options->match_model)
                                 : NULL;
  return g_strdup_printf("%s%s%s r%d %s %" G_GINT64_FORMAT "ms%s", model, matcher ? "+" : "",
                         matcher ? matcher : "", REVISION,
                         options->precision == SV_PRECISION_INT8 ? "int8" : "f32",
                         sv_encoder_slice_duration(options) / SV_MILLISECOND,
                         options->exhaustive ? " exhaustive" : "");
}

static gboolean makes(const SvVisualTrack *track, SvTrack kind) {
  return (track->tracks & SV_TRACK_BIT(kind)) != 0;
}

SvVisualTrack *sv_visual_track_new(const SvEncoderOptions *options, SvTracks tracks,
                                   GError **error) {
  g_autoptr(SvVisualTrack) track = g_new0(SvVisualTrack, 1);
  track->tracks = tracks;
  track->slice_duration = sv_encoder_slice_duration(options);
  track->exhaustive = options->exhaustive;
  if (!(track->encoder = sv_picture_encoder_get(options, error)) ||
      (makes(track, SV_TRACK_OBJECTS) && !(track->detector = sv_detector_get(options, error))))
    return NULL;
  if (options->match_model && makes(track, SV_TRACK_PICTURE) &&
      !(track->matcher = sv_clip_get(options->match_model, options, error)))
    return NULL;
  return g_steal_pointer(&track);
}

static void forget_encoded(SvVisualTrack *track) {
  g_clear_pointer(&track->picture, sv_record_unref);
  g_clear_pointer(&track->objects, sv_record_unref);
  g_clear_pointer(&track->detected_patches, g_free);
}

void sv_visual_track_free(SvVisualTrack *track) {
  forget_encoded(track);
  g_free(track->sharpest.image.pixels);
  g_free(track->latest.image.pixels);
  g_free(track);
}

static void copy_frame(Frame *copy, const SvImage *image, double sharpness) {
  gsize stride = 3 * (gsize)image->width;
  guint8 *pixels = g_realloc(copy->image.pixels, stride * image->height);
  for (int y = 0; y < image->height; y++)
    memcpy(pixels + y * stride, image->pixels + y * image->stride, stride);
  *copy = (Frame){{pixels, image->width, image->height, stride}, sharpness};
}

static gboolean detect_if_changed(SvVisualTrack *track, SvRun *run, const SvImage *image,
                                  SvTensor *patches, GError **error) {
  patches = sv_unit_rows(run, patches);
  if (track->objects && !sv_contents_differ(run, patches,
                                            sv_tensor_new(run, track->detected_patch_count,
                                                          patches->cols, track->detected_patches)))
    return sv_run_check(run, error);
  const float *values = sv_tensor_read(run, patches, error);
  if (!values)
    return FALSE;
  g_free(track->detected_patches);
  track->detected_patches = g_memdup2(values, sizeof(float) * patches->rows * patches->cols);
  track->detected_patch_count = patches->rows;
  sv_run_reset(run);
  g_clear_pointer(&track->objects, sv_record_unref);
  return (track->objects = sv_detect(track->detector, run, image, 0, 0, error)) != NULL;
}

static float largest_magnitude(const float *values, int count) {
  float largest = G_MINFLOAT;
  for (int i = 0; i < count; i++)
    largest = MAX(largest, fabsf(values[i]));
  return largest;
}

/* A record has one scale, so the match model's part is brought to the range of the first. */
static SvRecord *picture_record(const SvVisualTrack *track, SvRun *run, const SvImage *image,
                                const float *vector, int width, GError **error) {
  if (!track->matcher)
    return sv_record_new_picture(0, 0, vector, width);
  int more = sv_clip_width(track->matcher);
  g_autofree float *both = g_new(float, width + more);
  memcpy(both, vector, sizeof(float) * width);
  if (!sv_clip_encode_picture(track->matcher, run, image, both + width, error))
    return NULL;
  float range = largest_magnitude(vector, width), own_range = largest_magnitude(both + width, more);
  for (int i = width; i < width + more; i++)
    both[i] = both[i] / own_range * range;
  return sv_record_new_picture(0, 0, both, width + more);
}

static gboolean encode_if_changed(SvVisualTrack *track, SvRun *run, const SvImage *image,
                                  GError **error) {
  SvThumbnail thumbnail = {0};
  if (sv_thumbnail_make(&thumbnail, image) && track->picture &&
      !sv_thumbnails_differ(&thumbnail, &track->thumbnail))
    return TRUE;
  track->thumbnail = thumbnail;
  SvPictureFeatures features;
  const float *vector = sv_picture_encode(track->encoder, run, image, &features, error)
                            ? sv_tensor_read(run, features.vector, error)
                            : NULL;
  if (!vector)
    return FALSE;
  g_clear_pointer(&track->picture, sv_record_unref);
  if (!(track->picture = picture_record(track, run, image, vector, features.vector->cols, error)))
    return FALSE;
  return !track->detector || detect_if_changed(track, run, image, features.patches, error);
}

static SvRecord *placed_at(const SvRecord *record, SvTime start, SvTime end) {
  const SvVectors *stored = &record->vectors;
  g_autofree float *vectors = g_new(float, (gsize)stored->count * stored->width);
  for (int row = 0; row < stored->count; row++)
    sv_vectors_get(stored, row, vectors + row * stored->width);
  return record->kind == SV_RECORD_PICTURE
             ? sv_record_new_picture(start, end, vectors, stored->width)
             : sv_record_new_objects(start, end, record->boxes, record->box_count, vectors,
                                     stored->width);
}

static gboolean emit(SvVisualTrack *track, SvRun *run, const Frame *frame, SvTime start, SvTime end,
                     GPtrArray *records, GError **error) {
  gint64 period = start / track->slice_duration / SV_FRESH_START_SLICES;
  if (track->exhaustive || period != track->period)
    forget_encoded(track);
  track->period = period;
  gboolean encoded = encode_if_changed(track, run, &frame->image, error);
  sv_run_reset(run);
  if (!encoded) {
    forget_encoded(track);
    return FALSE;
  }
  for (SvTrack kind = SV_TRACK_PICTURE; kind <= SV_TRACK_OBJECTS; kind++)
    if (makes(track, kind)) {
      g_ptr_array_add(records, placed_at(kind == SV_TRACK_PICTURE ? track->picture : track->objects,
                                         start, end));
      g_ptr_array_add(records, sv_record_new_mark(kind, start, end));
    }
  return TRUE;
}

/* The open slice shows its sharpest frame; whole slices without a frame still show the latest. */
static gboolean complete_until(SvVisualTrack *track, SvRun *run, SvTime end, GPtrArray *records,
                               GError **error) {
  SvTime slice_end = MIN(track->slice_start + track->slice_duration, end);
  track->open = FALSE;
  return emit(track, run, &track->sharpest, track->slice_start, slice_end, records, error) &&
         (end == slice_end || emit(track, run, &track->latest, slice_end, end, records, error));
}

gboolean sv_visual_track_add(SvVisualTrack *track, SvRun *run, const SvImage *frame, SvTime time,
                             GPtrArray *records, GError **error) {
  SvTime slice_start = MAX(time, 0) / track->slice_duration * track->slice_duration;
  if (track->open && slice_start > track->slice_start &&
      !complete_until(track, run, slice_start, records, error))
    return FALSE;
  copy_frame(&track->latest, frame, sv_cv_sharpness(frame));
  if (!track->open || track->latest.sharpness > track->sharpest.sharpness)
    copy_frame(&track->sharpest, frame, track->latest.sharpness);
  if (!track->open)
    track->slice_start = slice_start;
  track->open = TRUE;
  return TRUE;
}

gboolean sv_visual_track_finish(SvVisualTrack *track, SvRun *run, SvTime end, GPtrArray *records,
                                GError **error) {
  gboolean done =
      !track->open || complete_until(track, run, MAX(end, track->slice_start + 1), records, error);
  forget_encoded(track);
  return done;
}
