/* From distributions of the start and the end to ranked spans. */
#pragma once

#include "nn/dori/network.h"

#include <math.h>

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

/* The network's results for one input, on the host. */
typedef struct {
  int step_count;
  float *log_start, *log_end;
  float *inside;    /* logits; NULL if the head has none */
  float *attention; /* [words, SV_RELATION_COUNT] */
  float presence;   /* a logit */
  int span_count;
  SvRankedSpan spans[SV_MAX_SPANS]; /* best first; none overlap */
} SvPrediction;

void sv_prediction_clear(SvPrediction *prediction);

/* Runs the network and decodes: one prediction an input, for the caller to clear. */
gboolean sv_dori_predict(const SvDori *dori, SvRun *run, const SvDoriInput *inputs, int count,
                         SvPrediction *predictions, GError **error);

static inline float sv_sigmoid(float logit) {
  return 1 / (1 + expf(-logit));
}
