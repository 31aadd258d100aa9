/* Where a moment ends, given where it starts: a small GRU reads on from the start. DORi predicts
 * the two apart, so it cannot tell which end belongs to which start when several places fit. */
#pragma once

#include "nn/dori/input.h"
#include "nn/layers/recurrent.h"

typedef struct {
  int reach; /* the most steps that it reads */
  SvWeights *states, *end;
  SvBiGru gru;
} SvExtentReader;

void sv_extent_reader_load(SvExtentReader *reader, SvStore *store, int width, int reach);

/* Steps of a batch at which a moment may start. */
typedef struct {
  int input, step;
} SvStart;

typedef struct {
  const SvDoriInput *inputs;
  SvSegments steps;
  SvTensor *states, *log_end; /* of the temporal graph, a row a step */
} SvExtentBatch;

/* For each start, the logarithms of a distribution over the last step, from the start on: a column
 * that `ends` cuts up. */
SvTensor *sv_extent_read(const SvExtentReader *reader, SvRun *run, const SvExtentBatch *batch,
                         const SvStart *starts, int count, SvSegments *ends);
