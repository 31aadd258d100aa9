#include "cuda/matrix.h"

#include "cuda/operations.h"

#define WIDEST_ACCESS 16

gboolean sv_cuda_is_wide(SvCudaMatrix matrix, int count) {
  gsize alignment = MIN(count * sv_cuda_value_size(matrix), WIDEST_ACCESS);
  return !matrix.data || (matrix.cols % count == 0 && matrix.stride % count == 0 &&
                          (gsize)matrix.data % alignment == 0);
}

SvCudaMatrix sv_cuda_scratch(SvCudaQueue *queue, int rows, int cols, gboolean half) {
  SvCudaMatrix scratch = {NULL, rows, cols, cols, half};
  scratch.data = sv_run_allocate(queue->run, sv_cuda_value_size(scratch) * rows * cols);
  return scratch;
}

static SvCudaMatrix copy_of(SvCudaQueue *queue, SvCudaMatrix x, gboolean half) {
  SvCudaMatrix copy = sv_cuda_scratch(queue, x.rows, x.cols, half);
  sv_cuda_elementwise(queue, (SvCudaElementwise){copy, {x}, SV_CUDA_COPY});
  return copy;
}

SvCudaMatrix sv_cuda_aligned(SvCudaQueue *queue, SvCudaMatrix x) {
  return (gsize)x.data % WIDEST_ACCESS == 0 ? x : copy_of(queue, x, x.half);
}

static gsize end_of(SvCudaMatrix matrix) {
  return (gsize)sv_cuda_row(matrix, MAX(matrix.rows, 1) - 1) +
         matrix.cols * sv_cuda_value_size(matrix);
}

/* The command that last wrote to x, if that is known. */
static SvCudaCommand *writer_of(SvCudaQueue *queue, SvCudaMatrix x) {
  for (guint i = queue->commands->len; i-- > 0;) {
    SvCudaCommand *command = &g_array_index(queue->commands, SvCudaCommand, i);
    if (!command->written.data)
      return NULL;
    if ((gsize)command->written.data < end_of(x) && (gsize)x.data < end_of(command->written))
      return command;
  }
  return NULL;
}

static gboolean is_columns_of(SvCudaMatrix x, SvCudaMatrix whole) {
  return !whole.half && whole.rows == x.rows && whole.stride == x.stride &&
         whole.cols == whole.stride && (gsize)x.data >= (gsize)whole.data &&
         end_of(x) <= end_of(whole);
}

/* x as it is if its writer cannot be narrowed. */
static SvCudaMatrix narrowed(SvCudaQueue *queue, SvCudaMatrix x) {
  SvCudaCommand *writer = writer_of(queue, x);
  if (!writer || !is_columns_of(x, writer->written))
    return x;
  if (!writer->narrowed && writer->narrow)
    writer->narrowed = writer->narrow(queue, writer);
  if (writer->narrowed) {
    x.data = (guint16 *)writer->written.data + ((float *)x.data - (float *)writer->written.data);
    x.half = TRUE;
  }
  return x;
}

SvCudaMatrix sv_cuda_halves(SvCudaQueue *queue, SvMatrix x, gboolean read_once) {
  SvCudaMatrix matrix =
      read_once && x.rows > 0 ? narrowed(queue, sv_cuda_matrix(x)) : sv_cuda_matrix(x);
  gboolean usable = matrix.half && (matrix.stride == matrix.cols || sv_cuda_is_wide(matrix, 8));
  return usable ? sv_cuda_aligned(queue, matrix) : copy_of(queue, matrix, TRUE);
}
