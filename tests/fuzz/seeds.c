/* Gives each fuzz target its seeds, among them every input that once broke it, and seeded changes
 * to each. */
#include "tests/fuzz/targets.h"

#include <gio/gio.h>

#define CHANGES 40

static void run_changed(const SvFuzzTarget *target, GBytes *seed, GRand *random) {
  gsize size = g_bytes_get_size(seed);
  guint8 *data = g_memdup2(g_bytes_get_data(seed, NULL), size);
  for (int i = g_rand_int_range(random, 1, 4); i > 0; i--)
    data[g_rand_int(random) % size] = data[g_rand_int(random) % size] ^ g_rand_boolean(random);
  g_autoptr(GBytes) changed =
      g_bytes_new_take(data, g_rand_int_range(random, 0, 4) ? size : g_rand_int(random) % size);
  sv_fuzz_run_malformed(target, changed);
}

static void seeds_break_no_promise(gconstpointer data) {
  const SvFuzzTarget *target = data;
  const char *folder = g_test_get_filename(G_TEST_DIST, "fuzz", "seeds", target->name, NULL);
  g_autoptr(GDir) seeds = g_dir_open(folder, 0, NULL);
  g_assert_nonnull(seeds);
  for (const char *name; (name = g_dir_read_name(seeds));) {
    g_autoptr(GFile) file = g_file_new_build_filename(folder, name, NULL);
    g_autoptr(GBytes) seed = g_file_load_bytes(file, NULL, NULL, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(name));
    target->run(seed);
    for (int i = 0; i < CHANGES; i++)
      run_changed(target, seed, random);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  for (const SvFuzzTarget *target = sv_fuzz_targets; target->name; target++) {
    g_autofree char *path = g_strdup_printf("/fuzz/%s/seeds-break-no-promise", target->name);
    g_test_add_data_func(path, target, seeds_break_no_promise);
  }
  return g_test_run();
}
