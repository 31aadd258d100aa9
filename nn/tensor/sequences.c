/* Operations over whole sequences: the GRU and attention. */
#include "nn/tensor/tape.h"

typedef struct {
  SvGruArgs args;
  const int *host_offsets;
} GruDetails;

static gboolean segments_cover(SvSegments segments, int rows) {
  return sv_segments_fit(segments, rows) && segments.offsets[0] == 0 &&
         segments.offsets[segments.count] == rows;
}

/* The state that each step started from. */
static SvTensor *previous_states(SvRun *run, SvTensor *states, const GruDetails *details) {
  int *previous = sv_run_scratch_new(run, int, states->rows);
  for (int segment = 0; segment < details->args.segments.count; segment++) {
    int start = details->host_offsets[segment], end = details->host_offsets[segment + 1];
    for (int row = start; row < end; row++) {
      int from = details->args.reverse ? row + 1 : row - 1;
      previous[row] = from >= start && from < end ? from : -1;
    }
  }
  return sv_gather(run, states, previous, states->rows);
}

static void gru_backward(SvRun *run, const SvTapeEntry *entry, SvTensor *dy) {
  const GruDetails *details = entry->details;
  SvTensor *dgates = sv_tensor_uninitialised(run, dy->rows, 3 * dy->cols);
  SvTensor *drecurrent = sv_tensor_uninitialised(run, dy->rows, 3 * dy->cols);
  SV_KERNEL(run, dy, gru_grad, &details->args, sv_matrix(dy), sv_matrix(dgates),
            sv_matrix(drecurrent));
  sv_grad_add(run, entry->inputs[0], dgates, 1);
  sv_grad_add_product(run, entry->inputs[1], drecurrent, previous_states(run, entry->out, details),
                      1, SV_TRANSPOSE_A);
  sv_grad_add(run, entry->inputs[2], drecurrent, 1);
}

SvTensor *sv_gru(SvRun *run, SvTensor *gates, SvTensor *recurrent, SvTensor *bias,
                 SvSegments segments, gboolean reverse) {
  int hidden = recurrent->cols;
  sv_run_expect(run,
                gates->cols == 3 * hidden && recurrent->rows == 3 * hidden &&
                    (!bias || bias->cols == 3 * hidden) && segments_cover(segments, gates->rows),
                "gru");
  SvTensor *y = sv_tensor_uninitialised(run, gates->rows, hidden);
  SvTensor *saved = run->recording ? sv_tensor_uninitialised(run, gates->rows, 4 * hidden) : NULL;
  SvSegments uploaded = {segments.count,
                         sv_run_upload_ints(run, segments.offsets, segments.count + 1)};
  GruDetails details = {
      {sv_matrix(y), sv_matrix(gates), sv_matrix(recurrent), sv_tensor_data(bias),
       sv_tensor_data(saved), uploaded, reverse},
      sv_run_remember(run, segments.offsets, sizeof(int) * (segments.count + 1)),
  };
  SV_KERNEL(run, y, gru, &details.args);
  return sv_tape_record(run,
                        (SvTapeEntry){gru_backward,
                                      y,
                                      {gates, recurrent, bias},
                                      .details = sv_run_remember(run, &details, sizeof details)});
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
  SV_KERNEL(run, y, attention, args);
  return y;
}

SvTensor *sv_attention(SvRun *run, SvColumns q, SvColumns k, SvColumns v,
                       const SvAttention *shape) {
  sv_run_expect(run, shape->keys.count == shape->queries.count, "attention");
  SvAttentionArgs args = {.k = checked_columns(run, k, shape->width, shape->keys),
                          .v = checked_columns(run, v, shape->width, shape->keys),
                          .shape = shape};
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
