/* Stands in for a GPU and its libraries, so that the module's own kernels and host code run on the
 * CPU. It aborts on what CUDA's manuals forbid. It shows nothing of speed, or of what NVIDIA's
 * libraries really accept. */
#pragma once

#include <glib.h>

/* Tests find this in the module, change the machine, and read what was done on it. */
#define SV_EMULATOR "sv_emulator"
typedef struct {
  int driver_version, gpus, capability;
  gsize free_memory;
  gboolean lacks_epilogues, lacks_capture, miscalculates, broken;
  int launches, graph_launches; /* a graph counts only as the second */
} SvEmulator;

extern SvEmulator sv_emulator;
