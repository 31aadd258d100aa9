/* A GRU over whole sequences, and its gradient, each in one launch.
 *
 * A warp owns a hidden unit, so that a block's part of the weights stays in its first-level cache.
 * Each step needs what all blocks gave in the step before. They wait on those very values, which
 * costs one trip to the second-level cache, where a barrier would cost three and empty the first.
 */
#include "cuda/kernels/common.cuh"

constexpr int gru_threads = SV_CUDA_GRU_WARPS * SV_CUDA_WARP;

SV_DEVICE void publish(float *place, float value) {
  *static_cast<volatile float *>(place) = value == SV_CUDA_PENDING ? value / 2 : value;
}

/* Copies values to shared memory as they are published. NULL gives zeros. */
SV_DEVICE void receive(float *shared, const float *published, int count) {
  for (int i = threadIdx.x; i < count; i += gru_threads) {
    float value = 0;
    while (published &&
           (value = static_cast<const volatile float *>(published)[i]) == SV_CUDA_PENDING)
      __nanosleep(0);
    shared[i] = value;
  }
  __syncthreads();
}

/* A lane's part of a dot product. */
SV_DEVICE float lane_dot(const float *shared, const float *weights, int count) {
  float sum = 0;
#pragma unroll 8
  for (int i = lane_index(); i < count; i += SV_CUDA_WARP)
    sum += shared[i] * weights[i];
  return sum;
}

struct Step {
  size_t row, earlier, later; /* in the direction's own order */
  bool first, last;
};

/* Calls work(step) for the steps of this block's segments, from first to last unless `backwards`.
 */
template <typename Work>
SV_DEVICE void for_each_step(const SvCudaGru &args, bool backwards, Work work) {
  int onwards = blockIdx.z == 0 ? 1 : -1;
  for (int segment = blockIdx.y; segment < args.segments; segment += gridDim.y) {
    int start = args.offsets[segment], length = args.offsets[segment + 1] - start;
    for (int i = 0; i < length; i++) {
      int index = backwards ? length - 1 - i : i;
      size_t row = start + (onwards > 0 ? index : length - 1 - index);
      work(Step{row, row - onwards, row + onwards, index == 0, index == length - 1});
    }
  }
}

/* Calls work(unit, fetch(unit)) for this warp's units, after wait(). The first fetch comes before,
 * which hides its latency. */
template <typename Fetch, typename Wait, typename Work>
SV_DEVICE void for_each_unit(int hidden, Fetch fetch, Wait wait, Work work) {
  int first = blockIdx.x * SV_CUDA_GRU_WARPS + warp_index();
  auto fetched = first < hidden && lane_index() == 0 ? fetch(first) : decltype(fetch(0)){};
  wait();
  for (int unit = first; unit < hidden; unit += gridDim.x * SV_CUDA_GRU_WARPS)
    work(unit, unit != first && lane_index() == 0 ? fetch(unit) : fetched);
}

struct Gates {
  float input[3], bias[3];
};

SV_DEVICE void step_forward(const SvCudaGru &args, const SvCudaGruDirection &own, Step step,
                            float *previous) {
  int hidden = args.hidden;
  auto fetch = [&](int unit) {
    Gates gates;
    for (int i = 0; i < 3; i++) {
      gates.input[i] = own.gates[(step.row * 3 + i) * hidden + unit];
      gates.bias[i] = own.bias ? own.bias[i * hidden + unit] : 0;
    }
    return gates;
  };
  auto wait = [&] {
    receive(previous, step.first ? nullptr : own.states + step.earlier * args.state_stride, hidden);
  };
  for_each_unit(hidden, fetch, wait, [&](int unit, const Gates &gates) {
    float mixed[3];
#pragma unroll
    for (int i = 0; i < 3; i++)
      mixed[i] = lane_dot(previous, own.weights + (i * hidden + unit) * hidden, hidden);
#pragma unroll
    for (int i = 0; i < 3; i++)
      mixed[i] = warp_sum(mixed[i]) + gates.bias[i];
    if (lane_index() > 0)
      return;
    float reset = sigmoid(gates.input[0] + mixed[0]), keep = sigmoid(gates.input[1] + mixed[1]);
    float fresh = tanhf(gates.input[2] + reset * mixed[2]);
    publish(own.states + step.row * args.state_stride + unit,
            fresh + keep * (previous[unit] - fresh));
    if (own.saved) {
      const float saved[] = {reset, keep, fresh, mixed[2]};
      for (int i = 0; i < 4; i++)
        own.saved[(step.row * 4 + i) * hidden + unit] = saved[i];
    }
  });
}

struct Remembered {
  float reset, keep, fresh, recalled, previous, dy, carried;
};

/* The gradient that a state passes straight to the one before waits in that one's row of dgates. */
SV_DEVICE void step_backward(const SvCudaGru &args, const SvCudaGruDirection &own, Step step,
                             float *dlater) {
  int hidden = args.hidden, gates = 3 * hidden;
  auto fetch = [&](int unit) {
    const float *saved = own.saved + step.row * 4 * hidden + unit;
    return Remembered{saved[0],
                      saved[hidden],
                      saved[2 * hidden],
                      saved[3 * hidden],
                      step.first ? 0 : own.states[step.earlier * args.state_stride + unit],
                      own.dy[step.row * args.state_stride + unit],
                      step.last ? 0 : own.dgates[step.row * gates + unit]};
  };
  auto wait = [&] {
    receive(dlater, step.last ? nullptr : own.drecurrent + step.later * gates, gates);
  };
  for_each_unit(hidden, fetch, wait, [&](int unit, const Remembered &was) {
    float dstate =
        warp_sum(lane_dot(dlater, own.weights + unit * gates, gates)) + was.dy + was.carried;
    if (lane_index() > 0)
      return;
    float dfresh = dstate * (1 - was.keep) * (1 - was.fresh * was.fresh);
    const float dgates[] = {dfresh * was.recalled * was.reset * (1 - was.reset),
                            dstate * (was.previous - was.fresh) * was.keep * (1 - was.keep),
                            dfresh};
    for (int i = 0; i < 3; i++) {
      size_t place = step.row * gates + i * hidden + unit;
      publish(own.drecurrent + place, i < 2 ? dgates[i] : dfresh * was.reset);
      own.dgates[place] = dgates[i];
    }
    if (!step.first)
      own.dgates[step.earlier * gates + unit] = dstate * was.keep;
  });
}

/* With two buffers in turn, one barrier a step is enough. */

SV_CUDA_KERNEL void __launch_bounds__(gru_threads, 2) sv_cuda_gru_kernel(SvCudaGru args) {
  __shared__ float buffers[2][SV_CUDA_GRU_MAX_HIDDEN];
  const SvCudaGruDirection &own = args.directions[blockIdx.z];
  int turn = 0;
  for_each_step(args, false, [&](Step step) { step_forward(args, own, step, buffers[turn ^= 1]); });
}

SV_CUDA_KERNEL void __launch_bounds__(gru_threads, 2) sv_cuda_gru_grad_kernel(SvCudaGru args) {
  __shared__ float buffers[2][3 * SV_CUDA_GRU_MAX_HIDDEN];
  const SvCudaGruDirection &own = args.directions[blockIdx.z];
  int turn = 0;
  for_each_step(args, true, [&](Step step) { step_backward(args, own, step, buffers[turn ^= 1]); });
}
