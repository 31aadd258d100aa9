/* From the network's output to the odds that the thing occurs at all. */
#pragma once

#include "nn/dori/spans.h"

/* Log odds for a query that is as likely to occur as not. The prediction has its spans. */
float sv_presence_odds(const SvDoriConfig *config, const SvDoriInput *input,
                       const SvPrediction *prediction, float logit);
