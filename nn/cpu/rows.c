/* Kernels that pick and combine whole rows: gathering, reductions, pooling and depthwise filters.
 */
#include "nn/cpu/kernels.h"
#include "nn/cpu/vector.h"

typedef struct {
  SvMatrix out, x;
  const int *indices;
  SvMatrix extra; /* the winners, or the filter */
  const SvWindow *window;
} Job;

static float *cleared_row(SvMatrix matrix, int row) {
  return memset(sv_matrix_row(matrix, row), 0, sizeof(float) * matrix.cols);
}

static void gather_rows(int first, int end, const void *data) {
  const Job *job = data;
  for (int row = first; row < end; row++)
    if (job->indices[row] < 0)
      cleared_row(job->out, row);
    else
      memcpy(sv_matrix_row(job->out, row), sv_matrix_row(job->x, job->indices[row]),
             sizeof(float) * job->out.cols);
}

void sv_cpu_gather(SvRun *run, SvMatrix out, SvMatrix x, const int *indices) {
  sv_cpu_for_rows(run, out.rows, out.cols, gather_rows, &(Job){out, x, indices});
}

SV_VECTORISED void sv_cpu_scatter(SvRun *run, SvMatrix out, SvMatrix x, const int *indices) {
  for (int row = 0; row < x.rows; row++)
    if (indices[row] >= 0)
      sv_row_add(sv_matrix_row(out, indices[row]), sv_matrix_row(x, row), x.cols);
}

SV_VECTORISED static void sum_segments(int first, int end, const void *data) {
  const Job *job = data;
  for (int segment = first; segment < end; segment++) {
    float *out = cleared_row(job->out, segment);
    for (int row = job->indices[segment]; row < job->indices[segment + 1]; row++)
      sv_row_add(out, sv_matrix_row(job->x, row), job->x.cols);
  }
}

void sv_cpu_segment_sum(SvRun *run, SvMatrix out, SvMatrix x, const int *offsets) {
  sv_cpu_for_rows(run, out.rows, (gsize)x.rows * x.cols / out.rows, sum_segments,
                  &(Job){out, x, offsets});
}

/* An output row without contenders is zeros, won by row -1. */
SV_INLINE void start_contest(const Job *job, int out_row, int first_row) {
  if (first_row < 0)
    cleared_row(job->out, out_row);
  else
    memcpy(sv_matrix_row(job->out, out_row), sv_matrix_row(job->x, first_row),
           sizeof(float) * job->x.cols);
  for (int i = 0; job->extra.data && i < job->x.cols; i++)
    sv_matrix_row(job->extra, out_row)[i] = (float)first_row;
}

SV_INLINE void contend(const Job *job, int out_row, int row) {
  float *best = sv_matrix_row(job->out, out_row);
  const float *x = sv_matrix_row(job->x, row);
  int count = job->x.cols;
  if (job->extra.data) {
    float *winners = sv_matrix_row(job->extra, out_row);
#pragma omp simd
    for (int i = 0; i < count; i++) {
      float winner = winners[i];
      winners[i] = x[i] > best[i] ? (float)row : winner;
    }
  }
#pragma omp simd
  for (int i = 0; i < count; i++)
    best[i] = x[i] > best[i] ? x[i] : best[i];
}

SV_VECTORISED static void maximise_segments(int first, int end, const void *data) {
  const Job *job = data;
  for (int segment = first; segment < end; segment++) {
    int start = job->indices[segment], stop = job->indices[segment + 1];
    start_contest(job, segment, start < stop ? start : -1);
    for (int row = start + 1; row < stop; row++)
      contend(job, segment, row);
  }
}

void sv_cpu_segment_max(SvRun *run, SvMatrix out, SvMatrix winners, SvMatrix x,
                        const int *offsets) {
  sv_cpu_for_rows(run, out.rows, (gsize)x.rows * x.cols / out.rows, maximise_segments,
                  &(Job){out, x, offsets, winners});
}

