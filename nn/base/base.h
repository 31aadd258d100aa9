/* What every part of the project shares: errors, time, and where shipped files lie. */
#pragma once

#include <gio/gio.h>

/* Nanoseconds of stream time: the position that a player shows. */
typedef gint64 SvTime;
#define SV_SECOND G_GINT64_CONSTANT(1000000000)
#define SV_MILLISECOND (SV_SECOND / 1000)

static inline double sv_time_to_seconds(SvTime time) {
  return (double)time / SV_SECOND;
}

static inline SvTime sv_time_from_seconds(double seconds) {
  return (SvTime)(seconds * SV_SECOND + (seconds < 0 ? -0.5 : 0.5));
}

/* A message is one line that names the file and the remedy. Cancellation is G_IO_ERROR_CANCELLED.
 */
#define SV_ERROR (sv_error_quark())
GQuark sv_error_quark(void);

typedef enum {
  SV_ERROR_INPUT,   /* a file, query or option that cannot be used */
  SV_ERROR_LIMIT,   /* input past a stated limit */
  SV_ERROR_DAMAGED, /* stored data that fails its checks */
  SV_ERROR_NEWER,   /* stored data of a later format version */
  SV_ERROR_MODEL,   /* a model that is missing or does not fit */
  SV_ERROR_DEVICE,  /* a device that is missing, full or failing */
} SvError;

/* Sets an SV_ERROR and returns FALSE. */
gboolean sv_fail(GError **error, SvError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The path of a file that ships with the project, such as "models/graph.safetensors": in the build
 * folder when the library runs from there, and otherwise in the installed data folder. */
char *sv_shipped_path(const char *name);

/* Compiles a function once for each x86-64 level; the loader picks the best that the CPU runs.
 * Sanitizers start too late for that choice. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SV_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define SV_VECTORISED
#endif
