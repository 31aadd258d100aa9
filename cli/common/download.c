#include "cli/common/download.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

/* Attempts in a row that may bring nothing new. */
#define ATTEMPTS 3
#define RETRY_MICROSECONDS 300000
#define STALL_SECONDS 30L

typedef struct {
  const SvDownload *download;
  const char *partial_path;
  int partial;
  guint64 size;    /* of the partial file */
  int write_errno; /* why it could not be written */
} Transfer;

static gboolean fail_to_store(const char *path, int number, GError **error) {
  return sv_fail(error, SV_ERROR_MODEL,
                 "%s: cannot be written (%s); make room, or set SVGRAPH_MODELS to another folder",
                 path, g_strerror(number));
}

static gboolean fail_to_receive(const SvDownload *download, const char *cause, GError **error) {
  g_autoptr(GUri) uri = g_uri_parse(download->url, G_URI_FLAGS_NONE, NULL);
  return sv_fail(error, SV_ERROR_MODEL,
                 "%s: cannot be fetched from %s (%s); try again, or set HF_ENDPOINT to a mirror",
                 download->path, uri && g_uri_get_host(uri) ? g_uri_get_host(uri) : "that address",
                 cause);
}

static size_t store(char *bytes, size_t one, size_t count, void *data) {
  Transfer *transfer = data;
  if (count > transfer->download->file->size - transfer->size)
    return 0;
  for (size_t done = 0; done < count;) {
    ssize_t written = write(transfer->partial, bytes + done, count - done);
    if (written < 0) {
      transfer->write_errno = errno;
      return 0;
    }
    done += written;
    transfer->size += written;
  }
  return count;
}

static int report(void *data, curl_off_t total, curl_off_t done, curl_off_t to_send,
                  curl_off_t sent) {
  const Transfer *transfer = data;
  if (transfer->download->on_progress)
    transfer->download->on_progress(transfer->size, transfer->download->data);
  return g_cancellable_is_cancelled(transfer->download->cancellable);
}

static CURLcode request_the_rest(Transfer *transfer, char *message) {
  CURL *curl = curl_easy_init();
  curl_easy_setopt(curl, CURLOPT_URL, transfer->download->url);
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "svgraph/" SV_VERSION);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, STALL_SECONDS);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, STALL_SECONDS);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)transfer->size);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, store);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, report);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, message);
  /* Networks that inspect TLS name their authority here; libcurl itself does not look. */
  if (g_getenv("SSL_CERT_FILE"))
    curl_easy_setopt(curl, CURLOPT_CAINFO, g_getenv("SSL_CERT_FILE"));
  CURLcode result = curl_easy_perform(curl);
  curl_easy_cleanup(curl);
  return result;
}

static void start_afresh(Transfer *transfer) {
  if (ftruncate(transfer->partial, 0) != 0)
    transfer->write_errno = errno;
  transfer->size = 0;
}

/* Ends when the server has nothing more to send, or sends too much. */
static gboolean receive(Transfer *transfer, GError **error) {
  const SvDownload *download = transfer->download;
  guint64 most = transfer->size;
  for (int failures = 0; transfer->size < download->file->size;) {
    char message[CURL_ERROR_SIZE] = "";
    CURLcode result = request_the_rest(transfer, message);
    if (result == CURLE_RANGE_ERROR)
      start_afresh(transfer);
    if (g_cancellable_set_error_if_cancelled(download->cancellable, error))
      return FALSE;
    if (transfer->write_errno)
      return fail_to_store(transfer->partial_path, transfer->write_errno, error);
    if (result == CURLE_OK || result == CURLE_WRITE_ERROR)
      return TRUE;
    failures = transfer->size > most ? 0 : failures + 1;
    most = MAX(most, transfer->size);
    if (failures == ATTEMPTS)
      return fail_to_receive(download, *message ? message : curl_easy_strerror(result), error);
    g_usleep((gulong)failures * RETRY_MICROSECONDS);
  }
  return TRUE;
}

static gboolean complete(Transfer *transfer, GError **error) {
  const SvDownload *download = transfer->download;
  gboolean resumed = transfer->size > 0;
  if (!receive(transfer, error))
    return FALSE;
  if (fsync(transfer->partial) != 0)
    return fail_to_store(transfer->partial_path, errno, error);
  SvFileState state =
      sv_pinned_file_install(download->file, transfer->partial_path, download->path);
  if (state != SV_FILE_DAMAGED)
    return state == SV_FILE_INTACT || fail_to_store(download->path, errno, error);
  /* The fault may lie in the part that was there before. */
  start_afresh(transfer);
  if (resumed)
    return complete(transfer, error);
  return fail_to_receive(download, "what it sent does not have the pinned checksum", error);
}

static gboolean fetch(const SvDownload *download, GError **error) {
  g_autofree char *partial_path = g_strconcat(download->path, ".part", NULL);
  int partial = g_open(partial_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (partial < 0)
    return fail_to_store(partial_path, errno, error);
  Transfer transfer = {download, partial_path, partial, (guint64)lseek(partial, 0, SEEK_END)};
  gboolean ok = complete(&transfer, error);
  close(partial);
  if (transfer.size == 0)
    g_unlink(partial_path);
  return ok;
}

static gboolean is_intact(const SvDownload *download) {
  return sv_pinned_file_check(download->file, download->path, FALSE) == SV_FILE_INTACT;
}

gboolean sv_download(const SvDownload *download, GError **error) {
  if (is_intact(download))
    return TRUE;
  g_autofree char *folder = g_path_get_dirname(download->path);
  int lock = g_mkdir_with_parents(folder, 0777) == 0 ? g_open(folder, O_RDONLY | O_CLOEXEC, 0) : -1;
  if (lock < 0)
    return fail_to_store(folder, errno, error);
  gboolean waited = FALSE;
  while (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         !g_cancellable_is_cancelled(download->cancellable)) {
    g_usleep(RETRY_MICROSECONDS);
    waited = TRUE;
  }
  gboolean ok = !g_cancellable_set_error_if_cancelled(download->cancellable, error) &&
                ((waited && is_intact(download)) || fetch(download, error));
  close(lock);
  return ok;
}
