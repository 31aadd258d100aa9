#include "gst-plugin/encode/container.h"

#include <fcntl.h>
#include <gst/gst.h>
#include <unistd.h>

#define HEADER_SIZE 16
#define SLOPPY_BYTES 64 /* some writers miscount their own headers */
/* A writer that cannot go back puts a size near 2 or 4 GB in a WAVE header. */
#define RIFF_PLACEHOLDER 0x7F000000

typedef struct {
  guint64 size;   /* with its header; 0 if it is not stated */
  gboolean media; /* unlike whatever follows a file's proper end */
} Part;

static Part read_box(const guint8 *header) {
  guint64 size = GST_READ_UINT32_BE(header);
  return (Part){size == 1 ? GST_READ_UINT64_BE(header + 8) : size,
                memcmp(header + 4, "mdat", 4) == 0 || memcmp(header + 4, "moo", 3) == 0};
}

static Part read_chunk(const guint8 *header) {
  guint64 size = GST_READ_UINT32_LE(header + 4);
  return (Part){size == 0 || size >= RIFF_PLACEHOLDER ? 0 : 8 + size + size % 2,
                memcmp(header, "RIFF", 4) == 0};
}

/* From RFC 9559. */
enum {
  EBML_HEADER = 0x1A45DFA3,
  SEGMENT = 0x18538067,
  CLUSTER = 0x1F43B675,
  TRACKS = 0x1654AE6B,
  TRACK_ENTRY = 0xAE,
  TRACK_TYPE = 0x83,
  FLAG_FORCED = 0x55AA,
  SUBTITLE_TYPE = 17,
};

typedef struct {
  guint32 name; /* 0 if the header is not valid */
  int header_size;
  guint64 size; /* of its contents */
  gboolean endless;
} Element;

static Element read_element_header(const guint8 *header) {
  int name_length = 8 - g_bit_nth_msf(header[0], -1);
  int length = name_length < 1 || name_length > 4 ? 9 : 8 - g_bit_nth_msf(header[name_length], -1);
  if (length < 1 || length > 8)
    return (Element){0};
  guint64 ones = (G_GUINT64_CONSTANT(1) << 7 * length) - 1;
  guint64 size = GST_READ_UINT64_BE(header + name_length) >> 8 * (8 - length) & ones;
  return (Element){GST_READ_UINT32_BE(header) >> 8 * (4 - name_length), name_length + length, size,
                   .endless = size == ones};
}

static Part read_element(const guint8 *header) {
  Element element = read_element_header(header);
  return (Part){element.endless ? 0 : element.header_size + element.size, element.name == SEGMENT};
}

static gboolean first_subtitles_are_forced(int file) {
  gboolean subtitles = FALSE, forced = FALSE;
  guint8 header[HEADER_SIZE];
  for (guint64 at = 0; pread(file, header, sizeof header, at) == sizeof header;) {
    Element element = read_element_header(header);
    if (element.name == 0 || element.name == CLUSTER || (at == 0 && element.name != EBML_HEADER) ||
        (element.name == TRACK_ENTRY && subtitles))
      break;
    guint8 value = element.size == 1 ? header[element.header_size] : 0;
    subtitles |= element.name == TRACK_TYPE && value == SUBTITLE_TYPE;
    if (element.name == TRACK_ENTRY || element.name == FLAG_FORCED)
      forced = element.name == FLAG_FORCED && value;
    gboolean enter =
        element.name == SEGMENT || element.name == TRACKS || element.name == TRACK_ENTRY;
    at += element.header_size + (enter ? 0 : element.size);
  }
  return subtitles && forced;
}

static GstSvgFileState check_parts(int file) {
  guint64 end = lseek(file, 0, SEEK_END);
  guint8 header[HEADER_SIZE];
  if (pread(file, header, sizeof header, 0) != sizeof header)
    return GST_SVG_FILE_UNKNOWN;
  Part (*read_part)(const guint8 *) = memcmp(header + 4, "ftyp", 4) == 0          ? read_box
                                      : memcmp(header, "RIFF", 4) == 0            ? read_chunk
                                      : GST_READ_UINT32_BE(header) == EBML_HEADER ? read_element
                                                                                  : NULL;
  gboolean has_media = FALSE;
  for (guint64 at = 0; read_part && pread(file, header, sizeof header, at) == sizeof header;) {
    Part part = read_part(header);
    if (part.size == 0 && part.media)
      return GST_SVG_FILE_UNKNOWN;
    if (part.media && part.size > end - at + SLOPPY_BYTES)
      return GST_SVG_FILE_CUT;
    has_media |= part.media;
    if (part.size < 8 || part.size > end - at)
      break;
    at += part.size;
  }
  return has_media ? GST_SVG_FILE_WHOLE : GST_SVG_FILE_UNKNOWN;
}

static int open_file(const char *path) {
  return path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

GstSvgFileState gst_svg_container_check(const char *path) {
  int file = open_file(path);
  if (file < 0)
    return GST_SVG_FILE_UNKNOWN;
  GstSvgFileState state = check_parts(file);
  close(file);
  return state;
}

gboolean gst_svg_container_has_forced_subtitles(const char *path) {
  int file = open_file(path);
  if (file < 0)
    return FALSE;
  gboolean forced = first_subtitles_are_forced(file);
  close(file);
  return forced;
}
