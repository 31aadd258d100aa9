/* One GPU, and its memory outside runs. */
#pragma once

#include <cublasLt.h>
#include <cuda_runtime_api.h>

#include "cuda/kernels/kernels.h"

typedef struct {
  SvDevice base;
  int index, multiprocessors;
  int resident_gru_blocks;
  cublasLtHandle_t blas; /* shared by all threads */
} SvCudaDevice;

void *sv_cuda_allocate(SvDevice *device, gsize size);
void sv_cuda_release(SvDevice *device, void *memory);
gboolean sv_cuda_copy(SvDevice *device, void *to, const void *from, gsize size);

extern const SvBackend sv_cuda_backend;

/* The module's entry: SV_OPEN_DEVICE. */
__attribute__((visibility("default"))) SvOpenDevice sv_module_open_device;
