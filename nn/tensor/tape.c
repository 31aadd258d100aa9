#include "nn/tensor/tape.h"

SvTensor *sv_tape_record(SvRun *run, SvTapeEntry entry) {
  gboolean wanted = FALSE;
  for (gsize i = 0; run->recording && i < G_N_ELEMENTS(entry.inputs); i++)
    wanted |= sv_wants_grad(run, entry.inputs[i]);
  if (wanted) {
    entry.out->taped = TRUE;
    entry.previous = run->last_entry;
    run->last_entry = sv_run_remember(run, &entry, sizeof entry);
  }
  return entry.out;
}

static float *existing_grad(SvRun *run, const SvTensor *tensor) {
  return tensor->parameter ? g_hash_table_lookup(run->parameter_grads, tensor) : tensor->grad;
}

SvMatrix sv_grad_of(SvRun *run, SvTensor *tensor, SvWrite *write) {
  if (!sv_wants_grad(run, tensor))
    return (SvMatrix){0};
  SvMatrix grad = sv_matrix(tensor);
  grad.data = existing_grad(run, tensor);
  if (write)
    *write = grad.data ? SV_ACCUMULATE : SV_OVERWRITE;
  if (grad.data)
    return grad;
  grad.data = (write ? sv_tensor_uninitialised(run, grad.rows, grad.cols)
                     : sv_tensor_new(run, grad.rows, grad.cols, NULL))
                  ->data;
  if (tensor->parameter)
    g_hash_table_insert(run->parameter_grads, tensor, grad.data);
  else
    tensor->grad = grad.data;
  return grad;
}

void sv_grad_add(SvRun *run, SvTensor *tensor, SvTensor *gradient, float factor) {
  if (!sv_wants_grad(run, tensor))
    return;
  if (tensor->rows != gradient->rows)
    gradient = sv_reduce(run, gradient, sv_segments_even(run, 1, gradient->rows), SV_SUM);
  if (tensor->cols != gradient->cols)
    gradient = sv_row_sums(run, gradient);
  SvWrite write = SV_OVERWRITE;
  SvMatrix grad = sv_grad_of(run, tensor, &write);
  SV_KERNEL(run, tensor, scale, grad, sv_matrix(gradient), factor, 0, write);
}

void sv_run_backward(SvRun *run, SvTensor *loss) {
  run->recording = FALSE;
  sv_grad_add(run, loss, sv_scale(run, sv_tensor_new(run, loss->rows, loss->cols, NULL), 1, 1), 1);
  for (const SvTapeEntry *entry = run->last_entry; entry && sv_run_alive(run);
       entry = entry->previous) {
    SvTensor dy = {entry->out->rows, entry->out->cols, entry->out->grad};
    if (dy.data && sv_tensor_count(&dy) > 0)
      entry->backward(run, entry, &dy);
  }
  run->last_entry = NULL;
  run->recording = run->options.tape;
}

SvTensor *sv_run_gradient(SvRun *run, const SvTensor *parameter) {
  SvTensor grad = {parameter->rows, parameter->cols, existing_grad(run, parameter)};
  return grad.data ? sv_detach(run, &grad) : sv_tensor_new(run, grad.rows, grad.cols, NULL);
}
