/* The spatial graph: within each step, an activity node, human nodes and object nodes exchange
 * messages that are conditioned on the query. */
#pragma once

#include "nn/tensor/store.h"

/* The linguistic nodes. */
typedef enum {
  SV_SUBJECT_OBJECT,
  SV_VERB_OBJECT,
  SV_SUBJECT_VERB,
  SV_RELATION_COUNT,
} SvRelation;

typedef enum {
  SV_NODE_ACTIVITY,
  SV_NODE_OBJECT,
  SV_NODE_HUMAN,
  SV_NODE_TYPE_COUNT,
} SvNodeType;

/* An affine map of two vectors joined, kept in halves: one half is often the same for many rows. */
typedef struct {
  SvWeights *first, *second;
} SvPairMap;

typedef struct {
  SvPairMap conditions[SV_NODE_TYPE_COUNT]; /* the paper's Phi: language, node */
  SvPairMap messages[SV_RELATION_COUNT];    /* the paper's Psi: receiver, sender */
  SvWeights *updates[SV_NODE_TYPE_COUNT];
  /* Each round multiplies the nodes together, which a high learning rate makes explode. */
  gboolean bounded;
} SvSpatialGraph;

void sv_spatial_graph_load(SvSpatialGraph *graph, SvStore *store, int width);

typedef struct {
  SvTensor *embedded;           /* a row a node; NULL if the batch has no node of this type */
  SvSegments by_step, by_input; /* the same rows, cut in two ways */
} SvVisualNodes;

/* language: a row an input. Returns the activity nodes after `rounds` rounds. */
SvTensor *sv_spatial_graph_forward(const SvSpatialGraph *graph, SvRun *run,
                                   SvTensor *const language[SV_RELATION_COUNT],
                                   const SvVisualNodes nodes[SV_NODE_TYPE_COUNT], int rounds);
