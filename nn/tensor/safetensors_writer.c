#include <json-glib/json-glib.h>

#include "nn/tensor/safetensors_format.h"

struct SvSafetensorsWriter {
  JsonObject *table, *metadata; /* the table owns the metadata */
  GString *data;
};

SvSafetensorsWriter *sv_safetensors_writer_new(void) {
  SvSafetensorsWriter *writer = g_new(SvSafetensorsWriter, 1);
  *writer = (SvSafetensorsWriter){json_object_new(), json_object_new(), g_string_new(NULL)};
  json_object_set_object_member(writer->table, SV_METADATA_KEY, writer->metadata);
  sv_safetensors_writer_set_metadata(writer, SV_CHECKSUM_KEY, "00000000");
  return writer;
}

void sv_safetensors_writer_free(SvSafetensorsWriter *writer) {
  json_object_unref(writer->table);
  g_string_free(writer->data, TRUE);
  g_free(writer);
}

void sv_safetensors_writer_set_metadata(SvSafetensorsWriter *writer, const char *key,
                                        const char *value) {
  json_object_set_string_member(writer->metadata, key, value);
}

static void set_pair(JsonObject *entry, const char *member, gint64 first, gint64 second) {
  JsonArray *pair = json_array_new();
  json_array_add_int_element(pair, first);
  json_array_add_int_element(pair, second);
  json_object_set_array_member(entry, member, pair);
}

void sv_safetensors_writer_add(SvSafetensorsWriter *writer, const char *name, int rows, int cols,
                               const float *values, SvStoredType type) {
  g_return_if_fail(type == SV_STORED_F32 || type == SV_STORED_F16);
  gsize count = (gsize)rows * cols, start = writer->data->len;
  if (type == SV_STORED_F32)
    g_string_append_len(writer->data, (const char *)values, (gssize)(count * sizeof(float)));
  for (gsize i = 0; type == SV_STORED_F16 && i < count; i++) {
    guint16 half = sv_float_to_half(values[i]);
    g_string_append_len(writer->data, (const char *)&half, sizeof half);
  }
  JsonObject *entry = json_object_new();
  json_object_set_string_member(entry, "dtype", sv_stored_types[type].name);
  set_pair(entry, "shape", rows, cols);
  set_pair(entry, "data_offsets", (gint64)start, (gint64)writer->data->len);
  json_object_set_object_member(writer->table, name, entry);
}

gboolean sv_safetensors_writer_save(SvSafetensorsWriter *writer, const char *path, GError **error) {
  g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), writer->table);
  g_autofree char *table = json_to_string(root, FALSE);
  g_autoptr(GString) file = g_string_new(table);
  while (file->len % SV_LENGTH_SIZE != 0)
    g_string_append_c(file, ' ');
  gsize table_size = file->len;
  guint64 length = GUINT64_TO_LE(table_size);
  g_string_prepend_len(file, (const char *)&length, sizeof length);
  g_string_append_len(file, writer->data->str, (gssize)writer->data->len);

  char digits[SV_CHECKSUM_DIGITS + 1];
  gsize position = sv_safetensors_checksum(file->str, file->len, table_size, digits);
  g_string_overwrite_len(file, position, digits, SV_CHECKSUM_DIGITS);
  return g_file_set_contents(path, file->str, (gssize)file->len, error);
}
