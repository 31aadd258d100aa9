/* Layer norm with its weights. */
#pragma once

#include "nn/tensor/store.h"

typedef struct {
  SvTensor *gain, *bias;
  float epsilon;
} SvNorm;

/* NAME.weight and NAME.bias. */
SvNorm sv_norm_load(SvStore *store, int width, float epsilon, const char *name, ...)
    G_GNUC_PRINTF(4, 5);

/* residual may be NULL. */
SvTensor *sv_norm_forward(const SvNorm *norm, SvRun *run, SvTensor *x, SvTensor *residual);
