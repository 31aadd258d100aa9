/* Runs commands that were seen before as one CUDA graph.
 *
 * A graph is used only for the very bytes from which it was captured, so it cannot be stale. What
 * varies from one pass to the next, such as indices and the lengths of caches, is staged data. */
#pragma once

#include "cuda/queue.h"

/* As sv_cuda_execute_all(). */
const char *sv_cuda_replay(SvCudaQueue *queue);
void sv_cuda_forget_recordings(SvCudaQueue *queue);
