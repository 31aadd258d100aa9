#include "nn/tensor/self_check.h"

#include <math.h>

#include "nn/tensor/store.h"
#include "nn/tensor/tape.h"

enum {
  ROWS = 21,
  HEADS = 2,
  WIDTH = 64,
  PROJECTED = 3 * WIDTH,
  HIDDEN = 20,
};

/* Results lie within +-1. Half precision stays ten times closer than this. */
#define TOLERANCE 0.01F

static const float *values(SvRun *run, int count, float spread) {
  float *drawn = sv_run_scratch_new(run, float, count);
  for (int i = 0; i < count; i++)
    drawn[i] = spread * (float)g_rand_double_range(sv_run_random(run), -1, 1);
  return drawn;
}

static SvTensor *tensor(SvRun *run, int rows, int cols, float spread) {
  return sv_tensor_new(run, rows, cols, values(run, rows * cols, spread));
}

/* A norm, products of both precisions, attention and a GRU, each fed by the one before. */
static SvTensor *forward(SvRun *run, const SvWeights *project, const SvWeights *gate) {
  const SvSegments segments = {2, (const int[]){0, 4, ROWS}};
  SvTensor *gain = tensor(run, 1, WIDTH, 1), *x = tensor(run, ROWS, WIDTH, 1);
  x = sv_norm(run, x, NULL, gain, gain, 1e-5F);
  x = sv_read_once(sv_linear(run, sv_read_once(x), project, SV_IDENTITY, NULL));
  x = sv_attention(run, (SvColumns){x, 0}, (SvColumns){x, WIDTH}, (SvColumns){x, 2 * WIDTH},
                   &(SvAttention){HEADS, WIDTH, segments, segments});
  SvGruDirection direction = {sv_linear(run, x, gate, SV_IDENTITY, NULL),
                              tensor(run, 3 * HIDDEN, HIDDEN, 0.4F)};
  return sv_gru(run, (SvGruDirection[]){direction, direction}, segments);
}

static const float *compute(SvRun *run, gboolean pack, GError **error) {
  g_autoptr(SvStore) store = sv_store_new(run->device, 0);
  const float *matrix = values(run, PROJECTED * WIDTH, 0.25F);
  SvWeights *project = sv_store_pack(store, PROJECTED, WIDTH, matrix, values(run, PROJECTED, 1));
  SvWeights *gate =
      sv_store_pack(store, 3 * HIDDEN, WIDTH, values(run, 3 * HIDDEN * WIDTH, 0.25F), NULL);
  if (!sv_store_finish(store, error))
    return NULL;
  if (pack)
    project->packed = run->backend->pack(run->device, matrix, PROJECTED, WIDTH);
  return sv_tensor_read(run, forward(run, project, gate), error);
}

gboolean sv_self_check(SvDevice *device, SvDevice *cpu, GError **error) {
  const SvRunOptions options = {.threads = 1};
  g_autoptr(SvRun) run = sv_run_new(device, &options);
  g_autoptr(SvRun) reference = sv_run_new(cpu, &options);
  const float *actual = compute(run, TRUE, error);
  const float *expected = actual ? compute(reference, FALSE, error) : NULL;
  for (int i = 0; expected && i < ROWS * 2 * HIDDEN; i++)
    if (!(fabsf(actual[i] - expected[i]) <= TOLERANCE))
      return sv_fail(error, SV_ERROR_DEVICE,
                     "its results differ from the CPU's; update the driver, or use cpu");
  return expected != NULL;
}
