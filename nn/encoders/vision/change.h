/* Whether a frame needs encoding again. Both tests look for a change in any one place, not on
 * average, so that a small thing that appears is not lost. */
#pragma once

#include "nn/cvapi/cvapi.h"
#include "nn/tensor/ops.h"

#define SV_THUMBNAIL_WIDTH 48
#define SV_THUMBNAIL_HEIGHT 32

typedef struct {
  guint8 pixels[SV_THUMBNAIL_HEIGHT * SV_THUMBNAIL_WIDTH * 3];
} SvThumbnail;

gboolean sv_thumbnail_make(SvThumbnail *thumbnail, const SvImage *image);

/* Whether they differ by more than a codec's noise. */
gboolean sv_thumbnails_differ(const SvThumbnail *a, const SvThumbnail *b);

/* Whether either picture has content that is nowhere in the other, given their patches' unit
 * vectors. What has only moved is not new. */
gboolean sv_contents_differ(SvRun *run, SvTensor *a, SvTensor *b);
