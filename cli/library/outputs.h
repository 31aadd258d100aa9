/* The index files that "svgraph index -o" writes into a folder. */
#pragma once

#include "cli/inputs/loading.h"

/* A path for each input: a.svx for a.mp4, in the subfolder that it has below its argument. Inputs
 * that would share a name each get a tag. Every shard works out the same paths. */
GPtrArray *sv_outputs_plan(const GPtrArray *inputs, const char *const *arguments,
                           const char *folder);

/* Whether the planned file holds the input's tracks as they would be made now. */
gboolean sv_output_is_current(const char *planned, const SvInput *input);

/* Another video's index is never replaced: the new one gets a tag instead. */
gboolean sv_output_write(const char *planned, const SvInput *input, const SvTimeline *timeline,
                         GError **error);
