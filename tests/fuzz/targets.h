/* A function for each kind of file that the project parses. Each aborts if a promise is broken. */
#pragma once

#include <glib.h>

typedef struct {
  const char *name; /* also that of its folder of seeds */
  void (*run)(GBytes *input);
} SvFuzzTarget;

/* Ends with a NULL name. */
extern const SvFuzzTarget sv_fuzz_targets[];
