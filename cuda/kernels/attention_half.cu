/* Attention on tensor cores. A warp takes 16 queries through the keys, 64 at a time, with a running
 * softmax. A lane holds parts of two queries' rows, the "upper" and the one 8 below it. */
#include "cuda/kernels/tensor_cores.cuh"

constexpr int keys_at_once = 64, rows_of_warp = 16, lanes_in_row = 4;

/* 16 bytes more than a row needs put eight rows into different banks. */
template <int DEPTH> struct alignas(16) SharedRows { __half at[keys_at_once][DEPTH + 8]; };

/* A thread's share of the next keys or values, on their way to shared memory. */
template <int DEPTH> struct Fetched {
  using Piece = Pack<unsigned, 4>;
  static constexpr int in_row = DEPTH / 8, count = keys_at_once * in_row / SV_CUDA_TILE_THREADS;
  Piece pieces[count];

  /* Rows past the end repeat the last, so that they are finite. */
  __device__ void fetch(const SvCudaMatrix &matrix, int first, int end) {
#pragma unroll
    for (int i = 0; i < count; i++) {
      int piece = i * SV_CUDA_TILE_THREADS + threadIdx.x,
          row = min(first + piece / in_row, end - 1);
      pieces[i] = *reinterpret_cast<const Piece *>(
          address<__half>(matrix, row, blockIdx.y * DEPTH + piece % in_row * 8));
    }
  }

  __device__ void share(SharedRows<DEPTH> &rows) const {
#pragma unroll
    for (int i = 0; i < count; i++) {
      int piece = i * SV_CUDA_TILE_THREADS + threadIdx.x;
      *reinterpret_cast<Piece *>(&rows.at[piece / in_row][piece % in_row * 8]) = pieces[i];
    }
  }
};

using Scores = float[keys_at_once / 8][4];

template <int DEPTH> struct Queries {
  unsigned values[DEPTH / 16][4];
  float sums[DEPTH / 8][4], peaks[2], totals[2];
};

/* Within the tile. */
SV_DEVICE int row_of_lane(int lower) {
  return warp_index() * rows_of_warp + lane_index() / lanes_in_row + 8 * lower;
}

SV_DEVICE int col_of_lane() {
  return lane_index() % lanes_in_row * 2;
}

SV_DEVICE unsigned word_of(float low, float high) {
  __half2 pair = __floats2half2_rn(low, high);
  unsigned word;
  memcpy(&word, &pair, sizeof word);
  return word;
}

template <int DEPTH>
SV_DEVICE Queries<DEPTH> start(const SvCudaAttention &args, const SvCudaTile &tile) {
  Queries<DEPTH> queries = {{}, {}, {-G_MAXFLOAT, -G_MAXFLOAT}, {}};
#pragma unroll
  for (int i = 0; i < DEPTH / 4; i++) {
    int row = tile.first_row + min(row_of_lane(i % 2), tile.rows - 1);
    queries.values[i / 4][i % 4] = *reinterpret_cast<const unsigned *>(
        address<__half>(args.q, row, blockIdx.y * DEPTH + i / 2 * 8 + col_of_lane()));
  }
  return queries;
}

template <int DEPTH>
SV_DEVICE void score(Scores &scores, const Queries<DEPTH> &queries, const SharedRows<DEPTH> &keys) {
#pragma unroll
  for (int part = 0; part < DEPTH / 32; part++)
#pragma unroll
    for (int tile = 0; tile < keys_at_once / 8; tile++) {
      unsigned k[4];
      load_tiles(k, &keys.at[tile * 8 + lane_index() % 8][part * 32 + lane_index() / 8 * 8]);
      multiply_add(scores[tile], queries.values[2 * part], k[0], k[1]);
      multiply_add(scores[tile], queries.values[2 * part + 1], k[2], k[3]);
    }
}

SV_DEVICE void hide_unseen(Scores &scores, const SvCudaTile &tile, int first) {
#pragma unroll
  for (int i = 0; i < keys_at_once / 2; i++) {
    int key = first + i / 4 * 8 + col_of_lane() + i % 2;
    if (key >= min(tile.seen_by_first + row_of_lane(i / 2 % 2), tile.keys))
      scores[i / 4][i % 4] = -INFINITY;
  }
}

