/* Layer norm and softmax. A row is read once for each pass over it, from the first-level cache. */
#include "cuda/kernels/common.cuh"

SV_CUDA_KERNEL void __launch_bounds__(SV_CUDA_MAX_THREADS)
    sv_cuda_log_softmax_kernel(SvCudaRows args) {
  __shared__ float shared[SV_CUDA_WARP];
  const float *__restrict__ x = address<float>(args.x, blockIdx.x, 0);
  float *__restrict__ out = address<float>(args.out, blockIdx.x, 0);
  int cols = args.x.cols, step = blockDim.x;
  float peak = -G_MAXFLOAT, sum = 0;
#pragma unroll 8
  for (int col = threadIdx.x; col < cols; col += step)
    peak = fmaxf(peak, x[col]);
  peak = block_max(peak, shared);
#pragma unroll 8
  for (int col = threadIdx.x; col < cols; col += step)
    sum += expf(x[col] - peak);
  float log_sum = logf(block_sum(sum, shared));
#pragma unroll 8
  for (int col = threadIdx.x; col < cols; col += step)
    out[col] = x[col] - peak - log_sum;
}

template <int N> SV_DEVICE Floats<N> input(const SvCudaNorm &args, int row, int col) {
  Floats<N> x = load<N>(args.x, row, col);
  if (args.residual.data) {
    Floats<N> residual = load<N>(args.residual, row, col);
    for (int i = 0; i < N; i++)
      x.at[i] += residual.at[i];
  }
  return x;
}

template <int N, typename Term>
SV_DEVICE float row_mean(const SvCudaNorm &args, int row, Term term) {
  float sum = 0;
#pragma unroll 4
  for (int col = lane_index() * N; col < args.x.cols; col += SV_CUDA_WARP * N) {
    Floats<N> x = input<N>(args, row, col);
    for (int i = 0; i < N; i++)
      sum += term(x.at[i], col + i);
  }
  return warp_sum(sum) / static_cast<float>(args.x.cols);
}

struct Statistics {
  float mean, factor;
};

template <int N> SV_DEVICE Statistics measure(const SvCudaNorm &args, int row) {
  float mean = row_mean<N>(args, row, [](float x, int) { return x; });
  float variance = row_mean<N>(args, row, [&](float x, int) { return (x - mean) * (x - mean); });
  return {mean, 1 / sqrtf(variance + args.epsilon)};
}

template <int N> SV_DEVICE void normalise(const SvCudaNorm &args, int row) {
  Statistics statistics = measure<N>(args, row);
  for (int col = lane_index() * N; col < args.x.cols; col += SV_CUDA_WARP * N) {
    Floats<N> x = input<N>(args, row, col), gain = load<N>(args.gain, 0, col),
              bias = load<N>(args.bias, 0, col);
    for (int i = 0; i < N; i++)
      x.at[i] = (x.at[i] - statistics.mean) * statistics.factor * gain.at[i] + bias.at[i];
    store<N>(args.out, row, col, x);
  }
}

SV_DEVICE int row_of_warp() {
  return static_cast<int>(blockIdx.x * (blockDim.x / SV_CUDA_WARP)) + warp_index();
}

SV_CUDA_KERNEL void sv_cuda_norm_kernel(SvCudaNorm args) {
  /* Saying that inputs are f32 takes the branches from between their loads. */
  args.x.half = args.residual.half = args.gain.half = args.bias.half = false;
  int row = row_of_warp();
  if (row < args.x.rows && args.wide)
    normalise<4>(args, row);
  else if (row < args.x.rows)
    normalise<1>(args, row);
}

SV_CUDA_KERNEL void sv_cuda_norm_grad_kernel(SvCudaNorm args) {
  int row = row_of_warp();
  if (row >= args.x.rows)
    return;
  Statistics statistics = measure<1>(args, row);
  auto unit = [&](float x) { return (x - statistics.mean) * statistics.factor; };
  auto slope = [&](int col) { return value_at(args.dy, row, col) * value_at(args.gain, 0, col); };
  float mean = row_mean<1>(args, row, [&](float, int col) { return slope(col); });
  float along = row_mean<1>(args, row, [&](float x, int col) { return slope(col) * unit(x); });
  for (int col = lane_index(); col < args.x.cols; col += SV_CUDA_WARP) {
    float normalised = value_at(args.normalised, row, col) = unit(input<1>(args, row, col).at[0]);
    value_at(args.out, row, col) = statistics.factor * (slope(col) - mean - normalised * along);
  }
}
