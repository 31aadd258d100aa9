/* What the operations share: the run's insides, and the tape. */
#pragma once

#include "nn/tensor/arena.h"
#include "nn/tensor/backend.h"

typedef struct SvTapeEntry SvTapeEntry;

struct SvRun {
  SvDevice *device;
  const SvBackend *backend;
  void *queue;      /* the back end's own */
  gboolean replays; /* from sv_run_replay() until the back end has done the work */
  SvRunOptions options;
  SvArena device_arena, host_arena;
  GError *error;
  GRand *random;
  gboolean recording;
  SvTapeEntry *last_entry;
  GHashTable *parameter_grads; /* SvTensor to its gradient's values */
  GAsyncQueue *spares;         /* the idle runs of sv_run_share() */
};

struct SvTapeEntry {
  void (*backward)(SvRun *run, const SvTapeEntry *entry, SvTensor *dy);
  SvTensor *out, *inputs[4];
  /* Whatever else the gradient needs. */
  int option, number;
  float factor;
  const void *details;
  SvTapeEntry *previous;
};

/* Whether the run has neither failed nor been cancelled. */
gboolean sv_run_alive(SvRun *run);

/* Fails the run unless the shapes fit. */
gboolean sv_run_expect(SvRun *run, gboolean fits, const char *operation);

/* Calls a kernel unless the run is dead or the tensor that it would fill is empty. */
#define SV_KERNEL(run, filled, name, ...)                                                          \
  G_STMT_START {                                                                                   \
    if (sv_tensor_count(filled) > 0 && sv_run_alive(run))                                          \
      (run)->backend->name(run, __VA_ARGS__);                                                      \
  }                                                                                                \
  G_STMT_END

/* Does the work that is queued, so that other runs may use its results. */
void sv_run_finish(SvRun *run);

/* Device memory in the arena; NULL once the run has failed. */
void *sv_run_allocate(SvRun *run, gsize size);
/* A copy on the host that lasts as long as a tensor made now. */
void *sv_run_remember(SvRun *run, const void *value, gsize size);

SvTensor *sv_tensor_uninitialised(SvRun *run, int rows, int cols);
/* Another shape over part of x's values. */
SvTensor *sv_tensor_view(SvRun *run, const SvTensor *x, gsize first_value, int rows, int cols);

static inline gsize sv_tensor_count(const SvTensor *tensor) {
  return (gsize)tensor->rows * tensor->cols;
}

static inline gboolean sv_same_shape(const SvTensor *a, const SvTensor *b) {
  return a->rows == b->rows && a->cols == b->cols;
}

static inline float *sv_tensor_data(const SvTensor *tensor) {
  return tensor ? tensor->data : NULL;
}

/* NULL gives a matrix without data. */
static inline SvMatrix sv_matrix(const SvTensor *tensor) {
  return tensor ? (SvMatrix){tensor->data, tensor->rows, tensor->cols, tensor->cols}
                : (SvMatrix){0};
}

static inline SvMatrix sv_matrix_part(SvMatrix whole, int row, int col, int rows, int cols) {
  return (SvMatrix){whole.data ? sv_matrix_row(whole, row) + col : NULL, rows, cols, whole.stride};
}

/* Whether the segments lie in order within `rows` rows. */
gboolean sv_segments_fit(SvSegments segments, int rows);

/* Fails the run unless the window fits x, and returns the number of output rows. */
int sv_window_check(SvRun *run, const SvWindow *window, const SvTensor *x);

/* Whether a gradient has to flow into a tensor, which may be NULL. */
static inline gboolean sv_wants_grad(const SvRun *run, const SvTensor *tensor) {
  return run->options.tape && tensor && (tensor->parameter || tensor->taped);
}

/* Puts the entry on the tape if any of its inputs wants a gradient, and returns its output. */
SvTensor *sv_tape_record(SvRun *run, SvTapeEntry entry);

/* A tensor's gradient, to be written whole in the way that *write then says. With write NULL it is
 * always ready to be added to. No data if the tensor wants no gradient. */
SvMatrix sv_grad_of(SvRun *run, SvTensor *tensor, SvWrite *write);

/* Adds factor times a gradient, first summed over any direction in which the tensor was repeated.
 */
void sv_grad_add(SvRun *run, SvTensor *tensor, SvTensor *gradient, float factor);

/* The gradient of a maximum, whose entry's details are the tensor of winning rows, and whose option
 * says whether a row may win more than once. */
void sv_winners_backward(SvRun *run, const SvTapeEntry *entry, SvTensor *dy);

/* Adds a product, as of sv_matmul(), to a tensor's gradient. */
void sv_grad_add_product(SvRun *run, SvTensor *tensor, const SvTensor *a, const SvTensor *b,
                         int batch, SvTranspose transpose);
