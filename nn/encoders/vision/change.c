#include "nn/encoders/vision/change.h"

#define NOISE_LEVELS 10
/* A patch is new if no patch of the other picture has this cosine with it. */
#define SAME_PATCH_COSINE 0.6F
#define MIN_NEW_PATCHES 3

gboolean sv_thumbnail_make(SvThumbnail *thumbnail, const SvImage *image) {
  return sv_cv_resize(image, &(SvImage){thumbnail->pixels, SV_THUMBNAIL_WIDTH, SV_THUMBNAIL_HEIGHT,
                                        3 * SV_THUMBNAIL_WIDTH});
}

gboolean sv_thumbnails_differ(const SvThumbnail *a, const SvThumbnail *b) {
  for (gsize i = 0; i < sizeof a->pixels; i++)
    if (ABS(a->pixels[i] - b->pixels[i]) > NOISE_LEVELS)
      return TRUE;
  return FALSE;
}

static gboolean has_new_content(SvRun *run, SvTensor *patches, SvTensor *known) {
  SvTensor *cosines = sv_matmul(run, known, patches, 1, SV_TRANSPOSE_B);
  const float *nearest = sv_tensor_read(
      run, sv_reduce(run, cosines, sv_segments_even(run, 1, known->rows), SV_MAX), NULL);
  int count = 0;
  for (int i = 0; nearest && i < patches->rows; i++)
    count += nearest[i] < SAME_PATCH_COSINE;
  return count >= MIN_NEW_PATCHES;
}

gboolean sv_contents_differ(SvRun *run, SvTensor *a, SvTensor *b) {
  return has_new_content(run, a, b) || has_new_content(run, b, a);
}
