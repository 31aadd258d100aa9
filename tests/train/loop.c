/* The training loop learns, repeats itself, and resumes exactly. */
#include "nn/train/optimiser.h"
#include "tests/support/support.h"

enum {
  EXAMPLES = 37,
  INPUTS = 3
};

static const float truth[INPUTS] = {1, -2, 0.5F};
static const SvRecipe adam = {.schedule = SV_SCHEDULE_COSINE,
                              .rate = 0.1F,
                              .clip_norm = 5,
                              .epochs = 40,
                              .batch_size = 8,
                              .shards = 3};

static const char *identity;

typedef struct {
  SvWeights *layer;
  GCancellable *cancellable;
  int stop_after_epoch;
} Problem;

/* Least squares, on inputs that are drawn anew at every step. */
static SvTensor *loss(SvRun *run, const int *examples, int count, void *data) {
  g_autofree float *inputs =
      sv_test_random_values((gsize)count * INPUTS, g_rand_int(sv_run_random(run)) + examples[0]);
  SvTensor *x = sv_tensor_new(run, count, INPUTS, inputs);
  SvTensor *wanted = sv_row_sums(run, sv_mul(run, x, sv_tensor_new(run, 1, INPUTS, truth)));
  SvTensor *miss =
      sv_sub(run, sv_linear(run, x, ((Problem *)data)->layer, SV_IDENTITY, NULL), wanted);
  return sv_scale(run, sv_total(run, sv_mul(run, miss, miss)), 1.0F / (float)count, 0);
}

static void on_progress(const SvTrainProgress *progress, void *data) {
  Problem *problem = data;
  if (progress->epoch > problem->stop_after_epoch && problem->stop_after_epoch > 0)
    g_cancellable_cancel(problem->cancellable);
}

static gboolean train(const SvRecipe *recipe, int threads, const char *checkpoint,
                      int stop_after_epoch, float *weights, GError **error) {
  SvDevice *device = sv_device_get("cpu", NULL);
  g_autoptr(SvStore) store = sv_store_new(device, 1);
  g_autoptr(GCancellable) cancellable = g_cancellable_new();
  g_autoptr(SvRun) run = sv_run_new(device, NULL);
  Problem problem = {sv_store_linear(store, 1, INPUTS, TRUE, "layer"), cancellable,
                     stop_after_epoch};
  SvTrainTask task = {store, EXAMPLES, loss, NULL, &problem, identity};
  gboolean done = sv_train(
      &task, recipe,
      &(SvTrainOptions){device, threads, cancellable, checkpoint, on_progress, &problem}, error);
  memcpy(weights, sv_tensor_read(run, sv_store_parameter(store, 0, NULL), NULL), sizeof truth);
  return done;
}

static void test_optimisers_learn(void) {
  SvRecipe sgd = {SV_OPTIMISER_SGD, .rate = 0.05F, .momentum = 0.9F, .epochs = 40, .batch_size = 8};
  float weights[INPUTS];
  g_assert_true(train(&adam, 0, NULL, 0, weights, NULL));
  sv_test_assert_close("Adam", weights, truth, INPUTS, 1e-2);
  g_assert_true(train(&sgd, 0, NULL, 0, weights, NULL));
  sv_test_assert_close("SGD", weights, truth, INPUTS, 1e-2);
}

static void test_resumes_exactly_on_any_threads(void) {
  g_autofree char *checkpoint = sv_test_scratch_path("run.checkpoint");
  g_autoptr(GError) error = NULL;
  SvRecipe recipe = adam;
  recipe.epochs = 4;
  float straight[INPUTS], resumed[INPUTS];
  g_assert_true(train(&recipe, 1, NULL, 0, straight, NULL));
  g_assert_false(train(&recipe, 2, checkpoint, 2, resumed, NULL));
  g_assert_true(g_file_test(checkpoint, G_FILE_TEST_EXISTS));
  g_assert_true(train(&recipe, 2, checkpoint, 0, resumed, NULL));
  sv_test_assert_close("resumed", resumed, straight, INPUTS, 0);

  identity = "other data";
  g_assert_false(train(&recipe, 2, checkpoint, 0, resumed, NULL));
  identity = NULL;
  recipe.seed++;
  g_assert_false(train(&recipe, 2, checkpoint, 0, resumed, &error));
  g_assert_error(error, SV_ERROR, SV_ERROR_INPUT);
}

static void test_divergence_is_an_error(void) {
  g_autoptr(GError) error = NULL;
  float weights[INPUTS];
  g_assert_false(train(&(SvRecipe){SV_OPTIMISER_SGD, .rate = 1e6F, .epochs = 9, .batch_size = 8}, 1,
                       NULL, 0, weights, &error));
  g_assert_nonnull(strstr(error->message, "diverged"));
}

static void test_schedules(void) {
  SvRecipe step = {.schedule = SV_SCHEDULE_STEP,
                   .rate = 1,
                   .rate_factor = 0.01F,
                   .period_epochs = 6,
                   .epochs = 20};
  SvRecipe cyclic = {.schedule = SV_SCHEDULE_CYCLIC,
                     .rate = 0.01F,
                     .rate_factor = 10,
                     .period_epochs = 2,
                     .epochs = 20};
  const float rates[] = {sv_recipe_rate(&step, 59, 10), sv_recipe_rate(&step, 60, 10),
                         sv_recipe_rate(&cyclic, 0, 10), sv_recipe_rate(&cyclic, 10, 10),
                         sv_recipe_rate(&cyclic, 15, 10)};
  sv_test_assert_close("rates", rates, (const float[]){1, 0.01F, 0.01F, 0.1F, 0.055F}, 5, 1e-6);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/train/optimisers-learn", test_optimisers_learn);
  g_test_add_func("/train/resumes-exactly-on-any-threads", test_resumes_exactly_on_any_threads);
  g_test_add_func("/train/divergence-is-an-error", test_divergence_is_an_error);
  g_test_add_func("/train/schedules", test_schedules);
  return g_test_run();
}
