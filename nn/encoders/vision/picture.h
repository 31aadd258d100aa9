/* A picture to vectors, by DINOv2. An encoder is shared by all threads; each brings its own run. */
#pragma once

#include "nn/cvapi/cvapi.h"
#include "nn/encoders/options.h"

typedef struct SvPictureEncoder SvPictureEncoder;

/* Loads the model on first use. It lives as long as the process. */
const SvPictureEncoder *sv_picture_encoder_get(const SvEncoderOptions *options, GError **error);

/* The width of a picture's vector. */
int sv_picture_encoder_width(const SvPictureEncoder *encoder);

/* Both live in the run's arena. */
typedef struct {
  SvTensor *vector;  /* one row: the class token, then the mean of the patches */
  SvTensor *patches; /* one row each, in reading order */
} SvPictureFeatures;

/* Takes a picture of any size, and keeps its aspect. */
gboolean sv_picture_encode(const SvPictureEncoder *encoder, SvRun *run, const SvImage *image,
                           SvPictureFeatures *features, GError **error);
