/* Attention over whole sequences, a tile of queries at a time so that the scores stay in the cache.
 */
#include <stdatomic.h>

#include "nn/cpu/kernels.h"
#include "nn/cpu/vector.h"
#include "nn/tensor/tape.h"

enum {
  MAX_TILE_ROWS = 256,
  TILE_SCORES = 96 * 1024,
};

typedef struct {
  const SvAttentionArgs *args;
  atomic_bool failed;
} AttentionJob;

/* Leaves the exponentials unnormalised, since the far narrower result is cheaper to divide. */
SV_VECTORISED static void exponentiate(SvMatrix scores, int seen_by_first, float *shares) {
  for (int row = 0; row < scores.rows; row++) {
    float *values = sv_matrix_row(scores, row);
    int seen = MIN(seen_by_first + row, scores.cols);
    for (int i = seen; i < (int)scores.stride; i++)
      values[i] = -G_MAXFLOAT;
    shares[row] =
        1 / sv_row_exp(values, values, (int)scores.stride, sv_row_max(values, (int)scores.stride));
  }
}

SV_VECTORISED static void scale_rows(SvMatrix out, const float *shares) {
  for (int row = 0; row < out.rows; row++)
    sv_row_scale(sv_matrix_row(out, row), sv_matrix_row(out, row), out.cols, shares[row]);
}

static void attend_head(int index, void *data) {
  AttentionJob *job = data;
  const SvAttentionArgs *args = job->args;
  const SvAttention *shape = args->shape;
  int segment = index / shape->heads, depth = shape->width / shape->heads,
      col = index % shape->heads * depth;
  int first = shape->queries.offsets[segment], end = shape->queries.offsets[segment + 1];
  int first_key = shape->keys.offsets[segment], keys = shape->keys.offsets[segment + 1] - first_key;
  int stride = sv_round_up(MAX(keys, 1), 16),
      tile_rows = CLAMP(TILE_SCORES / stride, 16, MAX_TILE_ROWS);
  SvMatrix k = sv_matrix_part(args->k, first_key, col, keys, depth),
           v = sv_matrix_part(args->v, first_key, col, keys, depth);
  float shares[MAX_TILE_ROWS];
  for (int row = first; row < end; row += tile_rows) {
    int rows = MIN(tile_rows, end - row);
    SvMatrix scores = {sv_cpu_scratch(SV_SCRATCH_OUTPUT, sizeof(float) * rows * stride), rows, keys,
                       stride};
    SvMatrix out = sv_matrix_part(args->out, row, col, rows, depth);
    gboolean done = sv_cpu_sgemm(scores, sv_matrix_part(args->q, row, col, rows, depth), k,
                                 SV_TRANSPOSE_B, 1 / sqrtf((float)depth), SV_OVERWRITE);
    exponentiate(scores, shape->causal ? keys - (end - 1 - row) : keys, shares);
    if (!done || !sv_cpu_sgemm(out, scores, v, SV_PLAIN, 1, SV_OVERWRITE))
      job->failed = TRUE;
    scale_rows(out, shares);
  }
}

void sv_cpu_attention(SvRun *run, const SvAttentionArgs *args) {
  AttentionJob job = {args};
  sv_run_parallel(run, args->shape->queries.count * args->shape->heads, attend_head, &job);
  if (job.failed)
    sv_run_fail(run, SV_ERROR_DEVICE, "oneDNN could not run attention");
}
