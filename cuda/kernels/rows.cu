/* Kernels that pick and combine whole rows. Sums have a fixed order: there are no atomics. */
#include "cuda/kernels/common.cuh"

template <int N> SV_DEVICE void gather(const SvCudaGather &args) {
  for_each<N>(args.out, [&](int row, int col) {
    int source = args.indices[row];
    store<N>(args.out, row, col, source < 0 ? Floats<N>{} : load<N>(args.x, source, col));
  });
}

SV_CUDA_KERNEL void sv_cuda_gather_kernel(SvCudaGather args) {
  if (args.wide)
    gather<4>(args);
  else
    gather<1>(args);
}

/* A sum, or a maximum and the first row that has it. */
struct Partial {
  float value;
  int row; /* -1 while it holds nothing */
};

SV_DEVICE Partial join(const SvCudaSegments &args, Partial a, Partial b) {
  if (!args.maximum)
    return {a.value + b.value, 0};
  bool wins = b.value > a.value || (b.value == a.value && b.row < a.row);
  return a.row < 0 || (b.row >= 0 && wins) ? b : a;
}

SV_DEVICE Partial join_places(const SvCudaSegments &args, int segment, int col, int first,
                              int step) {
  Partial partial = {0, -1};
  int end = args.offsets[segment + 1];
#pragma unroll 4
  for (int place = args.offsets[segment] + first; place < end; place += step) {
    int row = args.rows ? args.rows[place] : place;
    partial = join(args, partial, {value_at(args.x, row, col), row});
  }
  return partial;
}

SV_DEVICE void write_segment(const SvCudaSegments &args, int segment, int col, Partial whole) {
  float &out = value_at(args.out, segment, col);
  out = args.write == SV_ACCUMULATE ? out + whole.value : whole.value;
  if (args.winners.data)
    value_at(args.winners, segment, col) = static_cast<float>(whole.row);
}

SV_CUDA_KERNEL void sv_cuda_short_segments_kernel(SvCudaSegments args) {
  for_each<1>(args.out, [&](int segment, int col) {
    write_segment(args, segment, col, join_places(args, segment, col, 0, 1));
  });
}

SV_CUDA_KERNEL void __launch_bounds__(SV_CUDA_MAX_THREADS)
    sv_cuda_long_segments_kernel(SvCudaSegments args) {
  constexpr int warps = SV_CUDA_MAX_THREADS / SV_CUDA_WARP;
  __shared__ Partial partials[warps][SV_CUDA_WARP];
  int segment = blockIdx.x, col = blockIdx.y * SV_CUDA_WARP + lane_index();
  bool inside = col < args.out.cols;
  if (inside)
    partials[warp_index()][lane_index()] = join_places(args, segment, col, warp_index(), warps);
  __syncthreads();
  if (!inside || warp_index() > 0)
    return;
  Partial whole = {0, -1};
  for (int warp = 0; warp < warps; warp++)
    whole = join(args, whole, partials[warp][lane_index()]);
  write_segment(args, segment, col, whole);
}

SV_CUDA_KERNEL void sv_cuda_route_kernel(SvCudaRows args) {
  for_each<1>(args.x, [&](int row, int col) {
    int winner = static_cast<int>(value_at(args.winners, row, col));
    if (winner >= 0)
      value_at(args.out, winner, col) += value_at(args.x, row, col);
  });
}

SV_CUDA_KERNEL void __launch_bounds__(SV_CUDA_MAX_THREADS)
    sv_cuda_row_sums_kernel(SvCudaRows args) {
  __shared__ float shared[SV_CUDA_WARP];
  const float *x = address<float>(args.x, blockIdx.x, 0);
  float sum = 0;
  for (int col = threadIdx.x; col < args.x.cols; col += blockDim.x)
    sum += x[col];
  sum = block_sum(sum, shared);
  if (threadIdx.x == 0)
    value_at(args.out, blockIdx.x, 0) = sum;
}
