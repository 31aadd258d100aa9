#include "nn/dori/stored.h"

/* Users keep the heads that they train: every earlier version must go on opening. */
#define FORMAT_VERSION 1

static gboolean check_metadata(const SvSafetensors *file, const char *kind, GError **error) {
  const char *path = sv_safetensors_path(file);
  const char *version = sv_safetensors_metadata(file, "version");
  if (g_strcmp0(sv_safetensors_metadata(file, "kind"), kind) != 0 || !version ||
      !sv_safetensors_metadata(file, "settings"))
    return sv_fail(error, SV_ERROR_MODEL, "%s was not made by `svgraph train %s`", path, kind);
  if (g_ascii_strtoull(version, NULL, 10) > FORMAT_VERSION)
    return sv_fail(error, SV_ERROR_NEWER, "%s was made by a later release of svgraph", path);
  return sv_safetensors_verify(file, error);
}

/* A setting that an older file lacks keeps the paper's value. */
static gboolean read_settings(const SvSafetensors *file, SvDoriConfig *settings, GError **error) {
  if (sv_dori_config_preset(settings, "paper", NULL) &&
      sv_dori_config_apply(settings, sv_safetensors_metadata(file, "settings"), NULL) &&
      settings->word_width)
    return TRUE;
  return sv_fail(error, SV_ERROR_DAMAGED, "%s has damaged settings", sv_safetensors_path(file));
}

gboolean sv_stored_open(SvDevice *device, const char *path, const char *kind, SvStoredReader read,
                        void *model, GError **error) {
  g_autofree char *name = g_strdup_printf("models/%s.safetensors", kind);
  g_autofree char *shipped = sv_shipped_path(name);
  g_autoptr(GError) cause = NULL;
  g_autoptr(SvStore) store = sv_store_open(device, path ? path : shipped, SV_STORE_F32, &cause);
  SvDoriConfig settings;
  if (store && check_metadata(sv_store_file(store), kind, &cause) &&
      read_settings(sv_store_file(store), &settings, &cause) &&
      read(model, g_steal_pointer(&store), &settings, &cause))
    return TRUE;
  g_set_error(error, cause->domain, cause->code, "%s; %s", cause->message,
              path ? "check the path, or name no model to use the shipped one"
                   : "reinstall svgraph");
  return FALSE;
}

gboolean sv_stored_save(SvStore *store, const char *path, const char *kind, const char *settings,
                        GError **error) {
  g_autoptr(SvSafetensorsWriter) writer = sv_safetensors_writer_new();
  sv_safetensors_writer_set_metadata(writer, "kind", kind);
  sv_safetensors_writer_set_metadata(writer, "version", G_STRINGIFY(FORMAT_VERSION));
  sv_safetensors_writer_set_metadata(writer, "settings", settings);
  sv_store_write(store, writer, SV_STORED_F16);
  return sv_safetensors_writer_save(writer, path, error);
}
