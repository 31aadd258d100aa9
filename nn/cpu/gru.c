/* A GRU over whole sequences, one direction of one sequence a thread. */
#include "nn/cpu/kernels.h"
#include "nn/cpu/vector.h"
#include "nn/tensor/tape.h"

/* As many sums as stay in registers. */
#define BLOCK 64

/* Of one direction. */
typedef struct {
  const SvGruArgs *args;
  SvMatrix weights; /* a row for each element of the vector that multiplies them */
  SvGruGradients gradients;
} GruJob;

SV_INLINE void add_block(float *out, const float *vector, SvMatrix matrix, int col, int width) {
  float sums[BLOCK];
  memcpy(sums, out + col, sizeof(float) * width);
  for (int row = 0; row < matrix.rows; row++) {
    const float *weights = sv_matrix_row(matrix, row) + col;
    float factor = vector[row];
#pragma omp simd
    for (int i = 0; i < width; i++)
      sums[i] += factor * weights[i];
  }
  memcpy(out + col, sums, sizeof(float) * width);
}

/* out += vector matrix */
SV_INLINE void add_product(float *out, const float *vector, SvMatrix matrix) {
  int col = 0;
  for (; col + BLOCK <= matrix.cols; col += BLOCK)
    add_block(out, vector, matrix, col, BLOCK);
  for (; col + BLOCK / 4 <= matrix.cols; col += BLOCK / 4)
    add_block(out, vector, matrix, col, BLOCK / 4);
  for (; col < matrix.cols; col++)
    add_block(out, vector, matrix, col, 1);
}

static int step_count(const SvGruArgs *args, int segment) {
  return args->segments.offsets[segment + 1] - args->segments.offsets[segment];
}

static int row_of_step(const SvGruArgs *args, int segment, int step) {
  return args->reverse ? args->segments.offsets[segment + 1] - 1 - step
                       : args->segments.offsets[segment] + step;
}

static float *zeroed_scratch(int count) {
  return memset(sv_cpu_scratch(SV_SCRATCH_INPUT, sizeof(float) * count), 0, sizeof(float) * count);
}

SV_VECTORISED static void run_forward(int index, void *both) {
  const GruJob *job = (const GruJob *)both + index % 2;
  const SvGruArgs *args = job->args;
  int segment = index / 2, hidden = args->out.cols;
  float *zeros = zeroed_scratch(10 * hidden), *mixed = zeros + 3 * hidden,
        *unsaved = mixed + 3 * hidden;
  const float *previous = zeros;
  for (int step = 0; step < step_count(args, segment); step++) {
    int row = row_of_step(args, segment, step);
    memcpy(mixed, args->bias ? args->bias : zeros, sizeof(float) * 3 * hidden);
    add_product(mixed, previous, job->weights);
    const float *gates = sv_matrix_row(args->gates, row);
    float *state = sv_matrix_row(args->out, row);
    float *reset = args->saved ? args->saved + (gsize)row * 4 * hidden : unsaved;
    float *keep = reset + hidden, *fresh = keep + hidden, *recalled = fresh + hidden;
#pragma omp simd
    for (int i = 0; i < 2 * hidden; i++)
      reset[i] = sv_sigmoid(gates[i] + mixed[i]);
#pragma omp simd
    for (int i = 0; i < hidden; i++) {
      recalled[i] = mixed[2 * hidden + i];
      fresh[i] = sv_tanh(gates[2 * hidden + i] + reset[i] * recalled[i]);
      state[i] = fresh[i] + keep[i] * (previous[i] - fresh[i]);
    }
    previous = state;
  }
}

static SvMatrix transposed(SvRun *run, SvMatrix x) {
  SvMatrix out = sv_matrix(sv_tensor_uninitialised(run, x.cols, x.rows));
  for (int first = 0; out.data && first < x.rows; first += BLOCK / 4)
    for (int col = 0; col < x.cols; col++)
      for (int row = first; row < MIN(first + BLOCK / 4, x.rows); row++)
        sv_matrix_row(out, col)[row] = sv_matrix_row(x, row)[col];
  return out;
}

void sv_cpu_gru(SvRun *run, const SvGruArgs directions[2]) {
  SvArenaMark mark = sv_run_mark(run);
  GruJob jobs[2];
  for (int i = 0; i < 2; i++)
    jobs[i] = (GruJob){&directions[i], transposed(run, directions[i].recurrent)};
  if (jobs[1].weights.data)
    sv_run_parallel(run, 2 * directions->segments.count, run_forward, jobs);
  sv_run_release(run, mark);
}

SV_VECTORISED static void run_backward(int index, void *both) {
  const GruJob *job = (const GruJob *)both + index % 2;
  const SvGruArgs *args = job->args;
  int segment = index / 2, hidden = args->out.cols;
  float *zeros = zeroed_scratch(2 * hidden), *carried = zeros + hidden;
  for (int step = step_count(args, segment) - 1; step >= 0; step--) {
    int row = row_of_step(args, segment, step);
    const float *previous =
        step > 0 ? sv_matrix_row(args->out, row_of_step(args, segment, step - 1)) : zeros;
    const float *reset = args->saved + (gsize)row * 4 * hidden;
    const float *keep = reset + hidden, *fresh = keep + hidden, *recalled = fresh + hidden;
    const float *dy = sv_matrix_row(job->gradients.dy, row);
    float *dgates = sv_matrix_row(job->gradients.dgates, row),
          *dmixed = sv_matrix_row(job->gradients.drecurrent, row);
#pragma omp simd
    for (int i = 0; i < hidden; i++) {
      float dstate = dy[i] + carried[i];
      float dfresh = dstate * (1 - keep[i]) * (1 - fresh[i] * fresh[i]);
      dgates[i] = dmixed[i] = dfresh * recalled[i] * reset[i] * (1 - reset[i]);
      dgates[hidden + i] = dmixed[hidden + i] =
          dstate * (previous[i] - fresh[i]) * keep[i] * (1 - keep[i]);
      dgates[2 * hidden + i] = dfresh;
      dmixed[2 * hidden + i] = dfresh * reset[i];
      carried[i] = fabsf(dstate) < 1e-25F ? 0 : dstate * keep[i];
    }
    add_product(carried, dmixed, job->weights);
  }
}

void sv_cpu_gru_grad(SvRun *run, const SvGruArgs directions[2], const SvGruGradients gradients[2]) {
  GruJob jobs[2];
  for (int i = 0; i < 2; i++)
    jobs[i] = (GruJob){&directions[i], directions[i].recurrent, gradients[i]};
  sv_run_parallel(run, 2 * directions->segments.count, run_backward, jobs);
}
