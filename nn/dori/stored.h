/* The files of the moments head and of the picture projection: weights, with their kind, a format
 * version and their settings in the metadata. */
#pragma once

#include "nn/dori/config.h"
#include "nn/tensor/store.h"

/* Takes over the store, and loads the model's weights from it. */
typedef gboolean (*SvStoredReader)(void *model, SvStore *store, const SvDoriConfig *settings,
                                   GError **error);

/* `kind` names the shipped file, which a path of NULL opens, and the subcommand of `svgraph train`
 * that makes such files. */
gboolean sv_stored_open(SvDevice *device, const char *path, const char *kind, SvStoredReader read,
                        void *model, GError **error);

gboolean sv_stored_save(SvStore *store, const char *path, const char *kind, const char *settings,
                        GError **error);
