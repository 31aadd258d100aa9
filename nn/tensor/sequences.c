/* Operations over whole sequences: the GRU and attention. */
#include "nn/tensor/tape.h"

typedef struct {
  SvGruArgs args[2];
  SvTensor *biases[2];
} GruDetails;

static gboolean segments_cover(SvSegments segments, int rows) {
  return sv_segments_fit(segments, rows) && segments.offsets[0] == 0 &&
         segments.offsets[segments.count] == rows;
}

/* The state that each step of one direction started from. */
static SvTensor *previous_states(SvRun *run, SvTensor *states, const SvGruArgs *args) {
  int *previous = sv_run_scratch_new(run, int, states->rows);
  for (int segment = 0; segment < args->segments.count; segment++) {
    int start = args->segments.offsets[segment], end = args->segments.offsets[segment + 1];
    for (int row = start; row < end; row++) {
      int from = args->reverse ? row + 1 : row - 1;
      previous[row] = from >= start && from < end ? 2 * from + args->reverse : -1;
    }
  }
  return sv_gather(run, sv_tensor_view(run, states, 0, 2 * states->rows, states->cols / 2),
                   previous, states->rows);
}

static SvMatrix direction_of(const SvTensor *both, int reverse) {
  int hidden = both->cols / 2;
  return sv_matrix_part(sv_matrix(both), 0, reverse * hidden, both->rows, hidden);
}

static void gru_backward(SvRun *run, const SvTapeEntry *entry, SvTensor *dy) {
  const GruDetails *details = entry->details;
  SvTensor *dgates[2], *drecurrent[2];
  SvGruGradients gradients[2];
  for (int i = 0; i < 2; i++) {
    dgates[i] = sv_tensor_uninitialised(run, dy->rows, entry->inputs[i]->cols);
    drecurrent[i] = sv_tensor_uninitialised(run, dy->rows, entry->inputs[i]->cols);
    gradients[i] =
        (SvGruGradients){direction_of(dy, i), sv_matrix(dgates[i]), sv_matrix(drecurrent[i])};
  }
  SV_KERNEL(run, dy, gru_grad, details->args, gradients);
  for (int i = 0; i < 2; i++) {
    sv_grad_add(run, entry->inputs[i], dgates[i], 1);
    sv_grad_add_product(run, entry->inputs[2 + i], drecurrent[i],
                        previous_states(run, entry->out, &details->args[i]), 1, SV_TRANSPOSE_A);
    sv_grad_add(run, details->biases[i], drecurrent[i], 1);
  }
}

SvTensor *sv_gru(SvRun *run, const SvGruDirection directions[2], SvSegments segments) {
  int rows = directions[0].gates->rows, hidden = directions[0].recurrent->cols;
  sv_run_expect(run, segments_cover(segments, rows), "gru");
  segments.offsets = sv_run_remember(run, segments.offsets, sizeof(int) * (segments.count + 1));
  GruDetails *details = sv_run_scratch_new(run, GruDetails, 1);
  SvTapeEntry entry = {gru_backward, sv_tensor_uninitialised(run, rows, 2 * hidden),
                       .details = details};
  for (int i = 0; i < 2; i++) {
    SvTensor *gates = entry.inputs[i] = directions[i].gates;
    SvTensor *recurrent = entry.inputs[2 + i] = directions[i].recurrent;
    SvTensor *bias = details->biases[i] = directions[i].bias;
    sv_run_expect(run,
                  gates->rows == rows && gates->cols == 3 * hidden &&
                      recurrent->rows == 3 * hidden && recurrent->cols == hidden &&
                      (!bias || bias->cols == 3 * hidden),
                  "gru");
    SvTensor *saved = run->recording ? sv_tensor_uninitialised(run, rows, 4 * hidden) : NULL;
    details->args[i] = (SvGruArgs){direction_of(entry.out, i),
                                   sv_matrix(gates),
                                   sv_matrix(recurrent),
                                   sv_tensor_data(bias),
                                   sv_tensor_data(saved),
                                   segments,
                                   i};
  }
  SV_KERNEL(run, entry.out, gru, details->args);
  return sv_tape_record(run, entry);
}

