#include "nn/tensor/tape.h"
#include "nn/tensor/threads.h"

SvDevice *sv_device_get(const char *name, GError **error) {
  static SvDevice cpu = {&sv_cpu_backend};
  if (!name || g_str_equal(name, "auto") || g_str_equal(name, "cpu"))
    return &cpu;
  if (g_regex_match_simple("^cuda(:[0-9]+)?$", name, 0, 0))
    sv_fail(error, SV_ERROR_DEVICE, "device %s: this build has no CUDA support; use cpu or auto",
            name);
  else
    sv_fail(error, SV_ERROR_INPUT, "there is no device '%s'; use auto, cpu, cuda or cuda:N", name);
  return NULL;
}

SvRun *sv_run_new(SvDevice *device, const SvRunOptions *options) {
  SvRun *run = g_new0(SvRun, 1);
  run->backend = device->backend;
  if (options)
    run->options = *options;
  if (run->options.cancellable)
    g_object_ref(run->options.cancellable);
  sv_arena_init(&run->device_arena, run->backend->allocate, run->backend->release);
  sv_arena_init(&run->host_arena, g_malloc, g_free);
  run->recording = run->options.tape;
  run->parameter_grads = g_hash_table_new(NULL, NULL);
  return run;
}

void sv_run_free(SvRun *run) {
  sv_arena_clear(&run->device_arena);
  sv_arena_clear(&run->host_arena);
  g_clear_object(&run->options.cancellable);
  g_clear_error(&run->error);
  g_clear_pointer(&run->random, g_rand_free);
  g_hash_table_unref(run->parameter_grads);
  g_free(run);
}

void sv_run_reset(SvRun *run) {
  sv_arena_reset(&run->device_arena);
  sv_arena_reset(&run->host_arena);
  g_clear_error(&run->error);
  g_hash_table_remove_all(run->parameter_grads);
  run->last_entry = NULL;
}

void sv_run_fail(SvRun *run, SvError code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (!run->error)
    run->error = g_error_new_valist(SV_ERROR, (int)code, format, arguments);
  va_end(arguments);
}

gboolean sv_run_alive(SvRun *run) {
  return !run->error &&
         !g_cancellable_set_error_if_cancelled(run->options.cancellable, &run->error);
}

gboolean sv_run_check(SvRun *run, GError **error) {
  if (sv_run_alive(run))
    return TRUE;
  g_propagate_error(error, g_error_copy(run->error));
  return FALSE;
}

gboolean sv_run_expect(SvRun *run, gboolean fits, const char *operation) {
  if (!fits)
    sv_run_fail(run, SV_ERROR_MODEL, "the model and its input do not fit together (in %s)",
                operation);
  return fits;
}

GRand *sv_run_random(SvRun *run) {
  if (!run->random)
    run->random = g_rand_new_with_seed(run->options.seed);
  return run->random;
}

void sv_run_parallel(SvRun *run, int count, void (*work)(int index, void *data), void *data) {
  sv_parallel(run->options.threads, count, work, data);
}

SvArenaMark sv_run_mark(SvRun *run) {
  return (SvArenaMark){run->device_arena.position, run->host_arena.position};
}

void sv_run_release(SvRun *run, SvArenaMark mark) {
  if (run->recording)
    return;
  run->device_arena.position = mark.device;
  run->host_arena.position = mark.host;
}

SvTensor *sv_run_keep(SvRun *run, SvArenaMark mark, SvTensor *tensor) {
  if (run->recording)
    return tensor;
  SvTensor kept = *tensor;
  sv_run_release(run, mark);
  return sv_tensor_new(run, kept.rows, kept.cols, kept.data);
}

void *sv_run_scratch(SvRun *run, gsize size) {
  return memset(sv_arena_allocate(&run->host_arena, size), 0, size);
}

void *sv_run_remember(SvRun *run, const void *value, gsize size) {
  return memcpy(sv_arena_allocate(&run->host_arena, size), value, size);
}

void *sv_run_allocate(SvRun *run, gsize size) {
  if (run->error)
    return NULL;
  void *memory = sv_arena_allocate(&run->device_arena, size);
  if (!memory)
    sv_run_fail(run, SV_ERROR_DEVICE, "out of memory for a tensor of %zu MB", size >> 20);
  return memory;
}

const int *sv_run_upload_ints(SvRun *run, const int *values, int count) {
  int *copy = sv_run_allocate(run, sizeof(int) * MAX(count, 0));
  if (copy && count > 0)
    run->backend->transfer(run, copy, values, sizeof(int) * count);
  return copy;
}

static SvTensor *tensor_without_data(SvRun *run, int rows, int cols) {
  sv_run_expect(run, rows >= 0 && cols >= 0, "a tensor's size");
  return sv_run_remember(run, &(SvTensor){MAX(rows, 0), MAX(cols, 0)}, sizeof(SvTensor));
}

SvTensor *sv_tensor_uninitialised(SvRun *run, int rows, int cols) {
  SvTensor *tensor = tensor_without_data(run, rows, cols);
  tensor->data = sv_run_allocate(run, sizeof(float) * sv_tensor_count(tensor));
  return tensor;
}

SvTensor *sv_tensor_view(SvRun *run, const SvTensor *x, gsize first_value, int rows, int cols) {
  SvTensor *view = tensor_without_data(run, rows, cols);
  view->data = run->error ? NULL : x->data + first_value;
  return view;
}

SvTensor *sv_tensor_new(SvRun *run, int rows, int cols, const float *values) {
  SvTensor *tensor = sv_tensor_uninitialised(run, rows, cols);
  gsize size = sizeof(float) * sv_tensor_count(tensor);
  if (values)
    SV_KERNEL(run, tensor, transfer, tensor->data, values, size);
  else
    SV_KERNEL(run, tensor, clear, tensor->data, size);
  return tensor;
}

const float *sv_tensor_read(SvRun *run, const SvTensor *tensor, GError **error) {
  float *values = tensor->data;
  if (!run->backend->host_visible) {
    values = sv_run_scratch_new(run, float, sv_tensor_count(tensor));
    SV_KERNEL(run, tensor, transfer, values, tensor->data, sizeof(float) * sv_tensor_count(tensor));
  }
  return sv_run_check(run, error) ? values : NULL;
}

SvSegments sv_segments_even(SvRun *run, int count, int length) {
  int *offsets = sv_run_scratch_new(run, int, count + 1);
  for (int i = 0; i <= count; i++)
    offsets[i] = i * length;
  return (SvSegments){count, offsets};
}

gboolean sv_segments_fit(SvSegments segments, int rows) {
  for (int i = 0; i < segments.count; i++)
    if (segments.offsets[i] > segments.offsets[i + 1])
      return FALSE;
  return segments.offsets[0] >= 0 && segments.offsets[segments.count] <= rows;
}
