/* What was seen, which makes the graph of a video in which nothing is said. */
#pragma once

#include "nn/results/graph.h"
#include "nn/timeline/record.h"

typedef struct SvSightings SvSightings;

SvSightings *sv_sightings_new(void);
void sv_sightings_free(SvSightings *sightings);

/* Takes SV_RECORD_OBJECTS in any order, repeats too. */
void sv_sightings_add(SvSightings *sightings, const SvRecord *objects);

/* Keywords and nodes are the things seen, weighed by their time on screen. A directed edge leads to
 * a thing from the one that it joined ("with") or followed ("then"); undirected edges join things
 * that were seen together. */
void sv_sightings_fill(const SvSightings *sightings, SvGraph *graph);
