#include "nn/tensor/safetensors.h"

#include <sys/mman.h>

#include "nn/base/parse_json.h"
#include "nn/tensor/safetensors_format.h"

#define MAX_TABLE_SIZE (16UL << 20)

struct SvSafetensors {
  char *path;
  GBytes *bytes;
  gboolean mapped;
  gsize table_size;
  GHashTable *tensors, *metadata;
};

static gboolean holds(JsonNode *node, GType type) {
  return node && json_node_get_value_type(node) == type;
}

/* The number of sizes in a member's list, or -1 if it is not a list of at most `room` sizes. */
static int read_sizes(JsonObject *entry, const char *member, gint64 *sizes, guint room) {
  JsonNode *node = json_object_get_member(entry, member);
  if (!holds(node, JSON_TYPE_ARRAY) || json_array_get_length(json_node_get_array(node)) > room)
    return -1;
  JsonArray *list = json_node_get_array(node);
  for (guint i = 0; i < json_array_get_length(list); i++) {
    JsonNode *size = json_array_get_element(list, i);
    if (!holds(size, G_TYPE_INT64) || (sizes[i] = json_node_get_int(size)) < 0)
      return -1;
  }
  return (int)json_array_get_length(list);
}

static gboolean read_entry(JsonObject *entry, const char *data, gsize data_size,
                           SvStoredTensor *tensor) {
  gint64 shape[SV_MAX_RANK] = {0}, range[2] = {0};
  JsonNode *type = json_object_get_member(entry, "dtype");
  tensor->rank = read_sizes(entry, "shape", shape, SV_MAX_RANK);
  if (!holds(type, G_TYPE_STRING) || tensor->rank < 0 ||
      read_sizes(entry, "data_offsets", range, 2) != 2 || range[0] > range[1] ||
      (guint64)range[1] > data_size)
    return FALSE;
  tensor->count = 1;
  for (int i = 0; i < tensor->rank; i++) {
    if (shape[i] > G_MAXINT ||
        !g_size_checked_mul(&tensor->count, tensor->count, (gsize)shape[i]) ||
        tensor->count > G_MAXINT)
      return FALSE;
    tensor->shape[i] = (int)shape[i];
  }
  while (tensor->type < SV_STORED_OTHER &&
         !g_str_equal(sv_stored_types[tensor->type].name, json_node_get_string(type)))
    tensor->type++;
  tensor->bytes = data + range[0];
  return tensor->type == SV_STORED_OTHER ||
         tensor->count * sv_stored_types[tensor->type].size == (gsize)(range[1] - range[0]);
}

static void read_metadata(JsonObject *object, const char *key, JsonNode *value, void *metadata) {
  if (holds(value, G_TYPE_STRING))
    g_hash_table_insert(metadata, g_strdup(key), json_node_dup_string(value));
}

static gboolean read_table(SvSafetensors *file) {
  gsize size;
  const char *bytes = g_bytes_get_data(file->bytes, &size);
  guint64 table_size;
  if (size < SV_LENGTH_SIZE)
    return FALSE;
  memcpy(&table_size, bytes, SV_LENGTH_SIZE);
  file->table_size = table_size = GUINT64_FROM_LE(table_size);
  const char *table = bytes + SV_LENGTH_SIZE;
  if (table_size > MIN(MAX_TABLE_SIZE, size - SV_LENGTH_SIZE))
    return FALSE;
  g_autoptr(JsonNode) root = sv_json_parse(table, (gssize)table_size, NULL);
  if (!holds(root, JSON_TYPE_OBJECT))
    return FALSE;

  JsonObjectIter members;
  const char *name;
  JsonNode *entry;
  json_object_iter_init(&members, json_node_get_object(root));
  while (json_object_iter_next(&members, &name, &entry)) {
    if (!holds(entry, JSON_TYPE_OBJECT))
      return FALSE;
    if (g_str_equal(name, SV_METADATA_KEY)) {
      json_object_foreach_member(json_node_get_object(entry), read_metadata, file->metadata);
      continue;
    }
    SvStoredTensor *tensor = g_new0(SvStoredTensor, 1);
    g_hash_table_insert(file->tensors, g_strdup(name), tensor);
    if (!read_entry(json_node_get_object(entry), table + table_size,
                    size - SV_LENGTH_SIZE - table_size, tensor))
      return FALSE;
  }
  return TRUE;
}

