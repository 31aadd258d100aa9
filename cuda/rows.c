/* Gathering, reductions and normalisation. */
#include "cuda/operations.h"

enum {
  LONG_SEGMENT = 64,
  MAX_LONG_BLOCKS = 32768,
  VALUES_PER_THREAD = 8,
  NORM_WARPS = 4,
};

void sv_cuda_gather(SvRun *run, SvMatrix out, SvMatrix x, const int *indices) {
  SvCudaQueue *queue = sv_cuda_queue(run);
  SvCudaGather work = {sv_cuda_matrix(out), sv_cuda_matrix(x),
                       sv_cuda_table(queue, indices, sizeof(int) * out.rows)};
  work.wide = sv_cuda_is_wide(work.out, 4) && sv_cuda_is_wide(work.x, 4);
  dim3 grid = sv_cuda_grid_for(queue, (gsize)out.rows * out.cols / (work.wide ? 4 : 1));
  SV_CUDA_LAUNCH(queue, sv_cuda_gather_kernel, grid, SV_CUDA_THREADS, SV_CUDA_WRITES_OUT_ANYHOW,
                 work);
}

/* `table` holds the offsets, and then `row_count` rows. */
static void combine_segments(SvRun *run, SvCudaSegments work, const int *table, int row_count) {
  SvCudaQueue *queue = sv_cuda_queue(run);
  gsize segments = work.out.rows, tiles = sv_cuda_pieces(work.out.cols, SV_CUDA_WARP);
  int longest = 0;
  for (gsize i = 0; i < segments; i++)
    longest = MAX(longest, table[i + 1] - table[i]);
  if (!(work.offsets = sv_cuda_table(queue, table, sizeof(int) * (segments + 1 + row_count))))
    return;
  work.rows = row_count > 0 ? work.offsets + segments + 1 : NULL;
  if (longest >= LONG_SEGMENT && segments * tiles <= MAX_LONG_BLOCKS)
    SV_CUDA_LAUNCH(queue, sv_cuda_long_segments_kernel, sv_cuda_grid(segments, tiles),
                   SV_CUDA_MAX_THREADS, SV_CUDA_WRITES_MORE, work);
  else
    SV_CUDA_LAUNCH(queue, sv_cuda_short_segments_kernel,
                   sv_cuda_grid_for(queue, segments * work.out.cols), SV_CUDA_THREADS,
                   SV_CUDA_WRITES_MORE, work);
}

void sv_cuda_segment_sum(SvRun *run, SvMatrix out, SvMatrix x, const int *offsets) {
  combine_segments(run, (SvCudaSegments){sv_cuda_matrix(out), sv_cuda_matrix(x)}, offsets, 0);
}

void sv_cuda_segment_max(SvRun *run, SvMatrix out, SvMatrix winners, SvMatrix x,
                         const int *offsets) {
  SvCudaSegments work = {sv_cuda_matrix(out), sv_cuda_matrix(x), sv_cuda_matrix(winners),
                         .maximum = TRUE};
  combine_segments(run, work, offsets, 0);
}

/* The rows are sorted by where they go, so each sum has one owner and a fixed order. */
void sv_cuda_scatter(SvRun *run, SvMatrix out, SvMatrix x, const int *indices) {
  g_autofree int *offsets = g_new0(int, (gsize)out.rows + 1 + x.rows);
  int *rows = offsets + out.rows + 1;
  for (int row = 0; row < x.rows; row++)
    if (indices[row] >= 0)
      offsets[indices[row]]++;
  for (int i = 0; i < out.rows; i++)
    offsets[i + 1] += offsets[i];
  for (int row = x.rows - 1; row >= 0; row--)
    if (indices[row] >= 0)
      rows[--offsets[indices[row]]] = row;
  SvCudaSegments work = {sv_cuda_matrix(out), sv_cuda_matrix(x), .write = SV_ACCUMULATE};
  if (offsets[out.rows] > 0)
    combine_segments(run, work, offsets, offsets[out.rows]);
}

void sv_cuda_route(SvRun *run, SvMatrix dx, SvMatrix dy, SvMatrix winners) {
  SvCudaQueue *queue = sv_cuda_queue(run);
  SvCudaRows work = {sv_cuda_matrix(dx), sv_cuda_matrix(dy), sv_cuda_matrix(winners)};
  SV_CUDA_LAUNCH(queue, sv_cuda_route_kernel, sv_cuda_grid_for(queue, (gsize)dy.rows * dy.cols),
                 SV_CUDA_THREADS, SV_CUDA_WRITES_OUT, work);
}

static void launch_by_row(SvRun *run, void (*kernel)(SvCudaRows), SvMatrix out, SvMatrix x) {
  SvCudaRows work = {sv_cuda_matrix(out), sv_cuda_matrix(x)};
  gsize threads = sv_cuda_pieces(x.cols, VALUES_PER_THREAD * SV_CUDA_WARP) * SV_CUDA_WARP;
  SV_CUDA_LAUNCH(sv_cuda_queue(run), kernel, sv_cuda_grid(x.rows, 1),
                 CLAMP(threads, SV_CUDA_WARP, SV_CUDA_MAX_THREADS), SV_CUDA_WRITES_OUT, work);
}

void sv_cuda_row_sums(SvRun *run, SvMatrix out, SvMatrix x) {
  launch_by_row(run, sv_cuda_row_sums_kernel, out, x);
}

void sv_cuda_log_softmax(SvRun *run, SvMatrix out, SvMatrix x) {
  launch_by_row(run, sv_cuda_log_softmax_kernel, out, x);
}

static SvCudaNorm norm_work(const SvNormArgs *args, SvMatrix out) {
  int rows = args->x.rows, cols = args->x.cols;
  return (SvCudaNorm){sv_cuda_matrix(out),
                      sv_cuda_matrix(args->x),
                      sv_cuda_values(args->residual, rows, cols),
                      sv_cuda_values(args->gain, 1, cols),
                      sv_cuda_values(args->bias, 1, cols),
                      .epsilon = args->epsilon};
}

static void launch_norm(SvRun *run, void (*kernel)(SvCudaNorm), SvCudaOutput output,
                        SvCudaNorm work) {
  dim3 grid = sv_cuda_grid(sv_cuda_pieces(work.x.rows, NORM_WARPS), 1);
  SV_CUDA_LAUNCH(sv_cuda_queue(run), kernel, grid, NORM_WARPS * SV_CUDA_WARP, output, work);
}

void sv_cuda_norm(SvRun *run, const SvNormArgs *args) {
  SvCudaNorm work = norm_work(args, args->out);
  work.wide = sv_cuda_is_wide(work.out, 4) && sv_cuda_is_wide(work.x, 4) &&
              sv_cuda_is_wide(work.residual, 4) && sv_cuda_is_wide(work.gain, 4) &&
              sv_cuda_is_wide(work.bias, 4);
  launch_norm(run, sv_cuda_norm_kernel, SV_CUDA_WRITES_OUT_ANYHOW, work);
}

void sv_cuda_norm_grad(SvRun *run, const SvNormArgs *args, SvMatrix dy, SvMatrix dx,
                       SvMatrix normalised) {
  SvCudaNorm work = norm_work(args, dx);
  work.dy = sv_cuda_matrix(dy);
  work.normalised = sv_cuda_matrix(normalised);
  launch_norm(run, sv_cuda_norm_grad_kernel, SV_CUDA_WRITES_MORE, work);
}
