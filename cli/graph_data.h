/* The videos that the graph head is trained and scored on, with their annotations. */
#pragma once

#include "cli/options.h"
#include "nn/train/graph/metrics.h"

typedef struct {
  GPtrArray *videos;      /* SvJudged */
  GPtrArray *annotations; /* which they point into */
} SvGraphData;

/* Each argument is an INPUT, or a data set: a folder with media/ or narration/, and annotations. */
gboolean sv_graph_data_load(SvGraphData *data, const char *const *arguments,
                            const SvOptions *options, GError **error);
void sv_graph_data_clear(SvGraphData *data);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SvGraphData, sv_graph_data_clear)

/* An input's file name, without its extension. */
char *sv_video_name(const char *input);
