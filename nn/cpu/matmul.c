/* f32 matrix products, in tiles that depend on shapes alone. */
#include <dnnl.h>
#include <stdatomic.h>

#include "nn/cpu/kernels.h"
#include "nn/cpu/vector.h"
#include "nn/tensor/tape.h"

#define TILE_SIZE 256

gboolean sv_cpu_sgemm(SvMatrix out, SvMatrix a, SvMatrix b, SvTranspose transpose, float factor,
                      SvWrite write) {
  int depth = transpose & SV_TRANSPOSE_A ? a.rows : a.cols;
  for (int row = 0; depth == 0 && write == SV_OVERWRITE && row < out.rows; row++)
    memset(sv_matrix_row(out, row), 0, sizeof(float) * out.cols);
  return depth == 0 ||
         dnnl_sgemm(transpose & SV_TRANSPOSE_A ? 'T' : 'N', transpose & SV_TRANSPOSE_B ? 'T' : 'N',
                    out.rows, out.cols, depth, factor, a.data, (dnnl_dim_t)a.stride, b.data,
                    (dnnl_dim_t)b.stride, write == SV_ACCUMULATE ? 1 : 0, out.data,
                    (dnnl_dim_t)out.stride) == dnnl_success;
}

typedef struct {
  const SvMatmulArgs *args;
  int tiles_down, tiles_across;
  atomic_bool failed;
} MatmulJob;

static void compute_tile(int index, void *data) {
  MatmulJob *job = data;
  const SvMatmulArgs *args = job->args;
  SvMatrix a = args->a, b = args->b, out = args->out;
  int item = index / job->tiles_across / job->tiles_down;
  int row = index / job->tiles_across % job->tiles_down * TILE_SIZE,
      col = index % job->tiles_across * TILE_SIZE;
  int rows = MIN(TILE_SIZE, out.rows - row), cols = MIN(TILE_SIZE, out.cols - col);
  a = args->transpose & SV_TRANSPOSE_A ? sv_matrix_part(a, item * a.rows, row, a.rows, rows)
                                       : sv_matrix_part(a, item * a.rows + row, 0, rows, a.cols);
  b = args->transpose & SV_TRANSPOSE_B ? sv_matrix_part(b, item * b.rows + col, 0, cols, b.cols)
                                       : sv_matrix_part(b, item * b.rows, col, b.rows, cols);
  if (!sv_cpu_sgemm(sv_matrix_part(out, item * out.rows + row, col, rows, cols), a, b,
                    args->transpose, 1, args->write))
    job->failed = TRUE;
}

void sv_cpu_matmul(SvRun *run, const SvMatmulArgs *args) {
  MatmulJob job = {args, sv_divide_up(args->out.rows, TILE_SIZE),
                   sv_divide_up(args->out.cols, TILE_SIZE)};
  sv_run_parallel(run, args->batch * job.tiles_down * job.tiles_across, compute_tile, &job);
  if (job.failed)
    sv_run_fail(run, SV_ERROR_DEVICE, "oneDNN could not multiply two matrices");
}
