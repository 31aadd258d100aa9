/* SVGraph (Schiappa and Rawat): semantic attention (3.2), message passing (3.3), Semantic
 * Assignment (3.4) and readout (3.5). */
#pragma once

#include "nn/svgraph/fusion.h"

#define SV_LEXICON_WIDTH 32

typedef struct {
  SvWeights *conv;
  SvTensor *time_kernel, *node_kernel;
} SvMessageLayer;

typedef struct {
  SvGraphConfig config;
  SvFusion fusion;
  SvTensor *lexicon;
  SvWeights *embed, *query, *key, *value;
  SvMessageLayer layers[SV_GRAPH_MAX_LAYERS];
  SvWeights *readout_conv, *readout;
} SvGraphNetwork;

void sv_graph_network_load(SvGraphNetwork *network, SvStore *store, const SvGraphConfig *config);

/* The occupied cells of a grid of [windows, height, width]. */
typedef struct {
  int height, width, count;
  const int *cells; /* ascending */
  SvTensor *values; /* [count, channels] */
} SvLevel;

typedef struct {
  SvTensor *words;    /* [words, any]: the input, with its spellings */
  SvTensor *attended; /* [words, channels]: the paper's NE */
  int windows;
  struct {
    SvLevel passed;     /* before pooling; the first layer has a row a word */
    const int *parents; /* the row after pooling of each row before it */
    SvLevel pooled;
    const int *members; /* the rows that were pooled, in groups */
    SvTensor *winners;  /* for each pooled value, its place in `members` */
  } layers[SV_GRAPH_MAX_LAYERS];
} SvGraphPass;

SvGraphPass sv_graph_forward(const SvGraphNetwork *network, SvRun *run, const SvGraphBatch *batch);

/* [words, channels]: each word with the messages that reached it at every layer. */
SvTensor *sv_graph_nodes(const SvGraphNetwork *network, SvRun *run, const SvGraphPass *pass);

/* [words, 1]: how strongly each word's node is activated, as a logit. */
SvTensor *sv_graph_activation(SvRun *run, const SvGraphPass *pass);

/* For each word, how many channels of the last layer lead back to it through the pooling indices.
 * The words with any are the selected ones. Lives in the run's arena. */
const int *sv_graph_assign(const SvGraphNetwork *network, SvRun *run, const SvGraphPass *pass,
                           GError **error);

/* [windows, channels], of length 1. */
SvTensor *sv_graph_readout(const SvGraphNetwork *network, SvRun *run, const SvGraphPass *pass);
