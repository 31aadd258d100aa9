/* Both directions of a GRU, or of its gradient, in one launch. */
#include "cuda/operations.h"

static void mark_pending(SvCudaQueue *queue, SvMatrix values) {
  sv_cuda_elementwise(queue, (SvCudaElementwise){sv_cuda_matrix(values), .kind = SV_CUDA_FILL,
                                                 .factor = SV_CUDA_PENDING});
}

static SvCudaGruDirection direction_of(const SvGruArgs *args) {
  return (SvCudaGruDirection){args->out.data, args->gates.data, args->bias, args->recurrent.data,
                              args->saved};
}

static void launch(SvCudaQueue *queue, void (*kernel)(SvCudaGru), SvCudaGru work,
                   const SvGruArgs *args) {
  work.segments = args->segments.count;
  work.hidden = args->out.cols;
  work.state_stride = (int)args->out.stride;
  if (work.hidden > SV_CUDA_GRU_MAX_HIDDEN)
    sv_run_fail(queue->run, SV_ERROR_LIMIT, "a GPU runs GRUs of up to %d units, not %d; use cpu",
                SV_CUDA_GRU_MAX_HIDDEN, work.hidden);
  work.offsets = sv_cuda_table(queue, args->segments.offsets, sizeof(int) * (work.segments + 1));
  gsize room = MAX(queue->device->resident_gru_blocks / 2, 1);
  gsize slices = CLAMP(sv_cuda_pieces(work.hidden, SV_CUDA_GRU_WARPS), 1, room);
  dim3 grid = {slices, MIN((gsize)work.segments, room / slices), 2};
  SvCudaCommand *command = SV_CUDA_LAUNCH(queue, kernel, grid, SV_CUDA_GRU_WARPS * SV_CUDA_WARP,
                                          SV_CUDA_WRITES_MORE, work);
  command->execute = sv_cuda_execute_together;
}

void sv_cuda_gru(SvRun *run, const SvGruArgs directions[2]) {
  SvCudaQueue *queue = sv_cuda_queue(run);
  SvCudaGru work = {0};
  for (int i = 0; i < 2; i++) {
    work.directions[i] = direction_of(&directions[i]);
    mark_pending(queue, directions[i].out);
  }
  launch(queue, sv_cuda_gru_kernel, work, directions);
}

void sv_cuda_gru_grad(SvRun *run, const SvGruArgs directions[2],
                      const SvGruGradients gradients[2]) {
  SvCudaQueue *queue = sv_cuda_queue(run);
  SvArenaMark mark = sv_run_mark(run);
  SvCudaGru work = {0};
  for (int i = 0; i < 2; i++) {
    SvCudaMatrix weights = sv_cuda_matrix(directions[i].recurrent);
    SvCudaMatrix turned = sv_cuda_scratch(queue, weights.cols, weights.rows, FALSE);
    sv_cuda_elementwise(queue, (SvCudaElementwise){turned, {weights}, SV_CUDA_TRANSPOSE});
    mark_pending(queue, gradients[i].drecurrent);
    SvCudaGruDirection *own = &work.directions[i];
    *own = direction_of(&directions[i]);
    own->weights = turned.data;
    own->dy = gradients[i].dy.data;
    own->dgates = gradients[i].dgates.data;
    own->drecurrent = gradients[i].drecurrent.data;
  }
  launch(queue, sv_cuda_gru_grad_kernel, work, directions);
  sv_run_release(run, mark);
}
