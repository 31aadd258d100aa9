/* Reductions and normalisation, and their gradients. */
#include "nn/tensor/tape.h"

static void sum_backward(SvRun *run, const SvTapeEntry *entry, SvTensor *dy) {
  SvTensor *x = entry->inputs[0];
  SvTensor *spread = sv_spread(run, dy, (SvSegments){dy->rows, entry->details});
  SvMatrix dx = sv_matrix_part(sv_grad_of(run, x, NULL), 0, 0, spread->rows, x->cols);
  SV_KERNEL(run, spread, scale, dx, sv_matrix(spread), 1, 0, SV_ACCUMULATE);
}

void sv_winners_backward(SvRun *run, const SvTapeEntry *entry, SvTensor *dy) {
  SvMatrix dx = sv_grad_of(run, entry->inputs[0], NULL);
  int rows = entry->option ? 1 : dy->rows;
  for (int row = 0; row < dy->rows; row += rows)
    SV_KERNEL(run, dy, route, dx, sv_matrix_part(sv_matrix(dy), row, 0, rows, dy->cols),
              sv_matrix_part(sv_matrix(entry->details), row, 0, rows, dy->cols));
}

static SvTensor *reciprocal_lengths(SvRun *run, SvSegments segments) {
  float *shares = sv_run_scratch_new(run, float, segments.count);
  for (int i = 0; i < segments.count; i++)
    shares[i] = 1.0F / (float)MAX(segments.offsets[i + 1] - segments.offsets[i], 1);
  return sv_tensor_new(run, segments.count, 1, shares);
}

SvTensor *sv_reduce(SvRun *run, SvTensor *x, SvSegments segments, SvReduction reduction) {
  sv_run_expect(run, sv_segments_fit(segments, x->rows), "reduce");
  const int *offsets = segments.offsets;
  SvTensor *y = sv_tensor_uninitialised(run, segments.count, x->cols);
  if (reduction == SV_MAX) {
    SvTensor *winners =
        sv_wants_grad(run, x) ? sv_tensor_uninitialised(run, y->rows, y->cols) : NULL;
    SV_KERNEL(run, y, segment_max, sv_matrix(y), sv_matrix(winners), sv_matrix(x), offsets);
    return sv_tape_record(run, (SvTapeEntry){sv_winners_backward, y, {x}, .details = winners});
  }
  SV_KERNEL(run, y, segment_sum, sv_matrix(y), sv_matrix(x), offsets);
  const int *remembered =
      sv_run_remember(run, segments.offsets, sizeof(int) * (segments.count + 1));
  sv_tape_record(run, (SvTapeEntry){sum_backward, y, {x}, .details = remembered});
  return reduction == SV_MEAN ? sv_mul(run, y, reciprocal_lengths(run, segments)) : y;
}

static void row_sums_backward(SvRun *run, const SvTapeEntry *entry, SvTensor *dy) {
  SvWrite write = SV_OVERWRITE;
  SvMatrix dx = sv_grad_of(run, entry->inputs[0], &write);
  SV_KERNEL(run, entry->inputs[0], scale, dx, sv_matrix(dy), 1, 0, write);
}

SvTensor *sv_row_sums(SvRun *run, SvTensor *x) {
  SvTensor *y = sv_tensor_uninitialised(run, x->rows, 1);
  SV_KERNEL(run, y, row_sums, sv_matrix(y), sv_matrix(x));
  return sv_tape_record(run, (SvTapeEntry){row_sums_backward, y, {x}});
}

SvTensor *sv_total(SvRun *run, SvTensor *x) {
  return sv_row_sums(run, sv_reshape(run, x, 1, x->rows * x->cols));
}

static void log_softmax_backward(SvRun *run, const SvTapeEntry *entry, SvTensor *dy) {
  SvTensor *shared = sv_mul(run, sv_apply(run, entry->out, SV_EXP), sv_row_sums(run, dy));
  sv_grad_add(run, entry->inputs[0], sv_sub(run, dy, shared), 1);
}

SvTensor *sv_log_softmax(SvRun *run, SvTensor *x) {
  SvTensor *y = sv_tensor_uninitialised(run, x->rows, x->cols);
  SV_KERNEL(run, y, log_softmax, sv_matrix(y), sv_matrix(x));
  return sv_tape_record(run, (SvTapeEntry){log_softmax_backward, y, {x}});
}

SvTensor *sv_log_softmax_segments(SvRun *run, SvTensor *x, SvSegments segments) {
  SvTensor *peaks = sv_reduce(run, sv_detach(run, x), segments, SV_MAX);
  SvTensor *shifted = sv_sub(run, x, sv_spread(run, peaks, segments));
  SvTensor *sums = sv_reduce(run, sv_apply(run, shifted, SV_EXP), segments, SV_SUM);
  /* The shift keeps an empty segment's logarithm finite. */
  SvTensor *logs = sv_apply(run, sv_scale(run, sums, 1, 1e-30F), SV_LOG);
  return sv_sub(run, shifted, sv_spread(run, logs, segments));
}

static SvNormArgs norm_args(const SvTapeEntry *entry) {
  SvTensor *const *inputs = entry->inputs;
  return (SvNormArgs){sv_matrix(entry->out), sv_matrix(inputs[0]), sv_tensor_data(inputs[1]),
                      inputs[2]->data,       inputs[3]->data,      entry->factor};
}

static void norm_backward(SvRun *run, const SvTapeEntry *entry, SvTensor *dy) {
  SvNormArgs args = norm_args(entry);
  SvTensor *dx = sv_tensor_uninitialised(run, dy->rows, dy->cols);
  SvTensor *normalised = sv_tensor_uninitialised(run, dy->rows, dy->cols);
  SV_KERNEL(run, dy, norm_grad, &args, sv_matrix(dy), sv_matrix(dx), sv_matrix(normalised));
  sv_grad_add(run, entry->inputs[0], dx, 1);
  sv_grad_add(run, entry->inputs[1], dx, 1);
  sv_grad_add(run, entry->inputs[2], sv_mul(run, dy, normalised), 1);
  sv_grad_add(run, entry->inputs[3], dy, 1);
}

SvTensor *sv_norm(SvRun *run, SvTensor *x, SvTensor *residual, SvTensor *gain, SvTensor *bias,
                  float epsilon) {
  sv_run_expect(run,
                gain->cols == x->cols && bias->cols == x->cols &&
                    (!residual || sv_same_shape(residual, x)),
                "norm");
  SvTapeEntry entry = {norm_backward,
                       sv_tensor_uninitialised(run, x->rows, x->cols),
                       {x, residual, gain, bias},
                       .factor = epsilon};
  SvNormArgs args = norm_args(&entry);
  SV_KERNEL(run, x, norm, &args);
  return sv_tape_record(run, entry);
}

void sv_norm_onto(SvRun *run, SvTensor *x, SvTensor *gain, SvTensor *bias, float epsilon,
                  SvTensor *out) {
  sv_run_expect(run,
                gain->cols == x->cols && bias->cols == x->cols && sv_same_shape(out, x) &&
                    !sv_wants_grad(run, x),
                "norm_onto");
  SvNormArgs args = {sv_matrix(out), sv_matrix(x), NULL, gain->data, bias->data, epsilon};
  SV_KERNEL(run, x, norm, &args);
}

SvTensor *sv_unit_rows(SvRun *run, SvTensor *x) {
  SvTensor *squares = sv_scale(run, sv_row_sums(run, sv_mul(run, x, x)), 1, 1e-12F);
  return sv_div(run, x, sv_apply(run, squares, SV_SQRT));
}
