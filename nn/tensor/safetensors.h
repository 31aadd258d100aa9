/* The safetensors format: an 8-byte length, a JSON table of tensors, then their bytes. */
#pragma once

#include "nn/base/base.h"

#define SV_MAX_RANK 6

typedef enum {
  SV_STORED_F32,
  SV_STORED_F16,
  SV_STORED_BF16,
  SV_STORED_I32,
  SV_STORED_I64,
  SV_STORED_U8,
  SV_STORED_OTHER, /* listed, but not readable */
} SvStoredType;

typedef struct {
  SvStoredType type;
  int rank, shape[SV_MAX_RANK];
  gsize count;
  const void *bytes; /* not always aligned */
} SvStoredTensor;

typedef struct SvSafetensors SvSafetensors;

/* Maps the file and checks its table. */
SvSafetensors *sv_safetensors_open(const char *path, GError **error);
/* name stands for the file in messages. */
SvSafetensors *sv_safetensors_parse(GBytes *bytes, const char *name, GError **error);
void sv_safetensors_free(SvSafetensors *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvSafetensors, sv_safetensors_free)

const char *sv_safetensors_path(const SvSafetensors *file);
/* Both are NULL if the file has no such entry. */
const SvStoredTensor *sv_safetensors_find(const SvSafetensors *file, const char *name);
const char *sv_safetensors_metadata(const SvSafetensors *file, const char *key);

/* Gives the file's pages back to the system; they return if they are read again. */
void sv_safetensors_drop_pages(const SvSafetensors *file);

/* The values as floats, for the caller to free. NULL for SV_STORED_OTHER. */
float *sv_stored_tensor_to_floats(const SvStoredTensor *tensor);

typedef struct SvSafetensorsWriter SvSafetensorsWriter;

SvSafetensorsWriter *sv_safetensors_writer_new(void);
void sv_safetensors_writer_free(SvSafetensorsWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvSafetensorsWriter, sv_safetensors_writer_free)

void sv_safetensors_writer_set_metadata(SvSafetensorsWriter *writer, const char *key,
                                        const char *value);
/* type is SV_STORED_F32 or SV_STORED_F16. */
void sv_safetensors_writer_add(SvSafetensorsWriter *writer, const char *name, int rows, int cols,
                               const float *values, SvStoredType type);
/* Replaces the file in one step, with a checksum that sv_safetensors_verify() tests. */
gboolean sv_safetensors_writer_save(SvSafetensorsWriter *writer, const char *path, GError **error);

/* Tests the checksum of a file written here. Files without one pass. */
gboolean sv_safetensors_verify(const SvSafetensors *file, GError **error);
