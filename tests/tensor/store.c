/* Weights come back from their file as they went in, and a bad file is named. */
#include "nn/tensor/store.h"
#include "tests/support/support.h"

static const float values[] = {0, -1.5F, 0.1F, 3e-6F, 1000.25F, 1e9F};

static char *save(SvStoredType type) {
  g_autoptr(SvSafetensorsWriter) writer = sv_safetensors_writer_new();
  char *path = sv_test_scratch_path("model.safetensors");
  sv_safetensors_writer_set_metadata(writer, "note", "a \"quoted\" [[[[[[[[[[ value");
  sv_safetensors_writer_add(writer, "table", 2, 3, values, type);
  g_assert_true(sv_safetensors_writer_save(writer, path, NULL));
  return path;
}

static SvStore *open_store(const char *path, GError **error) {
  return sv_store_open(sv_device_get("cpu", NULL), path, SV_STORE_F32, error);
}

static void test_round_trip(const void *data) {
  static const float as_halves[] = {0, -1.5F, 0.0999755859375F, 50 * 0x1p-24F, 1000, 65504};
  SvStoredType type = GPOINTER_TO_INT(data);
  g_autofree char *path = save(type);
  g_autoptr(SvStore) store = open_store(path, NULL);
  g_autofree float *loaded = sv_store_read(store, 6, "table");
  g_assert_true(sv_store_finish(store, NULL));
  sv_test_assert_close("table", loaded, type == SV_STORED_F32 ? values : as_halves, 6, 0);
  g_assert_cmpstr(sv_safetensors_metadata(sv_store_file(store), "note"), ==,
                  "a \"quoted\" [[[[[[[[[[ value");
}

static void test_wrong_model_is_named(void) {
  g_autofree char *path = save(SV_STORED_F32);
  const char *names[] = {"table", "absent"};
  for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
    g_autoptr(SvStore) store = open_store(path, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_nonnull(sv_store_tensor(store, 7, 1, (SvInit){0}, "%s", names[i]));
    g_assert_false(sv_store_finish(store, &error));
    g_assert_error(error, SV_ERROR, SV_ERROR_MODEL);
    g_assert_nonnull(strstr(error->message, path));
    g_assert_nonnull(strstr(error->message, names[i]));
  }
}

static void assert_damaged(const char *bytes, gsize size) {
  g_autofree char *path = sv_test_write_file("damaged.safetensors", bytes, (gssize)size);
  g_autoptr(GError) error = NULL;
  g_assert_null(open_store(path, &error));
  g_assert_error(error, SV_ERROR, SV_ERROR_DAMAGED);
}

static void test_damage_is_noticed(void) {
  g_autofree char *path = save(SV_STORED_F32), *bytes = NULL;
  gsize size;
  g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
  for (gsize cut = 0; cut < size; cut++)
    assert_damaged(bytes, cut);
  for (gsize at = size - sizeof values; at < size; at++) {
    bytes[at] ^= 4;
    assert_damaged(bytes, size);
    bytes[at] ^= 4;
  }
}

static void test_deep_nesting_is_refused(void) {
  guint64 size = 1000000, length = GUINT64_TO_LE(size - sizeof length);
  g_autofree char *bytes = g_strnfill(size, '[');
  memcpy(bytes, &length, sizeof length);
  assert_damaged(bytes, size);
  /* A single quote would make the rest look like a string to a count of brackets. */
  g_strlcpy(bytes + sizeof length, "{'\"':", 6);
  bytes[sizeof length + 5] = '[';
  assert_damaged(bytes, size);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_data_func("/store/round-trip/f32", GINT_TO_POINTER(SV_STORED_F32), test_round_trip);
  g_test_add_data_func("/store/round-trip/f16", GINT_TO_POINTER(SV_STORED_F16), test_round_trip);
  g_test_add_func("/store/wrong-model-is-named", test_wrong_model_is_named);
  g_test_add_func("/store/damage-is-noticed", test_damage_is_noticed);
  g_test_add_func("/store/deep-nesting-is-refused", test_deep_nesting_is_refused);
  return g_test_run();
}
