/* A stack of bidirectional GRUs, with PyTorch's tensor names. */
#pragma once

#include "nn/tensor/store.h"

#define SV_BIGRU_MAX_LAYERS 4

typedef struct {
  int in, hidden, layers;
  gboolean bias;
  float dropout; /* between layers */
} SvBiGruShape;

typedef struct {
  SvBiGruShape shape;
  struct {
    SvWeights *input;
    SvTensor *recurrent, *recurrent_bias;
  } directions[SV_BIGRU_MAX_LAYERS][2];
} SvBiGru;

void sv_bigru_load(SvBiGru *gru, SvStore *store, const char *name, SvBiGruShape shape);

/* x [N, in] to [N, 2 * hidden]: the forward states, then the backward ones. */
SvTensor *sv_bigru_forward(const SvBiGru *gru, SvRun *run, SvTensor *x, SvSegments segments);
