/* Every operation, gradient, encoder and head gives on a GPU what it gives on the CPU.
 *
 * usage: cuda-compare [-m thorough] [DEVICE]
 * Unless a device is named, a machine without a GPU skips them. Thorough tests have larger sizes,
 * and more encoders in f32. */
#include "tests/cuda/comparison.h"

static void skip(gconstpointer message) {
  g_test_skip(message);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  const char *gpu = argc > 1 ? argv[1] : "cuda";
  g_autoptr(GError) error = NULL;
  if (sv_device_get(gpu, &error)) {
    comparisons_add("/cuda/operations/", operation_comparisons, gpu);
    comparisons_add("/cuda/", model_comparisons, gpu);
    if (g_test_thorough())
      comparisons_add("/cuda/", thorough_comparisons, gpu);
  } else if (argc == 1 &&
             (strstr(error->message, "no NVIDIA") || strstr(error->message, "is missing"))) {
    g_test_add_data_func("/cuda/a-gpu-matches-the-cpu", error->message, skip);
  } else {
    g_printerr("%s\n", error->message);
    return 1;
  }
  return g_test_run();
}
