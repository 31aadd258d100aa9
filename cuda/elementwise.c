/* Elementwise operations, of which copies are one: in a graph, a kernel starts sooner than a copy.
 */
#include "cuda/operations.h"

/* Smaller pieces leave less of the staging memory unused. */
#define UPLOAD_PIECE (SV_CUDA_STAGING_SIZE / 4)

void sv_cuda_elementwise(SvCudaQueue *queue, SvCudaElementwise work) {
  gboolean reads_out = work.write == SV_ACCUMULATE;
  work.wide = work.kind != SV_CUDA_TRANSPOSE && sv_cuda_is_wide(work.out, 4);
  for (gsize i = 0; i < G_N_ELEMENTS(work.inputs); i++) {
    work.wide &= work.inputs[i].cols == 1 || sv_cuda_is_wide(work.inputs[i], 4);
    reads_out |= work.inputs[i].data == work.out.data;
  }
  gsize count = (gsize)work.out.rows * work.out.cols / (work.wide ? 4 : 1);
  SV_CUDA_LAUNCH(queue, sv_cuda_elementwise_kernel, sv_cuda_grid_for(queue, count), SV_CUDA_THREADS,
                 reads_out ? SV_CUDA_WRITES_OUT : SV_CUDA_WRITES_OUT_ANYHOW, work);
}

static SvCudaMatrix line_of(const void *memory, gsize offset, gsize size) {
  return sv_cuda_values((const char *)memory + offset, 1, (int)(size / sizeof(float)));
}

static void copy(SvCudaQueue *queue, SvCudaMatrix to, SvCudaMatrix from) {
  sv_cuda_elementwise(queue, (SvCudaElementwise){to, {from}, SV_CUDA_COPY});
}

void sv_cuda_upload(SvRun *run, void *to, const void *from, gsize size) {
  SvCudaQueue *queue = sv_cuda_queue(run);
  for (gsize done = 0; done < size; done += UPLOAD_PIECE) {
    gsize piece = MIN(size - done, UPLOAD_PIECE);
    const void *staged = sv_cuda_stage(queue, (const char *)from + done, piece);
    if (!staged)
      return;
    copy(queue, line_of(to, done, piece), line_of(staged, 0, piece));
  }
}

const void *sv_cuda_table(SvCudaQueue *queue, const void *table, gsize size) {
  if (size <= UPLOAD_PIECE)
    return sv_cuda_stage(queue, table, size);
  void *copied = sv_run_allocate(queue->run, size);
  if (copied)
    sv_cuda_upload(queue->run, copied, table, size);
  return copied;
}

void sv_cuda_move(SvRun *run, void *to, const void *from, gsize size) {
  SvCudaQueue *queue = sv_cuda_queue(run);
  gboolean overlap = (gsize)from - (gsize)to < size;
  for (gsize done = 0; to != from && queue->workspace && done < size;
       done += SV_CUDA_WORKSPACE_SIZE) {
    gsize piece = MIN(size - done, SV_CUDA_WORKSPACE_SIZE);
    SvCudaMatrix source = line_of(from, done, piece), aside = line_of(queue->workspace, 0, piece);
    if (overlap)
      copy(queue, aside, source);
    copy(queue, line_of(to, done, piece), overlap ? aside : source);
  }
}

void sv_cuda_clear(SvRun *run, void *memory, gsize size) {
  for (gsize done = 0; done < size; done += G_MAXINT32 + 1UL)
    sv_cuda_elementwise(
        sv_cuda_queue(run),
        (SvCudaElementwise){line_of(memory, done, MIN(size - done, G_MAXINT32 + 1UL)),
                            .kind = SV_CUDA_FILL});
}

void sv_cuda_scale(SvRun *run, SvMatrix out, SvMatrix x, float factor, float shift, SvWrite write) {
  sv_cuda_elementwise(
      sv_cuda_queue(run),
      (SvCudaElementwise){
          sv_cuda_matrix(out), {sv_cuda_matrix(x)}, SV_CUDA_SCALE, .write = write, factor, shift});
}

void sv_cuda_binary(SvRun *run, SvMatrix out, SvMatrix a, SvMatrix b, SvBinary operation,
                    SvWrite write) {
  SvCudaElementwise work = {sv_cuda_matrix(out),
                            {sv_cuda_matrix(a), sv_cuda_matrix(b)},
                            SV_CUDA_BINARY,
                            (int)operation,
                            write};
  sv_cuda_elementwise(sv_cuda_queue(run), work);
}

void sv_cuda_apply(SvRun *run, SvMatrix out, SvMatrix x, SvFunction function) {
  SvCudaElementwise work = {sv_cuda_matrix(out), {sv_cuda_matrix(x)}, SV_CUDA_APPLY, (int)function};
  sv_cuda_elementwise(sv_cuda_queue(run), work);
}

void sv_cuda_apply_grad(SvRun *run, SvMatrix dx, SvMatrix dy, SvMatrix x, SvMatrix y,
                        SvFunction function, SvWrite write) {
  SvCudaElementwise work = {sv_cuda_matrix(dx),
                            {sv_cuda_matrix(dy), sv_cuda_matrix(x), sv_cuda_matrix(y)},
                            SV_CUDA_APPLY_GRAD,
                            (int)function,
                            write};
  sv_cuda_elementwise(sv_cuda_queue(run), work);
}

void sv_cuda_draw_mask(SvRun *run, SvMatrix mask, guint32 seed, guint32 threshold, float kept) {
  SvCudaElementwise work = {sv_cuda_matrix(mask), .kind = SV_CUDA_MASK, .factor = kept,
                            .seed = seed, .threshold = threshold};
  sv_cuda_elementwise(sv_cuda_queue(run), work);
}

/* Bytes are a quarter of what floats would be to upload. */
void sv_cuda_standardise(SvRun *run, SvMatrix out, const guint8 *pixels,
                         const SvColourScale *scale) {
  SvCudaQueue *queue = sv_cuda_queue(run);
  for (int first = 0; first < out.rows; first += UPLOAD_PIECE / 3) {
    int count = MIN(out.rows - first, UPLOAD_PIECE / 3);
    SvCudaPixels work = {sv_cuda_matrix(sv_matrix_part(out, first, 0, count, 3)),
                         sv_cuda_stage(queue, pixels + 3 * (gsize)first, 3 * (gsize)count), *scale};
    SV_CUDA_LAUNCH(queue, sv_cuda_standardise_kernel, sv_cuda_grid_for(queue, 3 * (gsize)count),
                   SV_CUDA_THREADS, SV_CUDA_WRITES_OUT_ANYHOW, work);
  }
}

void sv_cuda_update(SvRun *run, const SvUpdateArgs *args) {
  SvCudaQueue *queue = sv_cuda_queue(run);
  SV_CUDA_LAUNCH(queue, sv_cuda_update_kernel, sv_cuda_grid_for(queue, args->count),
                 SV_CUDA_THREADS, SV_CUDA_WRITES_MORE, *args);
}
