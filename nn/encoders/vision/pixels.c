#include "nn/encoders/vision/pixels.h"

SV_VECTORISED static void standardise(float *out, const SvImage *image) {
  static const float means[] = {0.485F, 0.456F, 0.406F}, deviations[] = {0.229F, 0.224F, 0.225F};
  for (int y = 0; y < image->height; y++, out += 3 * image->width) {
    const guint8 *line = image->pixels + y * image->stride;
#pragma omp simd
    for (int x = 0; x < image->width; x++)
#pragma GCC unroll 3
      for (int colour = 0; colour < 3; colour++)
        out[3 * x + colour] =
            ((float)line[3 * x + colour] - 255 * means[colour]) * (1 / (255 * deviations[colour]));
  }
}

SvTensor *sv_pixels_upload(SvRun *run, const SvImage *image, int width, int height,
                           GError **error) {
  SvImage resized = *image;
  if (width != image->width || height != image->height) {
    resized = (SvImage){sv_run_scratch_new(run, guint8, 3 * width * height), width, height,
                        3 * (gsize)width};
    if (!sv_cv_resize(image, &resized)) {
      sv_fail(error, SV_ERROR_INPUT, "a picture of %dx%d could not be resized", image->width,
              image->height);
      return NULL;
    }
  }
  float *values = sv_run_scratch_new(run, float, 3 * width * height);
  standardise(values, &resized);
  return sv_tensor_new(run, width * height, 3, values);
}

SvWeights *sv_filters_load(SvStore *store, const char *name, int out, int channels, int side,
                           const float *factors, const float *bias) {
  int taps = side * side, in = taps * channels;
  g_autofree float *filters = sv_store_read(store, (gsize)out * in, "%s.weight", name);
  g_autofree float *stored = g_new(float, in);
  for (int index = 0; index < out; index++) {
    float *filter = filters + (gsize)index * in, factor = factors ? factors[index] : 1;
    memcpy(stored, filter, sizeof(float) * in);
    for (int tap = 0; tap < taps; tap++)
      for (int channel = 0; channel < channels; channel++)
        filter[tap * channels + channel] = factor * stored[channel * taps + tap];
  }
  return sv_store_pack(store, out, in, filters, bias);
}
