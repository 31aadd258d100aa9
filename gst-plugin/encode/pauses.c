#include "gst-plugin/encode/pauses.h"

#include <math.h>

#include "nn/encoders/speech/speech.h"

#define PERIOD_SECONDS 300
/* A pause is this share of the mean power. The share doubles every few seconds until one is found.
 */
#define QUIET 0.002
#define DOUBLING_SECONDS 4

gboolean gst_svg_pauses_add(GstSvgPauses *self, const float *samples, gsize count) {
  if (count == 0)
    return FALSE;
  double energy = 0;
  for (gsize i = 0; i < count; i++)
    energy += (double)samples[i] * samples[i];
  double power = MAX(energy / count, self->latest_power);
  self->latest_power = energy / count;
  self->energy += energy;
  self->count += count;
  double overdue = (double)self->count / SV_SAMPLE_RATE - PERIOD_SECONDS;
  return overdue >= 0 &&
         power <= QUIET * exp2(overdue / DOUBLING_SECONDS) * self->energy / self->count;
}
