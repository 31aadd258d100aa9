/* What kernels share: access to matrices of either precision, and sums across threads. */
#pragma once

#include <cuda_fp16.h>

#include "cuda/kernels/kernels.h"

#define SV_DEVICE static __device__ __forceinline__

constexpr unsigned all_lanes = 0xffffffffU;

/* Aligned so that it moves in as few instructions as can be. */
template <typename T, int N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T at[N];
};

template <int N> using Floats = Pack<float, N>;

template <typename T> SV_DEVICE T *address(const SvCudaMatrix &matrix, int row, int col) {
  return static_cast<T *>(matrix.data) + static_cast<size_t>(row) * matrix.stride + col;
}

SV_DEVICE float &value_at(const SvCudaMatrix &matrix, int row, int col) {
  return *address<float>(matrix, row, col);
}

template <int N> SV_DEVICE Floats<N> load(const SvCudaMatrix &matrix, int row, int col) {
  if (!matrix.half)
    return *reinterpret_cast<const Floats<N> *>(address<float>(matrix, row, col));
  auto halves = *reinterpret_cast<const Pack<__half, N> *>(address<__half>(matrix, row, col));
  Floats<N> values;
  for (int i = 0; i < N; i++)
    values.at[i] = __half2float(halves.at[i]);
  return values;
}

template <int N>
SV_DEVICE void store(const SvCudaMatrix &matrix, int row, int col, const Floats<N> &values) {
  if (!matrix.half) {
    *reinterpret_cast<Floats<N> *>(address<float>(matrix, row, col)) = values;
    return;
  }
  Pack<__half, N> halves;
  for (int i = 0; i < N; i++)
    halves.at[i] = __float2half_rn(values.at[i]);
  *reinterpret_cast<Pack<__half, N> *>(address<__half>(matrix, row, col)) = halves;
}

/* Shares a matrix among the threads of a grid of any size: work(row, col) takes N values. */
template <int N, typename Work> SV_DEVICE void for_each(const SvCudaMatrix &matrix, Work work) {
  size_t in_row = matrix.cols / N, count = in_row * matrix.rows;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    work(static_cast<int>(i / in_row), static_cast<int>(i % in_row) * N);
}

SV_DEVICE int lane_index() {
  return static_cast<int>(threadIdx.x % SV_CUDA_WARP);
}

SV_DEVICE int warp_index() {
  return static_cast<int>(threadIdx.x / SV_CUDA_WARP);
}

/* Over each group of `lanes` neighbours, a power of two. The whole warp must take part. */
SV_DEVICE float warp_sum(float value, int lanes = SV_CUDA_WARP) {
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(all_lanes, value, distance);
  return value;
}

SV_DEVICE float warp_max(float value, int lanes = SV_CUDA_WARP) {
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    value = fmaxf(value, __shfl_xor_sync(all_lanes, value, distance));
  return value;
}

/* Gives lane i the value of warp i, or `otherwise`. `shared` has a place for each warp. */
SV_DEVICE float across_warps(float value, float otherwise, float *shared) {
  __syncthreads();
  if (lane_index() == 0)
    shared[warp_index()] = value;
  __syncthreads();
  return lane_index() < static_cast<int>(blockDim.x / SV_CUDA_WARP) ? shared[lane_index()]
                                                                    : otherwise;
}

SV_DEVICE float block_sum(float value, float *shared) {
  return warp_sum(across_warps(warp_sum(value), 0, shared));
}

SV_DEVICE float block_max(float value, float *shared) {
  return warp_max(across_warps(warp_max(value), -INFINITY, shared));
}

SV_DEVICE float sigmoid(float x) {
  return 1 / (1 + expf(-x));
}
