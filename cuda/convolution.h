/* Convolutions on cuDNN, which no other file uses. */
#pragma once

#include "cuda/matrix.h"

/* All three are contiguous, start on 16 bytes, and have one precision. Sums are in f32. */
void sv_cuda_convolve(SvCudaQueue *queue, SvCudaMatrix out, SvCudaMatrix x, SvCudaMatrix filters,
                      const SvWindow *window);
void sv_cuda_close_cudnn(SvCudaQueue *queue);
