/* Elementwise operations and their gradients. */
#include "nn/tensor/tape.h"

static void apply_backward(SvRun *run, const SvTapeEntry *entry, SvTensor *dy) {
  SvWrite write = SV_OVERWRITE;
  SvMatrix dx = sv_grad_of(run, entry->inputs[0], &write);
  SV_KERNEL(run, dy, apply_grad, dx, sv_matrix(dy), sv_matrix(entry->inputs[0]),
            sv_matrix(entry->out), entry->option, write);
}

SvTensor *sv_apply(SvRun *run, SvTensor *x, SvFunction function) {
  if (function == SV_IDENTITY)
    return x;
  SvTensor *y = sv_tensor_uninitialised(run, x->rows, x->cols);
  SV_KERNEL(run, y, apply, sv_matrix(y), sv_matrix(x), function);
  return sv_tape_record(run, (SvTapeEntry){apply_backward, y, {x}, .option = (int)function});
}

static void scale_backward(SvRun *run, const SvTapeEntry *entry, SvTensor *dy) {
  sv_grad_add(run, entry->inputs[0], dy, entry->factor);
}

SvTensor *sv_scale(SvRun *run, SvTensor *x, float factor, float shift) {
  SvTensor *y = sv_tensor_uninitialised(run, x->rows, x->cols);
  SV_KERNEL(run, y, scale, sv_matrix(y), sv_matrix(x), factor, shift, SV_OVERWRITE);
  return sv_tape_record(run, (SvTapeEntry){scale_backward, y, {x}, .factor = factor});
}

static SvTensor *binary(SvRun *run, SvTensor *a, SvTensor *b, SvBinary operation);

/* Adds dy (operation) other to a tensor's gradient, without a temporary unless it must be summed.
 */
static void grad_add_binary(SvRun *run, SvTensor *tensor, SvTensor *dy, SvTensor *other,
                            SvBinary operation) {
  if (!sv_wants_grad(run, tensor))
    return;
  if (sv_tensor_count(tensor) != sv_tensor_count(dy)) {
    sv_grad_add(run, tensor, binary(run, dy, other, operation), 1);
    return;
  }
  SvWrite write = SV_OVERWRITE;
  SvMatrix grad = sv_grad_of(run, tensor, &write);
  SV_KERNEL(run, dy, binary, grad, sv_matrix(dy), sv_matrix(other), operation, write);
}

static void binary_backward(SvRun *run, const SvTapeEntry *entry, SvTensor *dy) {
  SvTensor *a = entry->inputs[0], *b = entry->inputs[1];
  switch ((SvBinary)entry->option) {
  case SV_ADD:
  case SV_SUB:
    sv_grad_add(run, a, dy, 1);
    sv_grad_add(run, b, dy, entry->option == SV_ADD ? 1 : -1);
    break;
  case SV_MUL:
    grad_add_binary(run, a, dy, b, SV_MUL);
    grad_add_binary(run, b, dy, a, SV_MUL);
    break;
  case SV_DIV:
    grad_add_binary(run, a, dy, b, SV_DIV);
    if (sv_wants_grad(run, b))
      sv_grad_add(run, b, sv_div(run, sv_mul(run, dy, entry->out), b), -1);
    break;
  }
}

static int broadcast_size(SvRun *run, int a, int b) {
  sv_run_expect(run, a == b || a == 1 || b == 1, "an elementwise operation");
  return a == 1 ? b : a;
}

static SvTensor *binary(SvRun *run, SvTensor *a, SvTensor *b, SvBinary operation) {
  SvTensor *y = sv_tensor_uninitialised(run, broadcast_size(run, a->rows, b->rows),
                                        broadcast_size(run, a->cols, b->cols));
  SV_KERNEL(run, y, binary, sv_matrix(y), sv_matrix(a), sv_matrix(b), operation, SV_OVERWRITE);
  return sv_tape_record(run, (SvTapeEntry){binary_backward, y, {a, b}, .option = (int)operation});
}

SvTensor *sv_add(SvRun *run, SvTensor *a, SvTensor *b) {
  return binary(run, a, b, SV_ADD);
}

SvTensor *sv_sub(SvRun *run, SvTensor *a, SvTensor *b) {
  return binary(run, a, b, SV_SUB);
}

SvTensor *sv_mul(SvRun *run, SvTensor *a, SvTensor *b) {
  return binary(run, a, b, SV_MUL);
}

SvTensor *sv_div(SvRun *run, SvTensor *a, SvTensor *b) {
  return binary(run, a, b, SV_DIV);
}

SvTensor *sv_dropout(SvRun *run, SvTensor *x, float rate) {
  if (!run->options.dropout || rate <= 0 || !sv_run_expect(run, rate < 1, "dropout"))
    return x;
  SvTensor *mask = sv_tensor_uninitialised(run, x->rows, x->cols);
  guint32 seed = g_rand_int(sv_run_random(run)), threshold = (guint32)((double)rate * G_MAXUINT32);
  SV_KERNEL(run, mask, draw_mask, sv_matrix(mask), seed, threshold, 1 / (1 - rate));
  return sv_mul(run, x, mask);
}

SvTensor *sv_standardise(SvRun *run, const guint8 *pixels, int count, const SvColourScale *scale) {
  SvTensor *y = sv_tensor_uninitialised(run, count, 3);
  SV_KERNEL(run, y, standardise, sv_matrix(y), pixels, scale);
  return y;
}
