/* Every operation's gradient agrees with finite differences. */
#include <math.h>

#include "nn/layers/recurrent.h"
#include "tests/support/support.h"

enum {
  ROWS = 12,
  COLS = 5,
  HIDDEN = 19
};

typedef struct {
  SvTensor *x, *y, *row, *column, *kernel;
  SvWeights *linear, *conv;
  SvBiGru gru;
} Inputs;

static const SvSegments segments = {4, (const int[]){0, 5, 5, 6, ROWS}};
static const SvWindow window = {.count = 2,
                                .height = 2,
                                .width = 3,
                                .kernel_height = 2,
                                .kernel_width = 3,
                                .stride_width = 2,
                                .pad_height = 1,
                                .pad_width = 1};

typedef SvTensor *(*Operation)(SvRun *run, const Inputs *in, int variant);

static SvTensor *functions(SvRun *run, const Inputs *in, int variant) {
  gboolean positive = variant == SV_LOG || variant == SV_SQRT;
  return sv_apply(run, sv_scale(run, in->x, 0.8F, positive ? 1.2F : 0), variant);
}

static SvTensor *binaries(SvRun *run, const Inputs *in, int variant) {
  SvTensor *(*operations[])(SvRun *, SvTensor *, SvTensor *) = {sv_add, sv_sub, sv_mul, sv_div};
  SvTensor *left[] = {in->x, in->x, in->x, in->row, sv_total(run, in->row)};
  SvTensor *right[] = {in->y, in->row, in->column, in->column, in->y};
  return operations[variant % 4](run, left[variant / 4], sv_scale(run, right[variant / 4], 1, 2));
}

static SvTensor *linear(SvRun *run, const Inputs *in, int variant) {
  const SvFunction activations[] = {SV_IDENTITY, SV_TANH, SV_GELU};
  return sv_linear(run, in->x, in->linear, activations[variant], sv_cols(run, in->y, 1, 3));
}

static SvTensor *matmul(SvRun *run, const Inputs *in, int variant) {
  SvTensor *a = variant & SV_TRANSPOSE_A ? sv_reshape(run, in->x, 10, 6) : in->x;
  SvTensor *b = variant & SV_TRANSPOSE_B ? in->y : sv_reshape(run, in->y, 10, 6);
  return sv_matmul(run, a, b, 2, variant);
}

static SvTensor *windows(SvRun *run, const Inputs *in, int variant) {
  if (variant == 0)
    return sv_conv(run, in->x, in->conv, &window, SV_SIGMOID, NULL);
  return variant == 1 ? sv_depthwise(run, in->x, in->kernel, &window)
                      : sv_max_pool(run, in->x, &window, NULL);
}

static SvTensor *layout(SvRun *run, const Inputs *in, int variant) {
  SvTensor *picked = sv_gather(run, in->x, (const int[]){3, -1, 3, 11}, 4);
  SvTensor *stacked =
      sv_join_rows(run, (SvTensor *[]){picked, sv_rows(run, in->y, 2, 7), in->row}, 3);
  return sv_join_cols(run, (SvTensor *[]){stacked, in->column, sv_spread(run, picked, segments)},
                      3);
}

static SvTensor *reductions(SvRun *run, const Inputs *in, int variant) {
  return sv_reduce(run, in->x, segments, variant);
}

static SvTensor *normalisations(SvRun *run, const Inputs *in, int variant) {
  SvTensor *results[] = {
      sv_log_softmax(run, in->x),
      sv_log_softmax_segments(run, in->x, segments),
      sv_norm(run, in->x, in->y, in->row, sv_rows(run, in->kernel, 0, 1), 1e-5F),
      sv_unit_rows(run, in->x),
  };
  return results[variant];
}

static SvTensor *gru(SvRun *run, const Inputs *in, int variant) {
  return sv_bigru_forward(&in->gru, run, in->x, segments);
}

typedef struct {
  const char *name;
  Operation operation;
  int variants;
} Case;

