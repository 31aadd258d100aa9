/* Clips and thumbnails, read back by ffmpeg. In the films, a frame's brightness is its number, and
 * a tone sounds from 3 s on. */
#include "cli/clips.h"
#include "cli/media/thumbnail.h"
#include "tests/support/support.h"

#include <stdio.h>

#define PICTURES "-f lavfi -i color=s=162x96:r=10:d=5,geq=lum=20+4*N:cb=128:cr=128 "
#define SOUND "-f lavfi -i 'aevalsrc=gte(t\\,3)*sin(3000*t):d=5:s=16000' "
#define H264 "-c:v libx264 -g 100 -bf 2 -qp 4 "

G_GNUC_PRINTF(2, 3) static char *shell(const char *path, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *command = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_auto(SvTestOutcome) outcome = sv_test_run("sh", "-c", command, "sh", path, NULL);
  g_assert_cmpstr(outcome.err, ==, "");
  g_assert_cmpint(outcome.status, ==, 0);
  return g_strstrip(g_steal_pointer(&outcome.out));
}

static char *make_film(const char *name, const char *arguments) {
  char *path = sv_test_scratch_path(name);
  g_free(shell(path, "ffmpeg -v error -y %s \"$1\"", arguments));
  return path;
}

static SvExit cut(const char *input, double start, double end, const char *folder_name) {
  g_autoptr(SvAnswer) answer = sv_answer_new("");
  SvMoment moment = {g_strdup(input), sv_time_from_seconds(start), sv_time_from_seconds(end)};
  g_array_append_val(answer->moments, moment);
  g_autofree char *folder = sv_test_scratch_path(folder_name);
  return sv_clips_write(answer, folder, NULL);
}

static void assert_streams(const char *name, const char *expected) {
  g_autofree char *path = sv_test_scratch_path(name);
  g_autofree char *streams = shell(
      path, "ffprobe -v error -show_entries stream=codec_name,width,height -of csv=p=0 \"$1\"");
  g_assert_cmpstr(streams, ==, expected);
}

static char *frame_numbers(const char *path, const char *pixel_format) {
  return shell(path,
               "ffmpeg -v error -i \"$1\" -fps_mode passthrough -s 2x2 -pix_fmt %s -f rawvideo - | "
               "od -An -v -tu1 -w6 | awk '{printf \"%%d \", ($1 - 18) / 4}'",
               pixel_format);
}

static void test_clip_is_cut_on_the_frame(const void *name) {
  g_autofree char *film = make_film(name, PICTURES SOUND H264 "-c:a aac");
  g_assert_cmpint(cut(film, 2.55, 3.35, "frames"), ==, SV_EXIT_OK);
  g_autofree char *clip = sv_test_scratch_path("frames/a #1 100%!_0m02s-0m03s.mp4");
  g_autofree char *frames = frame_numbers(clip, "yuv420p");
  /* Matroska shows the pictures after the sound's 64 ms of priming. */
  g_assert_cmpstr(frames, ==,
                  !g_str_has_suffix(name, "mkv") ? "25 26 27 28 29 30 31 32 33"
                                                 : "24 25 26 27 28 29 30 31 32");
  g_autofree char *tone = shell(clip, "ffmpeg -i \"$1\" -af silencedetect=d=0.1 -f null - 2>&1 | "
                                      "grep -o -m1 'silence_end: [0-9.]*' | cut -d' ' -f2");
  g_assert_cmpfloat_with_epsilon(g_ascii_strtod(tone, NULL), 0.5, 0.06);
  g_assert_cmpint(remove(clip), ==, 0);
}

static void test_clip_never_replaces_a_file(void) {
  g_autofree char *film = make_film("talk.wav", SOUND);
  g_autofree char *older = sv_test_write_file("kept/talk_0m01s-0m04s.m4a", "mine", -1);
  g_assert_cmpint(cut(film, 1, 4, "kept"), ==, SV_EXIT_OK);
  g_autofree char *contents = shell(older, "cat \"$1\"");
  g_assert_cmpstr(contents, ==, "mine");
  assert_streams("kept/talk_0m01s-0m04s_2.m4a", "aac");
}

