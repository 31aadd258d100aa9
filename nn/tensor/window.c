/* Sliding windows: their geometry, pooling and depthwise filters. */
#include "nn/tensor/tape.h"

static int out_size(int size, int kernel, int stride, int pad, int dilation) {
  int room = size + 2 * pad - (kernel - 1) * MAX(dilation, 1) - 1;
  return room < 0 ? 0 : room / MAX(stride, 1) + 1;
}

int sv_window_out_height(const SvWindow *window) {
  return out_size(window->height, window->kernel_height, window->stride_height, window->pad_height,
                  window->dilation_height);
}

int sv_window_out_width(const SvWindow *window) {
  return out_size(window->width, window->kernel_width, window->stride_width, window->pad_width,
                  window->dilation_width);
}

SvWindowPlace sv_window_place(const SvWindow *window, int out_row) {
  SvWindowPlace place = {.out_height = MAX(sv_window_out_height(window), 1),
                         .out_width = MAX(sv_window_out_width(window), 1)};
  place.picture = out_row / place.out_width / place.out_height;
  place.line = out_row / place.out_width % place.out_height;
  place.column = out_row % place.out_width - 1;
  sv_window_advance(window, &place);
  return place;
}

void sv_window_taps(const SvWindow *window, SvWindowPlace place, int *rows) {
  for (int i = 0, y = place.top; i < window->kernel_height;
       i++, y += MAX(window->dilation_height, 1))
    for (int j = 0, x = place.left; j < window->kernel_width;
         j++, x += MAX(window->dilation_width, 1)) {
      gboolean inside = y >= 0 && y < window->height && x >= 0 && x < window->width;
      *rows++ = inside ? (place.picture * window->height + y) * window->width + x : -1;
    }
}

int sv_window_check(SvRun *run, const SvWindow *window, const SvTensor *x) {
  gboolean fits = x->rows == window->count * window->height * window->width &&
                  window->kernel_height > 0 && window->kernel_width > 0 &&
                  sv_window_tap_count(window) <= SV_MAX_TAPS;
  sv_run_expect(run, fits, "a sliding window");
  return window->count * sv_window_out_height(window) * sv_window_out_width(window);
}

static gboolean windows_overlap(const SvWindow *window) {
  return (sv_window_out_height(window) > 1 &&
          (window->kernel_height - 1) * MAX(window->dilation_height, 1) >=
              MAX(window->stride_height, 1)) ||
         (sv_window_out_width(window) > 1 &&
          (window->kernel_width - 1) * MAX(window->dilation_width, 1) >=
              MAX(window->stride_width, 1));
}

SvTensor *sv_max_pool(SvRun *run, SvTensor *x, const SvWindow *window, SvTensor **winners) {
  SvTensor *y = sv_tensor_uninitialised(run, sv_window_check(run, window, x), x->cols);
  SvTensor *won =
      winners || sv_wants_grad(run, x) ? sv_tensor_uninitialised(run, y->rows, y->cols) : NULL;
  SV_KERNEL(run, y, max_pool, sv_matrix(y), sv_matrix(won), sv_matrix(x), window);
  if (winners)
    *winners = won;
  return sv_tape_record(
      run, (SvTapeEntry){
               sv_winners_backward, y, {x}, .option = windows_overlap(window), .details = won});
}

static void depthwise_backward(SvRun *run, const SvTapeEntry *entry, SvTensor *dy) {
  SvTensor *x = entry->inputs[0], *kernel = entry->inputs[1];
  SvMatrix dx = sv_grad_of(run, x, NULL), dkernel = sv_grad_of(run, kernel, NULL);
  SV_KERNEL(run, dy, depthwise_grad, dx, dkernel, sv_matrix(dy), sv_matrix(x), sv_matrix(kernel),
            entry->details);
}

SvTensor *sv_depthwise(SvRun *run, SvTensor *x, SvTensor *kernel, const SvWindow *window) {
  sv_run_expect(run, kernel->cols == x->cols && kernel->rows == sv_window_tap_count(window),
                "depthwise");
  SvTensor *y = sv_tensor_uninitialised(run, sv_window_check(run, window, x), x->cols);
  SV_KERNEL(run, y, depthwise, sv_matrix(y), sv_matrix(x), sv_matrix(kernel), window);
  return sv_tape_record(run,
                        (SvTapeEntry){depthwise_backward,
                                      y,
                                      {x, kernel},
                                      .details = sv_run_remember(run, window, sizeof *window)});
}
