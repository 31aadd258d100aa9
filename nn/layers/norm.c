#include "nn/layers/norm.h"

SvNorm sv_norm_load(SvStore *store, int width, float epsilon, const char *name, ...) {
  va_list arguments;
  va_start(arguments, name);
  g_autofree char *layer = g_strdup_vprintf(name, arguments);
  va_end(arguments);
  SvNorm norm = {.epsilon = epsilon};
  norm.gain = sv_store_tensor(store, 1, width, (SvInit){.centre = 1}, "%s.weight", layer);
  norm.bias = sv_store_tensor(store, 1, width, (SvInit){0}, "%s.bias", layer);
  return norm;
}

SvTensor *sv_norm_forward(const SvNorm *norm, SvRun *run, SvTensor *x, SvTensor *residual) {
  return sv_norm(run, x, residual, norm->gain, norm->bias, norm->epsilon);
}
