#include "cuda/device.h"

/* Turing, as 10 * major + minor. */
#define LEAST_CAPABILITY 75

static cudaError_t select_device(const SvDevice *device) {
  return cudaSetDevice(((const SvCudaDevice *)device)->index);
}

void *sv_cuda_allocate(SvDevice *device, gsize size) {
  void *memory;
  return !select_device(device) && !cudaMalloc(&memory, MAX(size, 1)) ? memory : NULL;
}

void sv_cuda_release(SvDevice *device, void *memory) {
  if (memory && !select_device(device))
    cudaFree(memory);
}

/* cudaMemcpy() may return before the GPU has the values, and runs' streams would not wait for it.
 */
gboolean sv_cuda_copy(SvDevice *device, void *to, const void *from, gsize size) {
  return !select_device(device) &&
         !cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, cudaStreamPerThread) &&
         !cudaStreamSynchronize(cudaStreamPerThread);
}

static gboolean check(cudaError_t status, GError **error) {
  return !status || sv_fail(error, SV_ERROR_DEVICE, "CUDA reports \"%s\"; use cpu or another GPU",
                            cudaGetErrorString(status));
}

static gboolean find_gpu(int index, GError **error) {
  int driver = 0, count = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0)
    return sv_fail(error, SV_ERROR_DEVICE,
                   "no NVIDIA driver is installed; install one, or use cpu");
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver)
    return sv_fail(
        error, SV_ERROR_DEVICE,
        "the NVIDIA driver is for CUDA %d, and this build needs %d; update it, or use cpu",
        driver / 1000, CUDART_VERSION / 1000);
  if (status == cudaErrorNoDevice)
    return sv_fail(error, SV_ERROR_DEVICE,
                   "no NVIDIA GPU is visible; check CUDA_VISIBLE_DEVICES, or use cpu");
  return check(status, error) &&
         (index < count ||
          sv_fail(error, SV_ERROR_DEVICE, "there is no such GPU; the last is cuda:%d", count - 1));
}

static gboolean check_age(int index, GError **error) {
  int major, minor;
  if (!check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index), error) ||
      !check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, index), error))
    return FALSE;
  return 10 * major + minor >= LEAST_CAPABILITY ||
         sv_fail(
             error, SV_ERROR_DEVICE,
             "this GPU is too old (compute capability %d.%d); use a Turing or newer one, or cpu",
             major, minor);
}

static gboolean measure(SvCudaDevice *device, GError **error) {
  const int threads = SV_CUDA_GRU_WARPS * SV_CUDA_WARP;
  int forward, backward;
  if (!check(cudaDeviceGetAttribute(&device->multiprocessors, cudaDevAttrMultiProcessorCount,
                                    device->index),
             error) ||
      !check(
          cudaOccupancyMaxActiveBlocksPerMultiprocessor(&forward, sv_cuda_gru_kernel, threads, 0),
          error) ||
      !check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&backward, sv_cuda_gru_grad_kernel,
                                                           threads, 0),
             error))
    return FALSE;
  device->resident_gru_blocks = device->multiprocessors * MIN(forward, backward);
  return TRUE;
}

static SvCudaDevice *open_device(int index, GError **error) {
  SvCudaDevice device = {{&sv_cuda_backend}, index};
  if (!find_gpu(index, error) || !check_age(index, error) || !check(cudaSetDevice(index), error) ||
      !measure(&device, error))
    return NULL;
  cublasStatus_t status = cublasLtCreate(&device.blas);
  if (status) {
    sv_fail(error, SV_ERROR_DEVICE, "cuBLASLt does not start (%s); use cpu or another GPU",
            cublasLtGetStatusString(status));
    return NULL;
  }
  device.base.name = g_strdup_printf("cuda:%d", index);
  return g_memdup2(&device, sizeof device);
}

/* Calls never overlap. A GPU that fails its check is asked for again, and is opened only once. */
SvDevice *sv_module_open_device(int index, GError **error) {
  static GSList *opened;
  for (GSList *node = opened; node; node = node->next)
    if (((SvCudaDevice *)node->data)->index == index)
      return node->data;
  SvCudaDevice *device = open_device(index, error);
  if (device)
    opened = g_slist_prepend(opened, device);
  return (SvDevice *)device;
}