SvSafetensors *sv_safetensors_parse(GBytes *bytes, const char *name, GError **error) {
  g_autoptr(SvSafetensors) file = g_new0(SvSafetensors, 1);
  file->path = g_strdup(name);
  file->bytes = g_bytes_ref(bytes);
  file->tensors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  file->metadata = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  if (read_table(file))
    return g_steal_pointer(&file);
  sv_fail(error, SV_ERROR_DAMAGED, "%s is cut short, damaged or not a safetensors file", name);
  return NULL;
}

SvSafetensors *sv_safetensors_open(const char *path, GError **error) {
  g_autoptr(GMappedFile) mapping = g_mapped_file_new(path, FALSE, error);
  if (!mapping)
    return NULL;
  g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(mapping);
  SvSafetensors *file = sv_safetensors_parse(bytes, path, error);
  if (file)
    file->mapped = TRUE;
  return file;
}

void sv_safetensors_free(SvSafetensors *file) {
  g_free(file->path);
  g_bytes_unref(file->bytes);
  g_hash_table_unref(file->tensors);
  g_hash_table_unref(file->metadata);
  g_free(file);
}

const char *sv_safetensors_path(const SvSafetensors *file) {
  return file->path;
}

const SvStoredTensor *sv_safetensors_find(const SvSafetensors *file, const char *name) {
  return g_hash_table_lookup(file->tensors, name);
}

const char *sv_safetensors_metadata(const SvSafetensors *file, const char *key) {
  return g_hash_table_lookup(file->metadata, key);
}

void sv_safetensors_drop_pages(const SvSafetensors *file) {
  if (file->mapped)
    madvise((void *)g_bytes_get_data(file->bytes, NULL), g_bytes_get_size(file->bytes),
            MADV_DONTNEED);
}

gboolean sv_safetensors_verify(const SvSafetensors *file, GError **error) {
  const char *stored = sv_safetensors_metadata(file, SV_CHECKSUM_KEY);
  if (!stored)
    return TRUE;
  gsize size;
  const char *bytes = g_bytes_get_data(file->bytes, &size);
  char digits[SV_CHECKSUM_DIGITS + 1];
  return (sv_safetensors_checksum(bytes, size, file->table_size, digits) &&
          g_str_equal(digits, stored)) ||
         sv_fail(error, SV_ERROR_DAMAGED, "%s is damaged: its checksum does not match", file->path);
}

#define CONVERT_EACH(type, convert)                                                                \
  for (gsize i = 0; i < tensor->count; i++) {                                                      \
    type stored;                                                                                   \
    memcpy(&stored, (const char *)tensor->bytes + i * sizeof stored, sizeof stored);               \
    values[i] = convert(stored);                                                                   \
  }

SV_VECTORISED float *sv_stored_tensor_to_floats(const SvStoredTensor *tensor) {
  float *values = g_new(float, MAX(tensor->count, 1));
  switch (tensor->type) {
  case SV_STORED_F32:
    return memcpy(values, tensor->bytes, tensor->count * sizeof(float));
  case SV_STORED_F16:
    CONVERT_EACH(guint16, sv_half_to_float)
    return values;
  case SV_STORED_BF16:
    CONVERT_EACH(guint16, sv_bfloat_to_float)
    return values;
  case SV_STORED_I32:
    CONVERT_EACH(gint32, (float))
    return values;
  case SV_STORED_I64:
    CONVERT_EACH(gint64, (float))
    return values;
  case SV_STORED_U8:
    CONVERT_EACH(guint8, (float))
    return values;
  default:
    g_free(values);
    return NULL;
  }
}
