/* What the safetensors reader and writer share. */
#pragma once

#include <zlib.h>

#include "nn/tensor/half.h"
#include "nn/tensor/safetensors.h"

#define SV_LENGTH_SIZE 8
#define SV_METADATA_KEY "__metadata__"
#define SV_CHECKSUM_KEY "svgraph_crc32"
#define SV_CHECKSUM_DIGITS 8

static const struct {
  const char *name;
  gsize size;
} sv_stored_types[SV_STORED_OTHER] = {
    [SV_STORED_F32] = {"F32", 4}, [SV_STORED_F16] = {"F16", 2}, [SV_STORED_BF16] = {"BF16", 2},
    [SV_STORED_I32] = {"I32", 4}, [SV_STORED_I64] = {"I64", 8}, [SV_STORED_U8] = {"U8", 1},
};

/* Writes the CRC-32 of a whole file but for the checksum's own digits, and returns where in the
 * file they stand; 0 if they do not. */
static inline gsize sv_safetensors_checksum(const char *bytes, gsize size, gsize table_size,
                                            char digits[SV_CHECKSUM_DIGITS + 1]) {
  static const char key[] = "\"" SV_CHECKSUM_KEY "\":\"";
  const char *found = memmem(bytes + SV_LENGTH_SIZE, table_size, key, strlen(key));
  gsize start = found ? (gsize)(found - bytes) + strlen(key) : size,
        end = start + SV_CHECKSUM_DIGITS;
  if (end > size)
    return 0;
  uLong crc =
      crc32_z(crc32_z(0, (const Bytef *)bytes, start), (const Bytef *)bytes + end, size - end);
  g_snprintf(digits, SV_CHECKSUM_DIGITS + 1, "%08lx", crc);
  return start;
}
