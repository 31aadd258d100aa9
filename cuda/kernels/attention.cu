/* Attention in f32, for exact results and for decoding, and the key caches that decoding reads.
 *
 * A group of lanes takes a key at a time, eight values a lane, and keeps a running softmax of its
 * own. The groups' results are merged at the end, so scores are never stored. */
#include "cuda/kernels/common.cuh"

constexpr int slice = 8;
using Slice = Floats<slice>;

/* A thread's place among the groups. */
struct Group {
  int lanes, count, index, col;
};

SV_DEVICE Group group_of_thread(int depth) {
  int lanes = 1, thread = threadIdx.x;
  while (lanes * slice < depth)
    lanes *= 2;
  return {lanes, static_cast<int>(blockDim.x) / lanes, thread / lanes, thread % lanes * slice};
}

/* Places past the head's end repeat others. They meet zeros in the query, and are never written. */
SV_DEVICE Slice load_slice(const SvCudaAttention &args, const SvCudaMatrix &matrix, int row,
                           int col) {
  int head = blockIdx.y * args.depth;
  if (args.wide)
    return load<slice>(matrix, row, head + min(col, args.depth - slice));
  Slice values;
  for (int i = 0; i < slice; i++)
    values.at[i] = load<1>(matrix, row, head + min(col + i, args.depth - 1)).at[0];
  return values;
}

struct Query {
  Slice values, sum;
  float peak, total;
  int seen;
  float *weights;
};

SV_DEVICE Query start_query(const SvCudaAttention &args, const SvCudaTile &tile, Group group,
                            int index) {
  int row = tile.first_row + min(index, tile.rows - 1);
  Query query = {load_slice(args, args.q, row, group.col),
                 {},
                 -G_MAXFLOAT,
                 0,
                 index < tile.rows ? min(tile.seen_by_first + index, tile.keys) : 0,
                 args.weights.data ? address<float>(args.weights, row * gridDim.y + blockIdx.y, 0)
                                   : nullptr};
  float scale = 1 / sqrtf(static_cast<float>(args.depth));
  for (int i = 0; i < slice; i++)
    query.values.at[i] = group.col + i < args.depth ? query.values.at[i] * scale : 0;
  return query;
}

SV_DEVICE void meet_key(Query &query, Group group, int key, const Slice &k, const Slice &v) {
  float score = 0;
  for (int i = 0; i < slice; i++)
    score += query.values.at[i] * k.at[i];
  score = warp_sum(score, group.lanes);
  if (key >= query.seen)
    return;
  if (query.weights && group.col == 0)
    query.weights[key] = score;
  float peak = fmaxf(query.peak, score), kept = expf(query.peak - peak), share = expf(score - peak);
  query.peak = peak;
  query.total = query.total * kept + share;
  for (int i = 0; i < slice; i++)
    query.sum.at[i] = query.sum.at[i] * kept + share * v.at[i];
}

/* `sums` has a slice for each thread. */
SV_DEVICE void finish_query(const SvCudaAttention &args, const Query &query, Group group, int row,
                            float *sums, float *of_warps) {
  float peak = block_max(query.peak, of_warps), kept = expf(query.peak - peak);
  float share = 1 / block_sum(group.col == 0 ? query.total * kept : 0, of_warps);
  for (int i = 0; i < slice; i++)
    sums[threadIdx.x * slice + i] = query.sum.at[i] * kept;
  __syncthreads();
  for (int col = threadIdx.x; col < args.depth; col += blockDim.x) {
    float sum = 0;
    for (int other = 0; other < group.count; other++)
      sum += sums[other * group.lanes * slice + col];
    store<1>(args.out, row, blockIdx.y * args.depth + col, {sum * share});
  }
  for (int key = threadIdx.x; query.weights && key < query.seen; key += blockDim.x)
    query.weights[key] = expf(query.weights[key] - peak) * share;
}

/* Each group has KEYS keys in flight, and uses each for ROWS queries. */
template <int ROWS, int KEYS>
SV_DEVICE void attend(SvCudaAttention &args, float *sums, float *of_warps) {
  const SvCudaTile tile = args.tiles[blockIdx.x];
  const Group group = group_of_thread(args.depth);
  args.k.data = tile.k;
  args.v.data = tile.v;
  Query queries[ROWS];
#pragma unroll
  for (int row = 0; row < ROWS; row++)
    queries[row] = start_query(args, tile, group, row);
  for (int first = 0; first < tile.keys; first += KEYS * group.count) {
    Slice k[KEYS], v[KEYS];
#pragma unroll
    for (int i = 0; i < KEYS; i++) {
      int key = min(first + i * group.count + group.index, tile.keys - 1);
      k[i] = load_slice(args, args.k, key, group.col);
      v[i] = load_slice(args, args.v, key, group.col);
    }
#pragma unroll
    for (int i = 0; i < KEYS * ROWS; i++)
      meet_key(queries[i % ROWS], group, first + i / ROWS * group.count + group.index, k[i / ROWS],
               v[i / ROWS]);
  }
#pragma unroll
  for (int row = 0; row < ROWS; row++)
    if (row < tile.rows)
      finish_query(args, queries[row], group, tile.first_row + row, sums, of_warps);
}

SV_CUDA_KERNEL void __launch_bounds__(SV_CUDA_TILE_THREADS)
    sv_cuda_attention_kernel(SvCudaAttention args) {
  __shared__ float sums[SV_CUDA_TILE_THREADS * slice], of_warps[SV_CUDA_WARP];
  attend<SV_CUDA_PLAIN_TILE_ROWS, 1>(args, sums, of_warps);
}

SV_CUDA_KERNEL void __launch_bounds__(SV_CUDA_STEP_THREADS)
    sv_cuda_attention_step_kernel(SvCudaAttention args) {
  __shared__ float sums[SV_CUDA_STEP_THREADS * slice], of_warps[SV_CUDA_WARP];
  /* As constants, these take the branches from between the loads. */
  args.k.half = args.v.half = args.wide = true;
  attend<1, 4>(args, sums, of_warps);
}

SV_CUDA_KERNEL void sv_cuda_append_kernel(SvCudaAppend args) {
  const SvCudaAppended row = args.rows[blockIdx.x];
  for (size_t col = threadIdx.x; col < args.width; col += blockDim.x)
    static_cast<__half *>(row.to)[col] = __float2half_rn(row.from[col]);
}
