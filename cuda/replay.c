#include "cuda/replay.h"

#define MAX_RECORDINGS 64

typedef struct {
  GBytes *commands;
  gboolean tried;
  cudaGraphExec_t graph; /* NULL unless capturing was tried, and worked */
} Recording;

static void recording_free(void *data) {
  Recording *recording = data;
  g_clear_pointer(&recording->graph, cudaGraphExecDestroy);
  g_bytes_unref(recording->commands);
  g_free(recording);
}

void sv_cuda_forget_recordings(SvCudaQueue *queue) {
  g_queue_clear_full(&queue->recordings, recording_free);
}

/* Other threads go on allocating and copying meanwhile, which the global mode would forbid. */
static cudaGraphExec_t capture(SvCudaQueue *queue) {
  if (cudaStreamBeginCapture(queue->stream, cudaStreamCaptureModeThreadLocal))
    return NULL;
  const char *fault = sv_cuda_execute_all(queue);
  cudaGraph_t graph = NULL;
  cudaGraphExec_t ready = NULL;
  gboolean failed = cudaStreamEndCapture(queue->stream, &graph) || fault ||
                    cudaGraphInstantiateWithFlags(&ready, graph, 0);
  g_clear_pointer(&graph, cudaGraphDestroy);
  return failed ? NULL : ready;
}

static int differs(gconstpointer recording, gconstpointer commands) {
  return !g_bytes_equal(((const Recording *)recording)->commands, commands);
}

static void remember(SvCudaQueue *queue, GBytes *commands) {
  gsize size;
  const void *data = g_bytes_get_data(commands, &size);
  g_queue_push_head(&queue->recordings,
                    g_memdup2(&(Recording){g_bytes_new(data, size)}, sizeof(Recording)));
  if (queue->recordings.length > MAX_RECORDINGS)
    recording_free(g_queue_pop_tail(&queue->recordings));
}

/* The first time is never captured: most work does not come again, and the libraries load their
 * kernels then, which they may not do during a capture. */
const char *sv_cuda_replay(SvCudaQueue *queue) {
  g_autoptr(GBytes) commands =
      g_bytes_new_static(queue->commands->data, sizeof(SvCudaCommand) * queue->commands->len);
  GList *link = g_queue_find_custom(&queue->recordings, commands, differs);
  if (!link) {
    remember(queue, commands);
    return sv_cuda_execute_all(queue);
  }
  g_queue_unlink(&queue->recordings, link);
  g_queue_push_head_link(&queue->recordings, link);
  Recording *recording = link->data;
  if (!recording->tried)
    recording->graph = capture(queue);
  recording->tried = TRUE;
  return recording->graph ? sv_cuda_fault(cudaGraphLaunch(recording->graph, queue->stream))
                          : sv_cuda_execute_all(queue);
}
