/* From distributions of the start and the end to ranked spans. */
#pragma once

#include "nn/dori/network.h"

/* In steps or in seconds; the end is not part of it. */
typedef struct {
  double start, end;
} SvSpan;

double sv_span_iou(SvSpan a, SvSpan b);

typedef struct {
  SvSpan steps;
  float mass; /* the probability that the true span overlaps this one, and no earlier one */
} SvRankedSpan;

#define SV_MAX_SPANS 16

/* The network's results for one input, on the host. They live as long as the run's tensors. */
typedef struct {
  int step_count;
  const float *log_start, *log_end;
  const float *inside;    /* logits; NULL if the head has none */
  const float *attention; /* [words, SV_RELATION_COUNT] */
  float presence;         /* a logit */
  int span_count;
  SvRankedSpan spans[SV_MAX_SPANS]; /* best first; none overlap */
} SvPrediction;

/* Fills the spans from the distributions. */
void sv_prediction_decode(SvPrediction *prediction, const SvDoriConfig *config);

/* Runs the network and decodes: one prediction an input, in the run's scratch memory. */
SvPrediction *sv_dori_predict(const SvDori *dori, SvRun *run, const SvDoriInput *inputs, int count,
                              GError **error);
