#include "cuda/queue.h"

#include "cuda/convolution.h"
#include "cuda/replay.h"

enum {
  STAGING_ALIGNMENT = 16,
  BLOCKS_PER_MULTIPROCESSOR = 16,
  MAX_PLANS = 8192,
  COPY_PIECE = 256 << 10,
};

gboolean sv_cuda_check(SvCudaQueue *queue, const char *fault) {
  if (fault)
    sv_run_fail(queue->run, SV_ERROR_DEVICE, "device %s failed (%s); use cpu or another GPU",
                queue->device->base.name, fault);
  return !fault;
}

static gboolean check_call(SvCudaQueue *queue, cudaError_t status) {
  return sv_cuda_check(queue, sv_cuda_fault(status));
}

/* The workspace comes last, so a queue that has one has everything. */
static void acquire(SvCudaQueue *queue) {
  if (!check_call(queue, cudaSetDevice(queue->device->index)) ||
      (!queue->stream &&
       !check_call(queue, cudaStreamCreateWithFlags(&queue->stream, cudaStreamNonBlocking))) ||
      (!queue->staging &&
       !check_call(queue, cudaHostAlloc((void **)&queue->staging, SV_CUDA_STAGING_SIZE,
                                        cudaHostAllocDefault))))
    return;
  queue->workspace =
      sv_cuda_allocate(&queue->device->base, SV_CUDA_WORKSPACE_SIZE + SV_CUDA_STAGING_SIZE);
  if (queue->workspace)
    queue->mirror = (char *)queue->workspace + SV_CUDA_WORKSPACE_SIZE;
  else
    sv_run_fail(queue->run, SV_ERROR_DEVICE,
                "device %s has no room to work in; free some of its memory, or use another device",
                queue->device->base.name);
}

SvCudaQueue *sv_cuda_queue(SvRun *run) {
  SvCudaQueue *queue = run->queue;
  if (!queue) {
    queue = run->queue = g_new(SvCudaQueue, 1);
    *queue = (SvCudaQueue){run, (SvCudaDevice *)run->device,
                           g_array_new(FALSE, TRUE, sizeof(SvCudaCommand)),
                           .plans = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                          (GDestroyNotify)g_bytes_unref, g_free)};
  }
  if (!queue->workspace)
    acquire(queue);
  return queue;
}

void sv_cuda_free_queue(SvRun *run) {
  SvCudaQueue *queue = run->queue;
  cudaSetDevice(queue->device->index);
  sv_cuda_forget_recordings(queue);
  sv_cuda_close_cudnn(queue);
  sv_cuda_release(run->device, queue->workspace);
  g_clear_pointer(&queue->staging, cudaFreeHost);
  g_clear_pointer(&queue->stream, cudaStreamDestroy);
  g_hash_table_unref(queue->plans);
  g_array_unref(queue->commands);
  g_free(queue);
}

/* Adding commands */

SvCudaCommand *sv_cuda_last(SvCudaQueue *queue) {
  guint count = queue->commands->len;
  return count > 0 ? &g_array_index(queue->commands, SvCudaCommand, count - 1) : NULL;
}

SvCudaCommand *sv_cuda_push(SvCudaQueue *queue, const void *arguments, gsize size) {
  g_array_set_size(queue->commands, queue->commands->len + 1);
  SvCudaCommand *command = &g_array_index(queue->commands, SvCudaCommand, queue->commands->len - 1);
  memcpy(command->arguments.bytes, arguments, size);
  return command;
}

static const char *execute_kernel(SvCudaQueue *queue, const SvCudaCommand *command) {
  return sv_cuda_fault(cudaLaunchKernel(command->kernel, command->grid,
                                        sv_cuda_grid(command->threads, 1),
                                        (void *[]){(void *)&command->arguments}, 0, queue->stream));
}

const char *sv_cuda_execute_together(SvCudaQueue *queue, const SvCudaCommand *command) {
  return sv_cuda_fault(
      cudaLaunchCooperativeKernel(command->kernel, command->grid, sv_cuda_grid(command->threads, 1),
                                  (void *[]){(void *)&command->arguments}, 0, queue->stream));
}

static gboolean narrow_kernel(SvCudaQueue *queue, SvCudaCommand *command) {
  command->arguments.out.half = TRUE;
  return TRUE;
}

SvCudaCommand *sv_cuda_launch(SvCudaQueue *queue, const void *kernel, dim3 grid, unsigned threads,
                              SvCudaOutput output, const void *arguments, gsize size) {
  SvCudaCommand *command = sv_cuda_push(queue, arguments, size);
  command->execute = execute_kernel;
  command->kernel = kernel;
  command->grid = grid;
  command->threads = threads;
  if (output != SV_CUDA_WRITES_MORE)
    command->written = command->arguments.out;
  if (output == SV_CUDA_WRITES_OUT_ANYHOW)
    command->narrow = narrow_kernel;
  return command;
}

