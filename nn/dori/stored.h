/* The files of the moments head and of the picture projection: weights, with their kind, a format
 * version and their settings in the metadata. */
#pragma once

#include "nn/tensor/store.h"

/* `kind` is what the file holds, and the subcommand of `svgraph train` that makes it. The settings
 * live as long as the store's file. */
SvStore *sv_stored_open(SvDevice *device, const char *path, const char *kind, SvStoreMode mode,
                        const char **settings, GError **error);

gboolean sv_stored_save(SvStore *store, const char *path, const char *kind, const char *settings,
                        SvStoredType type, GError **error);