static void test_clip_is_upright_with_square_pixels(void) {
  g_autofree char *plain =
      make_film("plain.mp4", PICTURES H264 "-vf setsar=2 -pix_fmt yuv420p10le");
  g_assert_cmpint(cut(plain, 1, 2, "shapes"), ==, SV_EXIT_OK);
  assert_streams("shapes/plain_0m01s-0m02s.mp4", "h264,324,96");
  g_autofree char *level = make_film("level.mp4", PICTURES H264);
  g_autofree char *arguments = g_strdup_printf("-i %s -c copy -metadata:s:v rotate=90", level);
  g_autofree char *turned = make_film("turned.mp4", arguments);
  g_assert_cmpint(cut(turned, 1, 2, "shapes"), ==, SV_EXIT_OK);
  assert_streams("shapes/turned_0m01s-0m02s.mp4", "h264,96,162");
}

static void test_clip_ends_though_a_stream_is_short(void) {
  g_autofree char *film = make_film("short.mkv", PICTURES "-t 2 " SOUND H264 "-c:a aac");
  g_assert_cmpint(cut(film, 1, 9, "short"), ==, SV_EXIT_OK);
  assert_streams("short/short_0m01s-0m09s.mp4", "h264,162,96\naac");
  g_assert_cmpint(cut(film, 3, 4, "short"), ==, SV_EXIT_OK);
  assert_streams("short/short_0m03s-0m04s.mp4", "h264,162,96");
}

static void test_failed_clip_leaves_nothing(void) {
  g_autofree char *film = sv_test_write_file("failed/not-a-film.mp4", "nothing to see", -1);
  g_assert_cmpint(cut(film, 1, 2, "failed"), ==, SV_EXIT_ERROR);
  g_autofree char *files = shell(film, "ls -A \"$(dirname \"$1\")\"");
  g_assert_cmpstr(files, ==, "not-a-film.mp4");
}

static void test_thumbnail_lies_within_its_stretch(void) {
  g_autofree char *film = make_film("thumb.mp4", PICTURES SOUND H264);
  g_autoptr(SvPlayer) player = sv_player_open(film, FALSE, NULL, NULL);
  g_autoptr(GBytes) jpeg = sv_thumbnail(player, 3 * SV_SECOND, 3100 * SV_MILLISECOND, NULL);
  g_autofree char *path =
      sv_test_write_file("thumb.jpg", g_bytes_get_data(jpeg, NULL), (gssize)g_bytes_get_size(jpeg));
  g_autofree char *frame = frame_numbers(path, "yuvj420p");
  g_assert_cmpstr(frame, ==, "30");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_data_func("/clips/cut-on-the-frame/mp4", "a #1 100%!.mp4",
                       test_clip_is_cut_on_the_frame);
  g_test_add_data_func("/clips/cut-on-the-frame/mkv", "a #1 100%!.mkv",
                       test_clip_is_cut_on_the_frame);
  g_test_add_data_func("/clips/cut-on-the-frame/ts", "a #1 100%!.ts",
                       test_clip_is_cut_on_the_frame);
  g_test_add_func("/clips/never-replaces-a-file", test_clip_never_replaces_a_file);
  g_test_add_func("/clips/upright-with-square-pixels", test_clip_is_upright_with_square_pixels);
  g_test_add_func("/clips/ends-though-a-stream-is-short", test_clip_ends_though_a_stream_is_short);
  g_test_add_func("/clips/failure-leaves-nothing", test_failed_clip_leaves_nothing);
  g_test_add_func("/clips/thumbnail-lies-within-its-stretch",
                  test_thumbnail_lies_within_its_stretch);
  return g_test_run();
}
