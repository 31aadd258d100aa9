#include "cli/clips.h"

#include "cli/inputs.h"
#include "cli/media/cut.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

static gboolean fail_to_write(const char *path, GError **error) {
  return sv_fail(error, SV_ERROR_INPUT, "cannot write %s: %s; name another folder with --clips",
                 path, g_strerror(errno));
}

/* Gives a finished file the first name that is free. Creating the name claims it, also against
 * another process, on file systems that have no links. */
static char *publish(const char *partial, const char *stem, const char *extension, GError **error) {
  for (int copy = 1;; copy++) {
    g_autofree char *path = copy == 1 ? g_strdup_printf("%s.%s", stem, extension)
                                      : g_strdup_printf("%s_%d.%s", stem, copy, extension);
    int claim = g_open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (claim < 0 && errno == EEXIST)
      continue;
    if (claim >= 0 && g_close(claim, NULL) && g_rename(partial, path) == 0)
      return g_steal_pointer(&path);
    fail_to_write(path, error);
    return NULL;
  }
}

static char *write_clip(const SvCut *cut, const char *folder, GError **error) {
  if (!sv_input_is_media(cut->input)) {
    sv_fail(error, SV_ERROR_INPUT, "%s has nothing to cut a clip from: give its video instead",
            cut->input);
    return NULL;
  }
  g_autofree char *name = sv_cut_name(cut);
  g_autofree char *stem = g_build_filename(folder, name, NULL);
  g_autofree char *partial = g_build_filename(folder, ".partial-XXXXXX", NULL);
  int descriptor = g_mkdir_with_parents(folder, 0777) == 0
                       ? g_mkstemp_full(partial, O_RDWR | O_CLOEXEC, 0666)
                       : -1;
  if (descriptor < 0) {
    fail_to_write(stem, error);
    return NULL;
  }
  gboolean has_video = FALSE;
  gboolean written = sv_cut_write(cut, descriptor, stem, &has_video, error);
  if (!g_close(descriptor, NULL) && written)
    written = fail_to_write(stem, error);
  char *path = written ? publish(partial, stem, has_video ? "mp4" : "m4a", error) : NULL;
  if (!path)
    g_unlink(partial);
  return path;
}

SvExit sv_clips_write(const SvAnswer *answer, const char *folder, GCancellable *cancellable) {
  SvExit status = SV_EXIT_OK;
  for (guint i = 0; i < answer->moments->len; i++) {
    const SvMoment *moment = &g_array_index(answer->moments, SvMoment, i);
    SvCut cut = {moment->input, moment->start, moment->end, .cancellable = cancellable};
    g_autoptr(GError) error = NULL;
    g_autofree char *path = write_clip(&cut, folder, &error);
    if (path)
      sv_note("wrote %s", path);
    else
      status = sv_report_error(error);
  }
  return status;
}
