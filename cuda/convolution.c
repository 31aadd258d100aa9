/* A picture of one row a pixel is cuDNN's NHWC, and a filter of one row its KRSC. */
#include "cuda/convolution.h"

#include <cudnn.h>

#include "cuda/operations.h"

typedef struct {
  SvCudaMatrix out, x, filters;
  SvWindow window;
  cudnnConvolutionFwdAlgo_t algorithm;
} Convolution;

G_STATIC_ASSERT(sizeof(Convolution) <= SV_CUDA_ARGUMENTS_SIZE);

typedef struct {
  cudnnTensorDescriptor_t x, out;
  cudnnFilterDescriptor_t filters;
  cudnnConvolutionDescriptor_t sliding;
} Description;

static void description_clear(Description *description) {
  g_clear_pointer(&description->x, cudnnDestroyTensorDescriptor);
  g_clear_pointer(&description->out, cudnnDestroyTensorDescriptor);
  g_clear_pointer(&description->filters, cudnnDestroyFilterDescriptor);
  g_clear_pointer(&description->sliding, cudnnDestroyConvolutionDescriptor);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Description, description_clear)

#define TRY(call)                                                                                  \
  G_STMT_START {                                                                                   \
    cudnnStatus_t status = (call);                                                                 \
    if (status)                                                                                    \
      return cudnnGetErrorString(status);                                                          \
  }                                                                                                \
  G_STMT_END

/* Like the functions that follow, returns NULL or what went wrong. */
static const char *describe(Description *description, const Convolution *work) {
  const SvWindow *window = &work->window;
  cudnnDataType_t type = work->x.half ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT;
  TRY(cudnnCreateTensorDescriptor(&description->x));
  TRY(cudnnCreateTensorDescriptor(&description->out));
  TRY(cudnnCreateFilterDescriptor(&description->filters));
  TRY(cudnnCreateConvolutionDescriptor(&description->sliding));
  TRY(cudnnSetTensor4dDescriptor(description->x, CUDNN_TENSOR_NHWC, type, window->count,
                                 work->x.cols, window->height, window->width));
  TRY(cudnnSetTensor4dDescriptor(description->out, CUDNN_TENSOR_NHWC, type, window->count,
                                 work->out.cols, sv_window_out_height(window),
                                 sv_window_out_width(window)));
  TRY(cudnnSetFilter4dDescriptor(description->filters, type, CUDNN_TENSOR_NHWC, work->out.cols,
                                 work->x.cols, window->kernel_height, window->kernel_width));
  TRY(cudnnSetConvolution2dDescriptor(description->sliding, window->pad_height, window->pad_width,
                                      window->stride_height, window->stride_width,
                                      window->dilation_height, window->dilation_width,
                                      CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
  /* By default f32 would be rounded to TF32. */
  TRY(cudnnSetConvolutionMathType(description->sliding,
                                  work->x.half ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH));
  return NULL;
}

static const char *open_cudnn(SvCudaQueue *queue) {
  cudnnHandle_t handle;
  TRY(cudnnCreate(&handle));
  queue->cudnn = handle;
  TRY(cudnnSetStream(handle, queue->stream));
  return NULL;
}

/* The first is the one that uses tensor cores on this layout, and the second takes any shape. */
static const char *search(SvCudaQueue *queue, const Convolution *work,
                          cudnnConvolutionFwdAlgo_t *algorithm) {
  static const cudnnConvolutionFwdAlgo_t choices[] = {
      CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM};
  g_auto(Description) description = {0};
  const char *fault = sv_cuda_fault(cudaSetDevice(queue->device->index));
  if (fault || (!queue->cudnn && (fault = open_cudnn(queue))) ||
      (fault = describe(&description, work)))
    return fault;
  for (gsize i = 0; i < G_N_ELEMENTS(choices); i++) {
    size_t size;
    *algorithm = choices[i];
    if (!cudnnGetConvolutionForwardWorkspaceSize(queue->cudnn, description.x, description.filters,
                                                 description.sliding, description.out, choices[i],
                                                 &size) &&
        size <= SV_CUDA_WORKSPACE_SIZE)
      return NULL;
  }
  return "cuDNN has no kernel for a convolution";
}

static const char *execute(SvCudaQueue *queue, const SvCudaCommand *command) {
  const Convolution *work = (const void *)&command->arguments;
  const float one = 1, zero = 0;
  g_auto(Description) description = {0};
  const char *fault = describe(&description, work);
  if (fault)
    return fault;
  TRY(cudnnConvolutionForward(queue->cudnn, &one, description.x, work->x.data, description.filters,
                              work->filters.data, description.sliding, work->algorithm,
                              queue->workspace, SV_CUDA_WORKSPACE_SIZE, &zero, description.out,
                              work->out.data));
  return NULL;
}

void sv_cuda_convolve(SvCudaQueue *queue, SvCudaMatrix out, SvCudaMatrix x, SvCudaMatrix filters,
                      const SvWindow *window) {
  Convolution work = {out, x, filters, sv_cuda_window(window)}, problem = work;
  problem.out.data = problem.x.data = problem.filters.data = NULL;
  const cudnnConvolutionFwdAlgo_t *known = sv_cuda_plan_find(queue, &problem, sizeof problem);
  if (known)
    work.algorithm = *known;
  else if (!queue->run->error && sv_cuda_check(queue, search(queue, &problem, &work.algorithm)))
    sv_cuda_plan_keep(queue, &problem, sizeof problem, &work.algorithm, sizeof work.algorithm);
  SvCudaCommand *command = sv_cuda_push(queue, &work, sizeof work);
  command->execute = execute;
  command->written = out;
}

void sv_cuda_close_cudnn(SvCudaQueue *queue) {
  if (queue->cudnn)
    cudnnDestroy(queue->cudnn);
}
