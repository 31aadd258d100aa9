/* How well the query matches the pictures, and where those change. */
#include "nn/dori/channels.h"

#include <math.h>

#define GAIN 0.33F     /* brings standard deviations to the range of the other channels */
#define AROUND 5       /* steps to either side */
#define SCENE_STEPS 3  /* compared on either side of a change */
#define LIKENESS 0.35F /* the drop in cosine for which a neighbour's weight falls by e */

typedef struct {
  const SvPrepared **shown; /* for each step; NULL where there is no picture */
  float *likeness;          /* [steps, AROUND]: the cosine to each of the steps that follow */
  int count;
} Pictures;

static float cosine(const Pictures *pictures, int a, int b) {
  if (!pictures->shown[a] || !pictures->shown[b])
    return 0;
  return sv_prepared_cosine(pictures->shown[a], 0, pictures->shown[b], 0);
}

static float likeness(const Pictures *pictures, int a, int b) {
  if (MIN(a, b) < 0 || MAX(a, b) >= pictures->count)
    return 0;
  return a == b ? 1 : pictures->likeness[MIN(a, b) * AROUND + ABS(a - b) - 1];
}

static float scene_change(const Pictures *pictures, int t) {
  float most = 0;
  for (int before = t - SCENE_STEPS; before < t; before++)
    for (int after = t; after < t + SCENE_STEPS; after++)
      most = fmaxf(most, likeness(pictures, before, after));
  return 1 - most;
}

static float match_around(const SvChannels *channels, const Pictures *pictures, int t) {
  float sum = 0, total = 0;
  for (int other = MAX(0, t - AROUND); other <= t + AROUND && other < pictures->count; other++) {
    float weight = expf((likeness(pictures, t, other) - 1) / LIKENESS);
    sum += weight * *sv_channel(channels, other, SV_CHANNEL_PICTURE);
    total += weight;
  }
  return sum / total;
}

static void compare_over_time(const SvChannels *channels, const Pictures *pictures, float mean) {
  for (int t = 0; t < pictures->count; t++) {
    if (!pictures->shown[t])
      continue;
    *sv_channel(channels, t, SV_CHANNEL_HAS_PICTURE) = 1;
    *sv_channel(channels, t, SV_CHANNEL_PICTURE_MEAN) = mean;
    *sv_channel(channels, t, SV_CHANNEL_PICTURE_AROUND) = match_around(channels, pictures, t);
    *sv_channel(channels, t, SV_CHANNEL_CUT_BEFORE) = 1 - likeness(pictures, t - 1, t);
    *sv_channel(channels, t, SV_CHANNEL_CUT_AFTER) = 1 - likeness(pictures, t, t + 1);
    *sv_channel(channels, t, SV_CHANNEL_SCENE_CHANGE) = scene_change(pictures, t);
  }
  int best =
      sv_channels_set_share(channels, SV_CHANNEL_PICTURE_SHARE, SV_CHANNEL_PICTURE_AROUND, 0.25F);
  for (int t = 0; t < pictures->count; t++)
    *sv_channel(channels, t, SV_CHANNEL_LIKE_BEST_PICTURE) = cosine(pictures, t, best);
}

float *sv_channels_add_pictures(const SvChannels *channels, int width) {
  Pictures pictures = {.count = channels->view->count};
  pictures.shown = sv_run_scratch_new(channels->run, const SvPrepared *, pictures.count);
  int shown = 0;
  for (int t = 0; t < pictures.count; t++) {
    pictures.shown[t] = sv_view_shown(channels->view, SV_TRACK_PICTURE, t);
    shown += pictures.shown[t] != NULL;
  }
  if (!shown)
    return NULL;
  pictures.likeness = sv_run_scratch_new(channels->run, float, pictures.count *AROUND);
  float *vectors = sv_run_scratch_new(channels->run, float, (gsize)pictures.count *width);
  float mean = 0;
  for (int t = 0; t < pictures.count; t++) {
    if (!pictures.shown[t])
      continue;
    for (int gap = 1; gap <= AROUND && t + gap < pictures.count; gap++)
      pictures.likeness[t * AROUND + gap - 1] = cosine(&pictures, t, t + gap);
    sv_prepared_add_to(pictures.shown[t], 0, SV_CONTENT_LENGTH, vectors + (gsize)t * width);
    float match = GAIN * sv_query_picture_match(channels->query, pictures.shown[t]);
    *sv_channel(channels, t, SV_CHANNEL_PICTURE) = match;
    mean += match / shown;
  }
  compare_over_time(channels, &pictures, mean);
  return vectors;
}