/* Turns one row's scores into shares of its peak so far, and brings its sums to that peak. */
template <int DEPTH>
SV_DEVICE void exponentiate(Scores &scores, Queries<DEPTH> &queries, int lower) {
  const float scale = 1.44269504F / sqrtf(DEPTH);
  float peak = queries.peaks[lower];
#pragma unroll
  for (int i = 0; i < keys_at_once / 4; i++)
    peak = fmaxf(peak, scores[i / 2][2 * lower + i % 2]);
  peak = warp_max(peak, lanes_in_row);
  float kept = exp2f((queries.peaks[lower] - peak) * scale), shift = peak * scale;
  queries.peaks[lower] = peak;
  queries.totals[lower] *= kept;
#pragma unroll
  for (int i = 0; i < DEPTH / 4; i++)
    queries.sums[i / 2][2 * lower + i % 2] *= kept;
#pragma unroll
  for (int i = 0; i < keys_at_once / 4; i++) {
    float &share = scores[i / 2][2 * lower + i % 2];
    queries.totals[lower] += share = exp2f(share * scale - shift);
  }
}

template <int DEPTH>
SV_DEVICE void mix(Queries<DEPTH> &queries, const Scores &shares, const SharedRows<DEPTH> &values) {
#pragma unroll
  for (int part = 0; part < keys_at_once / 16; part++) {
    const float(&left)[4] = shares[2 * part], (&right)[4] = shares[2 * part + 1];
    const unsigned a[4] = {word_of(left[0], left[1]), word_of(left[2], left[3]),
                           word_of(right[0], right[1]), word_of(right[2], right[3])};
#pragma unroll
    for (int pair = 0; pair < DEPTH / 16; pair++) {
      unsigned v[4];
      load_tiles_transposed(
          v, &values.at[part * 16 + lane_index() % 16][pair * 16 + lane_index() / 16 * 8]);
      multiply_add(queries.sums[2 * pair], a, v[0], v[1]);
      multiply_add(queries.sums[2 * pair + 1], a, v[2], v[3]);
    }
  }
}

template <int DEPTH>
SV_DEVICE void finish(const SvCudaAttention &args, const SvCudaTile &tile,
                      const Queries<DEPTH> &queries) {
#pragma unroll
  for (int lower = 0; lower < 2; lower++) {
    float share = 1 / warp_sum(queries.totals[lower], lanes_in_row);
#pragma unroll
    for (int i = 0; i < DEPTH / 8; i++)
      if (row_of_lane(lower) < tile.rows)
        store<2>(args.out, tile.first_row + row_of_lane(lower),
                 blockIdx.y * DEPTH + i * 8 + col_of_lane(),
                 {queries.sums[i][2 * lower] * share, queries.sums[i][2 * lower + 1] * share});
  }
}

template <int DEPTH>
SV_DEVICE void attend(SvCudaAttention &args, SharedRows<DEPTH> &keys, SharedRows<DEPTH> &values) {
  const SvCudaTile tile = args.tiles[blockIdx.x];
  args.k.data = tile.k;
  args.v.data = tile.v;
  Fetched<DEPTH> next_keys, next_values;
  next_keys.fetch(args.k, 0, tile.keys);
  next_values.fetch(args.v, 0, tile.keys);
  Queries<DEPTH> queries = start<DEPTH>(args, tile);
  bool has_rows = warp_index() * rows_of_warp < tile.rows;
  for (int first = 0; first < tile.keys; first += keys_at_once) {
    __syncthreads();
    next_keys.share(keys);
    next_values.share(values);
    __syncthreads();
    if (first + keys_at_once < tile.keys) {
      next_keys.fetch(args.k, first + keys_at_once, tile.keys);
      next_values.fetch(args.v, first + keys_at_once, tile.keys);
    }
    if (!has_rows)
      continue;
    Scores scores = {};
    score(scores, queries, keys);
    if (first + keys_at_once > tile.seen_by_first)
      hide_unseen(scores, tile, first);
    exponentiate(scores, queries, 0);
    exponentiate(scores, queries, 1);
    mix(queries, scores, values);
  }
  if (has_rows)
    finish(args, tile, queries);
}

SV_CUDA_KERNEL void __launch_bounds__(SV_CUDA_TILE_THREADS, 3)
    sv_cuda_attention_32_kernel(SvCudaAttention args) {
  __shared__ SharedRows<32> keys, values;
  attend(args, keys, values);
}

SV_CUDA_KERNEL void __launch_bounds__(SV_CUDA_TILE_THREADS, 3)
    sv_cuda_attention_64_kernel(SvCudaAttention args) {
  __shared__ SharedRows<64> keys, values;
  attend(args, keys, values);
}
