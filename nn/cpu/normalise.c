/* Layer norm and softmax. */
#include "nn/cpu/kernels.h"
#include "nn/cpu/vector.h"

/* Writes x + residual less its mean, and returns the reciprocal of its deviation. */
SV_INLINE float centre(const SvNormArgs *args, int row, float *out) {
  int count = args->x.cols;
  const float *x = sv_matrix_row(args->x, row);
  if (args->residual) {
    memcpy(out, x, sizeof(float) * count);
    sv_row_add(out, args->residual + (gsize)row * count, count);
    x = out;
  }
  float mean = sv_row_sum(x, count) / (float)count, squares = 0;
#pragma omp simd reduction(+ : squares)
  for (int i = 0; i < count; i++) {
    out[i] = x[i] - mean;
    squares += out[i] * out[i];
  }
  return 1 / sqrtf(squares / (float)count + args->epsilon);
}

SV_VECTORISED static void normalise_rows(int first, int end, const void *data) {
  const SvNormArgs args = *(const SvNormArgs *)data;
  for (int row = first; row < end; row++) {
    float *out = sv_matrix_row(args.out, row);
    float factor = centre(&args, row, out);
#pragma omp simd
    for (int i = 0; i < args.x.cols; i++)
      out[i] = out[i] * factor * args.gain[i] + args.bias[i];
  }
}

void sv_cpu_norm(SvRun *run, const SvNormArgs *args) {
  sv_cpu_for_rows(run, args->x.rows, args->x.cols, normalise_rows, args);
}

SV_VECTORISED void sv_cpu_norm_grad(SvRun *run, const SvNormArgs *args, SvMatrix dy, SvMatrix dx,
                                    SvMatrix normalised) {
  int count = dy.cols;
  const float *gain = args->gain;
  for (int row = 0; row < dy.rows; row++) {
    float *unit = sv_matrix_row(normalised, row), *out = sv_matrix_row(dx, row);
    const float *gradient = sv_matrix_row(dy, row);
    float factor = centre(args, row, unit), sum = 0, along = 0;
#pragma omp simd reduction(+ : sum, along)
    for (int i = 0; i < count; i++) {
      unit[i] *= factor;
      out[i] = gradient[i] * gain[i];
      sum += out[i];
      along += out[i] * unit[i];
    }
    sum /= (float)count;
    along /= (float)count;
#pragma omp simd
    for (int i = 0; i < count; i++)
      out[i] = factor * (out[i] - sum - unit[i] * along);
  }
}

SV_VECTORISED static void log_softmax_rows(int first, int end, const void *data) {
  const SvMatrix *out_and_x = data;
  int count = out_and_x[0].cols;
  for (int row = first; row < end; row++) {
    float *out = sv_matrix_row(out_and_x[0], row);
    const float *x = sv_matrix_row(out_and_x[1], row);
    float peak = sv_row_max(x, count), log_sum = logf(sv_row_exp(out, x, count, peak));
#pragma omp simd
    for (int i = 0; i < count; i++)
      out[i] = x[i] - peak - log_sum;
  }
}

void sv_cpu_log_softmax(SvRun *run, SvMatrix out, SvMatrix x) {
  sv_cpu_for_rows(run, x.rows, x.cols, log_softmax_rows, (SvMatrix[]){out, x});
}