dim3 sv_cuda_grid_for(const SvCudaQueue *queue, gsize count) {
  gsize enough = (gsize)queue->device->multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
  return sv_cuda_grid(CLAMP(sv_cuda_pieces(count, SV_CUDA_THREADS), 1, enough), 1);
}

const void *sv_cuda_plan_find(SvCudaQueue *queue, const void *problem, gsize size) {
  g_autoptr(GBytes) key = g_bytes_new_static(problem, size);
  return g_hash_table_lookup(queue->plans, key);
}

const void *sv_cuda_plan_keep(SvCudaQueue *queue, const void *problem, gsize size, const void *plan,
                              gsize plan_size) {
  if (g_hash_table_size(queue->plans) == MAX_PLANS)
    g_hash_table_remove_all(queue->plans);
  void *kept = g_memdup2(plan, plan_size);
  g_hash_table_insert(queue->plans, g_bytes_new(problem, size), kept);
  return kept;
}

/* Sending them */

const char *sv_cuda_execute_all(SvCudaQueue *queue) {
  const char *fault = NULL;
  for (guint i = 0; !fault && i < queue->commands->len; i++) {
    const SvCudaCommand *command = &g_array_index(queue->commands, SvCudaCommand, i);
    fault = command->execute(queue, command);
  }
  return fault;
}

static void empty(SvCudaQueue *queue) {
  g_array_set_size(queue->commands, 0);
  queue->staged = 0;
}

/* The caller waits afterwards, whether or not this succeeds. */
static gboolean send(SvCudaQueue *queue) {
  gboolean sent = !queue->run->error && check_call(queue, cudaSetDevice(queue->device->index));
  if (sent && queue->staged > 0)
    sent = check_call(queue, cudaMemcpyAsync(queue->mirror, queue->staging, queue->staged,
                                             cudaMemcpyHostToDevice, queue->stream));
  if (sent && queue->commands->len > 0)
    sent = sv_cuda_check(queue,
                         queue->run->replays ? sv_cuda_replay(queue) : sv_cuda_execute_all(queue));
  empty(queue);
  return sent;
}

static gboolean wait_for_stream(SvCudaQueue *queue) {
  return queue->stream && check_call(queue, cudaStreamSynchronize(queue->stream)) &&
         !queue->run->error;
}

typedef struct {
  char *to;
  const char *from;
  gsize size;
} HostCopy;

static void copy_piece(int index, void *data) {
  const HostCopy *copy = data;
  gsize start = (gsize)index * COPY_PIECE;
  memcpy(copy->to + start, copy->from + start, MIN(copy->size - start, COPY_PIECE));
}

/* One core copies more slowly than the bus carries. */
static void copy_on_host(SvCudaQueue *queue, HostCopy copy) {
  if (copy.size < 4UL * COPY_PIECE)
    memcpy(copy.to, copy.from, copy.size);
  else
    sv_run_parallel(queue->run, (int)sv_cuda_pieces(copy.size, COPY_PIECE), copy_piece, &copy);
}

void *sv_cuda_stage(SvCudaQueue *queue, const void *data, gsize size) {
  if (queue->staged + size > SV_CUDA_STAGING_SIZE) {
    send(queue);
    wait_for_stream(queue);
  }
  if (queue->run->error)
    return NULL;
  gsize start = queue->staged;
  copy_on_host(queue, (HostCopy){queue->staging + start, data, size});
  queue->staged += sv_cuda_pieces(size, STAGING_ALIGNMENT) * STAGING_ALIGNMENT;
  return queue->mirror + start;
}

void sv_cuda_download(SvRun *run, void *to, const void *from, gsize size) {
  SvCudaQueue *queue = sv_cuda_queue(run);
  gboolean sent = send(queue);
  run->replays = FALSE;
  for (gsize done = 0; done < size; done += SV_CUDA_STAGING_SIZE) {
    gsize piece = MIN(size - done, SV_CUDA_STAGING_SIZE);
    if (sent)
      check_call(queue, cudaMemcpyAsync(queue->staging, (const char *)from + done, piece,
                                        cudaMemcpyDeviceToHost, queue->stream));
    if (!wait_for_stream(queue))
      return;
    copy_on_host(queue, (HostCopy){(char *)to + done, queue->staging, piece});
  }
}

void sv_cuda_finish(SvRun *run) {
  send(run->queue);
  wait_for_stream(run->queue);
  run->replays = FALSE;
}

void sv_cuda_drop_queued(SvRun *run) {
  empty(run->queue);
  run->replays = FALSE;
}