static SvMatrix checked_columns(SvRun *run, SvColumns columns, int width, SvSegments segments) {
  SvTensor *tensor = columns.tensor;
  sv_run_expect(run,
                columns.first >= 0 && columns.first + width <= tensor->cols &&
                    sv_segments_fit(segments, tensor->rows),
                "attention");
  sv_run_expect(run, !sv_wants_grad(run, tensor), "attention, which has no gradient");
  return sv_matrix_part(sv_matrix(tensor), 0, columns.first, tensor->rows, width);
}

static int segment_length(SvSegments segments, int index) {
  return segments.offsets[index + 1] - segments.offsets[index];
}

static SvTensor *attend(SvRun *run, SvColumns q, SvAttentionArgs *args) {
  const SvAttention *shape = args->shape;
  sv_run_expect(run,
                shape->heads > 0 && shape->width % shape->heads == 0 &&
                    segments_cover(shape->queries, q.tensor->rows),
                "attention");
  for (int i = 0; i < shape->queries.count && sv_run_alive(run); i++) {
    int queries = segment_length(shape->queries, i);
    int keys = args->caches ? args->caches[i]->length : segment_length(shape->keys, i);
    sv_run_expect(run, keys >= (shape->causal ? queries : MIN(queries, 1)),
                  "attention without keys");
  }
  SvTensor *y = sv_tensor_uninitialised(run, q.tensor->rows, shape->width);
  args->out = sv_matrix(y);
  args->q = checked_columns(run, q, shape->width, shape->queries);
  args->rounded = q.tensor->rounded;
  SV_KERNEL(run, y, attention, args);
  return y;
}

SvTensor *sv_attention(SvRun *run, SvColumns q, SvColumns k, SvColumns v,
                       const SvAttention *shape) {
  sv_run_expect(run, shape->keys.count == shape->queries.count, "attention");
  SvAttentionArgs args = {.k = checked_columns(run, k, shape->width, shape->keys),
                          .v = checked_columns(run, v, shape->width, shape->keys),
                          .shape = shape,
                          .read_once =
                              q.tensor->read_once && k.tensor->read_once && v.tensor->read_once};
  return attend(run, q, &args);
}

SvKeyCache *sv_key_cache_new(SvRun *run, int capacity, int heads, int width) {
  SvKeyCache *cache =
      sv_run_remember(run, &(SvKeyCache){capacity, 0, heads, width}, sizeof(SvKeyCache));
  if (sv_run_expect(run, capacity >= 0 && heads > 0 && width % heads == 0, "a key cache"))
    cache->data = sv_run_allocate(run, run->backend->key_cache_size(cache));
  return cache;
}

void sv_key_cache_append(SvRun *run, SvKeyCache *const *caches, SvColumns k, SvColumns v,
                         SvSegments segments) {
  for (int i = 0; i < segments.count; i++) {
    SvKeyCache *cache = caches[i];
    int rows = segment_length(segments, i), first = segments.offsets[i];
    SvMatrix keys = checked_columns(run, k, cache->width, segments);
    SvMatrix values = checked_columns(run, v, cache->width, segments);
    if (!sv_run_expect(run, cache->length + rows <= cache->capacity, "a full key cache") ||
        !sv_run_alive(run))
      return;
    run->backend->key_cache_append(run, cache, sv_matrix_part(keys, first, 0, rows, cache->width),
                                   sv_matrix_part(values, first, 0, rows, cache->width));
    cache->length += rows;
  }
}

void sv_key_cache_truncate(SvKeyCache *cache, int length) {
  cache->length = CLAMP(length, 0, cache->length);
}

SvTensor *sv_attention_cached(SvRun *run, SvColumns q, SvKeyCache *const *caches,
                              const SvAttention *shape, SvTensor **weights) {
  int capacity = 0;
  for (int i = 0; i < shape->queries.count; i++) {
    sv_run_expect(run, caches[i]->heads == shape->heads && caches[i]->width == shape->width,
                  "attention");
    capacity = MAX(capacity, caches[i]->capacity);
  }
  SvAttentionArgs args = {.shape = shape, .caches = caches};
  if (weights) {
    *weights = sv_tensor_new(run, q.tensor->rows * shape->heads, capacity, NULL);
    args.weights = sv_matrix(*weights);
  }
  return attend(run, q, &args);
}
