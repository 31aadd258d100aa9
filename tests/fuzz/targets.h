/* A function for each kind of file that the project parses. Each aborts if a promise is broken. */
#pragma once

#include <glib.h>

typedef struct {
  const char *name; /* also that of its folder of seeds */
  void (*run)(GBytes *input);
  gboolean reads_json;
} SvFuzzTarget;

/* Ends with a NULL name. */
extern const SvFuzzTarget sv_fuzz_targets[];

/* Runs a target on an input that may be malformed. json-glib 1.6 leaks an array that it fails to
 * parse, so leaks are then not counted for the targets that use it. */
void sv_fuzz_run_malformed(const SvFuzzTarget *target, GBytes *input);
