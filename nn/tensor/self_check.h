/* A brief comparison of a device with the CPU, before it is trusted. */
#pragma once

#include "nn/tensor/run.h"

gboolean sv_self_check(SvDevice *device, SvDevice *cpu, GError **error);