SV_VECTORISED static void pool_rows(int first, int end, const void *data) {
  const Job *job = data;
  int taps[SV_MAX_TAPS], count = sv_window_tap_count(job->window);
  SvWindowPlace place = sv_window_place(job->window, first);
  for (int row = first; row < end; row++, sv_window_advance(job->window, &place)) {
    sv_window_taps(job->window, place, taps);
    int tap = 0;
    while (tap < count - 1 && taps[tap] < 0)
      tap++;
    start_contest(job, row, taps[tap]);
    while (++tap < count)
      if (taps[tap] >= 0)
        contend(job, row, taps[tap]);
  }
}

void sv_cpu_max_pool(SvRun *run, SvMatrix out, SvMatrix winners, SvMatrix x,
                     const SvWindow *window) {
  sv_cpu_for_rows(run, out.rows, (gsize)out.cols * sv_window_tap_count(window), pool_rows,
                  &(Job){out, x, NULL, winners, window});
}

void sv_cpu_route(SvRun *run, SvMatrix dx, SvMatrix dy, SvMatrix winners) {
  for (int row = 0; row < dy.rows; row++) {
    const float *won = sv_matrix_row(winners, row), *gradient = sv_matrix_row(dy, row);
    for (int i = 0; i < dy.cols; i++)
      if (won[i] >= 0)
        sv_matrix_row(dx, (gsize)won[i])[i] += gradient[i];
  }
}

SV_VECTORISED static void sum_rows(int first, int end, const void *data) {
  const Job *job = data;
  for (int row = first; row < end; row++)
    *sv_matrix_row(job->out, row) = sv_row_sum(sv_matrix_row(job->x, row), job->x.cols);
}

void sv_cpu_row_sums(SvRun *run, SvMatrix out, SvMatrix x) {
  sv_cpu_for_rows(run, out.rows, x.cols, sum_rows, &(Job){out, x});
}

SV_VECTORISED static void filter_rows(int first, int end, const void *data) {
  const Job *job = data;
  int taps[SV_MAX_TAPS];
  SvWindowPlace place = sv_window_place(job->window, first);
  for (int row = first; row < end; row++, sv_window_advance(job->window, &place)) {
    float *out = cleared_row(job->out, row);
    sv_window_taps(job->window, place, taps);
    for (int tap = 0; tap < job->extra.rows; tap++)
      if (taps[tap] >= 0)
        sv_row_add_product(out, sv_matrix_row(job->x, taps[tap]), sv_matrix_row(job->extra, tap),
                           job->x.cols);
  }
}

void sv_cpu_depthwise(SvRun *run, SvMatrix out, SvMatrix x, SvMatrix kernel,
                      const SvWindow *window) {
  sv_cpu_for_rows(run, out.rows, (gsize)out.cols * kernel.rows, filter_rows,
                  &(Job){out, x, NULL, kernel, window});
}

SV_VECTORISED void sv_cpu_depthwise_grad(SvRun *run, SvMatrix dx, SvMatrix dkernel, SvMatrix dy,
                                         SvMatrix x, SvMatrix kernel, const SvWindow *window) {
  int taps[SV_MAX_TAPS];
  SvWindowPlace place = sv_window_place(window, 0);
  for (int row = 0; row < dy.rows; row++, sv_window_advance(window, &place)) {
    const float *gradient = sv_matrix_row(dy, row);
    sv_window_taps(window, place, taps);
    for (int tap = 0; tap < kernel.rows; tap++) {
      if (taps[tap] >= 0 && dx.data)
        sv_row_add_product(sv_matrix_row(dx, taps[tap]), gradient, sv_matrix_row(kernel, tap),
                           x.cols);
      if (taps[tap] >= 0 && dkernel.data)
        sv_row_add_product(sv_matrix_row(dkernel, tap), gradient, sv_matrix_row(x, taps[tap]),
                           x.cols);
    }
  }
}