static const Case cases[] = {
    {"functions", functions, SV_ACOS + 1},
    {"binaries", binaries, 20},
    {"linear", linear, 3},
    {"matmul", matmul, 4},
    {"windows", windows, 3},
    {"layout", layout, 1},
    {"reductions", reductions, 3},
    {"normalisations", normalisations, 4},
    {"gru", gru, 1},
};

static SvTensor *weighted_output(SvRun *run, const Case *test, const Inputs *inputs, int variant) {
  sv_run_reset(run);
  SvTensor *out = test->operation(run, inputs, variant);
  g_autofree float *weights = sv_test_random_values((gsize)out->rows * out->cols, 1);
  return sv_mul(run, out, sv_tensor_new(run, out->rows, out->cols, weights));
}

static double loss(SvRun *run, const Case *test, const Inputs *inputs, int variant) {
  SvTensor *out = weighted_output(run, test, inputs, variant);
  g_autoptr(GError) error = NULL;
  const float *values = sv_tensor_read(run, out, &error);
  g_assert_no_error(error);
  double sum = 0;
  for (int i = 0; i < out->rows * out->cols; i++)
    sum += values[i];
  return sum;
}

static Inputs make_inputs(SvStore *store) {
  const SvInit init = {.spread = 1};
  Inputs inputs;
  inputs.x = sv_store_tensor(store, ROWS, COLS, init, "x");
  inputs.y = sv_store_tensor(store, ROWS, COLS, init, "y");
  inputs.row = sv_store_tensor(store, 1, COLS, init, "row");
  inputs.column = sv_store_tensor(store, ROWS, 1, init, "column");
  inputs.kernel = sv_store_tensor(store, 6, COLS, init, "kernel");
  inputs.linear = sv_store_linear(store, 3, COLS, TRUE, "linear");
  inputs.conv = sv_store_linear(store, 3, 6 * COLS, TRUE, "conv");
  sv_bigru_load(&inputs.gru, store, "gru", (SvBiGruShape){COLS, HIDDEN, 2, TRUE});
  return inputs;
}

static void test_case(const void *data) {
  const Case *test = data;
  const float step = 1e-3F;
  SvDevice *device = sv_device_get("cpu", NULL);
  g_autoptr(SvStore) store = sv_store_new(device, 7);
  Inputs inputs = make_inputs(store);
  g_autoptr(SvRun) taped = sv_run_new(device, &(SvRunOptions){.tape = TRUE});
  g_autoptr(SvRun) plain = sv_run_new(device, NULL);

  for (int variant = 0; variant < test->variants; variant++) {
    sv_run_backward(taped, weighted_output(taped, test, &inputs, variant));
    double largest = 0;
    for (int index = 0; index < sv_store_parameter_count(store); index++) {
      const char *name;
      SvTensor *parameter = sv_store_parameter(store, index, &name);
      int count = parameter->rows * parameter->cols;
      const float *gradient = sv_tensor_read(taped, sv_run_gradient(taped, parameter), NULL);
      g_autofree float *values =
          g_memdup2(sv_tensor_read(taped, parameter, NULL), sizeof(float) * count);
      for (int i = 0; i<count; i += count> ROWS * COLS ? count / 7 : 1) {
        float original = values[i];
        double slope = 0;
        for (int side = -1; side <= 1; side += 2) {
          values[i] = original + (float)side * step;
          sv_store_assign(store, parameter, values);
          slope += side * loss(plain, test, &inputs, variant) / (2 * step);
        }
        values[i] = original;
        sv_store_assign(store, parameter, values);
        if (!(fabs(slope - gradient[i]) < 2e-3 * (1 + fabs(slope))))
          g_error("variant %d, %s[%d]: gradient %g, slope %g", variant, name, i, gradient[i],
                  slope);
        largest = MAX(largest, fabs(slope));
      }
    }
    g_assert_cmpfloat(largest, >, 0.1);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = g_strconcat("/gradients/", cases[i].name, NULL);
    g_test_add_data_func(path, &cases[i], test_case);
  }
  return g_test_run();
}
