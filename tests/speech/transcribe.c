/* svgraph transcribe, as users run it. */
#include "tests/speech/audio.h"
#include "tests/support/support.h"

#include <math.h>

static const char subtitles[] =
    "1\n00:00:01,000 --> 00:00:03,000\nAdd salt &amp; pepper, if 2 < 3.\n\n"
    "2\n01:00:04,000 --> 01:00:12,000\nThen put the pan on the stove, pour in two spoons of oil,\n"
    "and wait until it is hot enough for the onions.\n";

static char *transcribe(const char *format, const char *input) {
  g_auto(SvTestOutcome) outcome =
      sv_test_run("svgraph", "transcribe", "--no-cache", "--format", format, input, NULL);
  g_assert_cmpstr(outcome.err, ==, "");
  g_assert_cmpint(outcome.status, ==, 0);
  return g_steal_pointer(&outcome.out);
}

static void test_subtitles_are_readable_and_read_back(void) {
  static const char *const formats[][2] = {
      {"srt", "1\n00:00:01,000 --> 00:00:03,000\nAdd salt & pepper, if 2 < 3.\n\n2\n01:00:04,000"},
      {"vtt", "WEBVTT\n\n00:00:01.000 --> 00:00:03.000\nAdd salt &amp; pepper, if 2 &lt; 3.\n\n"}};
  g_autofree char *input = sv_test_write_file("input.srt", subtitles, -1);
  g_autofree char *text = transcribe("text", input);
  g_assert_true(g_str_has_prefix(text, "Add salt & pepper, if 2 < 3.\nThen put"));

  for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
    g_autofree char *written = transcribe(formats[i][0], input);
    g_assert_true(g_str_has_prefix(written, formats[i][1]));
    g_assert_false(g_regex_match_simple(".{43}|-->.*\n.+\n.+\n.", written, 0, 0));
    g_autofree char *name = g_strconcat("written.", formats[i][0], NULL);
    g_autofree char *path = sv_test_write_file(name, written, -1);
    g_autofree char *again = transcribe("text", path);
    g_assert_cmpstr(again, ==, text);
  }
}

/* A 16-bit WAV file with the audio on one of its channels. */
static char *write_wav(const GArray *audio, guint32 rate, guint32 channels, guint32 used) {
  gsize frames = (gsize)(audio->len - 1) * rate / SV_SAMPLE_RATE;
  guint32 size = (guint32)(frames * channels * 2);
  const guint32 header[] = {0x46464952,
                            36 + size,
                            0x45564157,
                            0x20746D66,
                            16,
                            1 | channels << 16,
                            rate,
                            rate * channels * 2,
                            channels * 2 | 16 << 16,
                            0x61746164,
                            size};
  g_autofree char *file = g_malloc0(sizeof header + size);
  memcpy(file, header, sizeof header);
  gint16 *samples = (gint16 *)(file + sizeof header);
  for (gsize i = 0; i < frames; i++) {
    double place = (double)i * SV_SAMPLE_RATE / rate;
    const float *near = &g_array_index(audio, float, (gsize)place);
    samples[i * channels + used] =
        (gint16)(30000 * (near[0] + fmod(place, 1) * (near[1] - near[0])));
  }
  return sv_test_write_file("audio.wav", file, (gssize)(sizeof header + size));
}

static void test_any_rate_and_channel_is_heard(void) {
  static const guint32 layouts[][3] = {{8000, 1, 0}, {44100, 2, 1}, {96000, 6, 2}, {48000, 6, 5}};
  g_autoptr(GArray) audio = sv_test_audio_new();
  sv_test_audio_add_voice(audio, "english", 1);
  g_array_remove_range(audio, 0, 3 * SV_SAMPLE_RATE);
  for (gsize i = 0; i < G_N_ELEMENTS(layouts); i++) {
    g_autofree char *path = write_wav(audio, layouts[i][0], layouts[i][1], layouts[i][2]);
    g_autofree char *text = transcribe("text", path);
    if (!g_regex_match_simple("some butter .*\\sserve the soup\\.\n$", text, G_REGEX_DOTALL, 0))
      g_error("%u Hz with %u channels gave: %s", layouts[i][0], layouts[i][1], text);
  }
}

static void test_a_missing_model_is_one_line(void) {
  g_autoptr(GArray) audio = sv_test_audio_new();
  sv_test_audio_add_voice(audio, "english", 1);
  g_autofree char *path = write_wav(audio, SV_SAMPLE_RATE, 1, 0);
  g_autofree char *nowhere = sv_test_scratch_path("nowhere");
  g_autofree char *setting = g_strconcat("SVGRAPH_MODELS=", nowhere, NULL);
  g_autofree char *command = g_test_build_filename(G_TEST_BUILT, "..", "cli", "svgraph", NULL);
  g_auto(SvTestOutcome) outcome =
      sv_test_run("env", setting, command, "transcribe", "--no-cache", path, NULL);
  g_assert_cmpint(outcome.status, ==, 2);
  g_assert_true(g_regex_match_simple("^svgraph: .*/nowhere/.*missing; run: svgraph models fetch\n$",
                                     outcome.err, G_REGEX_DOLLAR_ENDONLY, 0));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/transcribe/subtitles-are-readable-and-read-back",
                  test_subtitles_are_readable_and_read_back);
  g_test_add_func("/transcribe/any-rate-and-channel-is-heard", test_any_rate_and_channel_is_heard);
  g_test_add_func("/transcribe/a-missing-model-is-one-line", test_a_missing_model_is_one_line);
  return g_test_run();
}
