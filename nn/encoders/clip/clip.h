/* A CLIP-format model: pictures and text to unit vectors of one space. Shared by all threads.
 *
 * Its folder holds config.json, model.safetensors, vocab.json and merges.txt, as Hugging Face
 * transformers saves them. */
#pragma once

#include "nn/cvapi/cvapi.h"
#include "nn/encoders/options.h"

typedef struct SvClip SvClip;

/* Takes a folder, or OWNER/NAME below the models' folder. The model lives as long as the process.
 */
const SvClip *sv_clip_get(const char *name, const SvEncoderOptions *options, GError **error);
int sv_clip_width(const SvClip *clip);

/* Both write sv_clip_width() values, and leave the run's arena as it was. */

/* Sees the square in the middle of the picture, as in training. */
gboolean sv_clip_encode_picture(const SvClip *clip, SvRun *run, const SvImage *image, float *vector,
                                GError **error);
/* Reads as much of the text as the model has room for, usually 75 tokens. */
gboolean sv_clip_encode_text(const SvClip *clip, SvRun *run, const char *text, float *vector,
                             GError **error);
