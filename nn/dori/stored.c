#include "nn/dori/stored.h"

/* Users keep the heads that they train: every earlier version must go on opening. */
#define FORMAT_VERSION 1

static gboolean check_metadata(const SvSafetensors *file, const char *kind, GError **error) {
  const char *path = sv_safetensors_path(file);
  const char *version = sv_safetensors_metadata(file, "version");
  if (g_strcmp0(sv_safetensors_metadata(file, "kind"), kind) != 0 || !version)
    return sv_fail(error, SV_ERROR_MODEL,
                   "%s is not a %s model; give a file made by `svgraph train %s`", path, kind,
                   kind);
  if (g_ascii_strtoull(version, NULL, 10) > FORMAT_VERSION)
    return sv_fail(error, SV_ERROR_NEWER, "%s was made by a later release; update svgraph", path);
  if (!sv_safetensors_metadata(file, "settings"))
    return sv_fail(error, SV_ERROR_DAMAGED, "%s has lost its settings; restore or retrain it",
                   path);
  return sv_safetensors_verify(file, error);
}

SvStore *sv_stored_open(SvDevice *device, const char *path, const char *kind, SvStoreMode mode,
                        const char **settings, GError **error) {
  if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
    sv_fail(error, SV_ERROR_MODEL,
            "%s is missing; check the path, reinstall svgraph, or make it with `svgraph train %s`",
            path, kind);
    return NULL;
  }
  g_autoptr(SvStore) store = sv_store_open(device, path, mode, error);
  if (!store || !check_metadata(sv_store_file(store), kind, error))
    return NULL;
  *settings = sv_safetensors_metadata(sv_store_file(store), "settings");
  return g_steal_pointer(&store);
}

gboolean sv_stored_save(SvStore *store, const char *path, const char *kind, const char *settings,
                        SvStoredType type, GError **error) {
  g_autoptr(SvSafetensorsWriter) writer = sv_safetensors_writer_new();
  sv_safetensors_writer_set_metadata(writer, "kind", kind);
  sv_safetensors_writer_set_metadata(writer, "version", G_STRINGIFY(FORMAT_VERSION));
  sv_safetensors_writer_set_metadata(writer, "settings", settings);
  sv_store_write(store, writer, type);
  return sv_safetensors_writer_save(writer, path, error);
}
