/* Attention over cached keys and values. A decoding step reads the whole cache, so memory traffic
 * is its cost: values are 16-bit integers with a scale for each key and head. */
#include "nn/cpu/kernels.h"
#include "nn/cpu/vector.h"

/* As many sums as stay in registers. */
#define BLOCK 64
#define ROWS_AHEAD 16

typedef struct {
  int depth, padded_depth, capacity;
  float *key_scales, *value_scales; /* [capacity] */
  gint16 *keys;                     /* [capacity / BLOCK][depth][BLOCK] */
  gint16 *values;                   /* [padded_depth / BLOCK][capacity][BLOCK] */
} Head;

static Head head_shape(const SvKeyCache *cache) {
  int depth = cache->width / cache->heads;
  return (Head){depth, sv_round_up(depth, BLOCK), sv_round_up(cache->capacity, BLOCK)};
}

gsize sv_cpu_key_cache_size(const SvKeyCache *cache) {
  Head head = head_shape(cache);
  return (gsize)cache->heads * head.capacity *
         (2 * sizeof(float) + sizeof(gint16) * (head.depth + head.padded_depth));
}

static Head head_of(const SvKeyCache *cache, int index) {
  Head head = head_shape(cache);
  head.key_scales =
      (float *)((char *)cache->data + sv_cpu_key_cache_size(cache) / cache->heads * index);
  head.value_scales = head.key_scales + head.capacity;
  head.keys = (gint16 *)(head.value_scales + head.capacity);
  head.values = head.keys + (gsize)head.capacity * head.depth;
  return head;
}

typedef struct {
  const SvKeyCache *cache;
  SvMatrix k, v;
} AppendJob;

SV_INLINE float scale_for(const float *x, int count) {
  return MAX(sv_row_max_magnitude(x, count) / G_MAXINT16, 1e-20F);
}

SV_INLINE void store(gint16 *out, gsize stride, const float *x, int count, float scale) {
  float factor = 1 / scale;
#pragma omp simd
  for (int i = 0; i < count; i++)
    out[i * stride] = (gint16)sv_nearest_int(x[i] * factor);
}

SV_VECTORISED static void append_heads(int first, int end, const void *data) {
  const AppendJob *job = data;
  for (int index = first; index < end; index++) {
    Head head = head_of(job->cache, index);
    for (int row = 0, at = job->cache->length; row < job->k.rows; row++, at++) {
      const float *key = sv_matrix_row(job->k, row) + index * head.depth;
      const float *value = sv_matrix_row(job->v, row) + index * head.depth;
      head.key_scales[at] = scale_for(key, head.depth);
      head.value_scales[at] = scale_for(value, head.depth);
      store(head.keys + (gsize)(at - at % BLOCK) * head.depth + at % BLOCK, BLOCK, key, head.depth,
            head.key_scales[at]);
      for (int col = 0; col < head.depth; col += BLOCK)
        store(head.values + (gsize)col * head.capacity + (gsize)at * BLOCK, 1, value + col,
              MIN(BLOCK, head.depth - col), head.value_scales[at]);
    }
  }
}

void sv_cpu_key_cache_append(SvRun *run, const SvKeyCache *cache, SvMatrix k, SvMatrix v) {
  sv_cpu_for_rows(run, cache->heads, (gsize)k.rows * k.cols / cache->heads, append_heads,
                  &(AppendJob){cache, k, v});
}

/* out [BLOCK] = factors [count] times rows [count, BLOCK] */
SV_INLINE void combine(float *out, const float *factors, const gint16 *rows, int count) {
  float sums[BLOCK] = {0};
  for (int row = 0; row < count; row++, rows += BLOCK) {
    float factor = factors[row];
    __builtin_prefetch(rows + ROWS_AHEAD * BLOCK);
    __builtin_prefetch(rows + ROWS_AHEAD * BLOCK + BLOCK / 2);
#pragma omp simd
    for (int i = 0; i < BLOCK; i++)
      sums[i] += factor * (float)rows[i];
  }
  memcpy(out, sums, sizeof sums);
}

SV_INLINE void attend_query(const Head *head, const float *query, int seen, float *out,
                            float *weights) {
  float *scores =
      sv_cpu_scratch(SV_SCRATCH_OUTPUT, sizeof(float) * (head->capacity + head->padded_depth));
  float *mixed = scores + head->capacity, factor = 1 / sqrtf((float)head->depth);
  for (int key = 0; key < seen; key += BLOCK)
    combine(scores + key, query, head->keys + (gsize)key * head->depth, head->depth);
#pragma omp simd
  for (int key = 0; key < seen; key++)
    scores[key] *= head->key_scales[key] * factor;
  float share = 1 / sv_row_exp(scores, scores, seen, sv_row_max(scores, seen));
  if (weights)
    sv_row_scale(weights, scores, seen, share);
#pragma omp simd
  for (int key = 0; key < seen; key++)
    scores[key] *= head->value_scales[key];
  for (int col = 0; col < head->depth; col += BLOCK)
    combine(mixed + col, scores, head->values + (gsize)col * head->capacity, seen);
  sv_row_scale(out, mixed, head->depth, share);
}

SV_VECTORISED static void attend_heads(int first, int end, const void *data) {
  const SvAttentionArgs *args = data;
  const SvAttention *shape = args->shape;
  for (int index = first; index < end; index++) {
    int segment = index / shape->heads, number = index % shape->heads,
        stop = shape->queries.offsets[segment + 1];
    const SvKeyCache *cache = args->caches[segment];
    Head head = head_of(cache, number);
    for (int row = shape->queries.offsets[segment]; row < stop; row++) {
      int seen = cache->length - (shape->causal ? stop - 1 - row : 0), col = number * head.depth;
      float *weights = args->weights.data
                           ? sv_matrix_row(args->weights, (gsize)row * shape->heads + number)
                           : NULL;
      attend_query(&head, sv_matrix_row(args->q, row) + col, seen,
                   sv_matrix_row(args->out, row) + col, weights);
    }
  }
}

void sv_cpu_attention_cached(SvRun *run, const SvAttentionArgs *args) {
  const SvAttention *shape = args->shape;
  gsize values_per_head = 2 * (gsize)args->caches[0]->length * shape->width / shape->heads;
  sv_cpu_for_rows(run, shape->queries.count * shape->heads, values_per_head, attend_heads, args);
}
