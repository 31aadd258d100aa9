#include "tests/speech/audio.h"

#include "tests/support/support.h"

#include <math.h>

const double sv_test_sentence_times[3][2] = {{0.40, 2.70}, {3.10, 4.67}, {5.07, 6.17}};

GArray *sv_test_audio_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(float));
}

void sv_test_audio_add_voice(GArray *audio, const char *name, float gain) {
  g_autofree char *file = g_strconcat(name, ".ulaw", NULL);
  g_autofree char *path = g_test_build_filename(G_TEST_DIST, "speech", file, NULL);
  g_autofree char *bytes = NULL;
  gsize count;
  g_assert_true(g_file_get_contents(path, &bytes, &count, NULL));
  for (gsize i = 0; i < count; i++) {
    double companded = (gint8)bytes[i] / 127.0;
    float sample = gain * (float)copysign((pow(256, fabs(companded)) - 1) / 255, companded);
    g_array_append_val(audio, sample);
  }
}

void sv_test_audio_add_noise(GArray *audio, double seconds, float gain) {
  guint count = (guint)(seconds * SV_SAMPLE_RATE);
  g_autofree float *noise = sv_test_random_values(count, audio->len);
  for (guint i = 0; i < count; i++)
    noise[i] *= gain;
  g_array_append_vals(audio, noise, count);
}

static double plucked(int semitones, double age) {
  double phase = 2 * G_PI * 220 * exp2(semitones / 12.0) * age;
  return exp(-4 * age) * (sin(phase) + sin(2 * phase) / 2 + sin(3 * phase) / 3);
}

void sv_test_audio_mix_music(GArray *audio, float gain) {
  static const int roots[] = {0, 5, -2, 3}, melody[] = {12, 16, 19, 16, 14, 19, 24, 19};
  const guint beat = SV_SAMPLE_RATE / 4;
  g_autofree float *noise = sv_test_random_values(beat, 1);
  for (guint i = 0; i < audio->len; i++) {
    int root = roots[i / (8 * beat) % 4];
    double age = (double)(i % beat) / SV_SAMPLE_RATE;
    double bass_age = (double)(i % (2 * beat)) / SV_SAMPLE_RATE;
    double sound = plucked(root + melody[i / beat % 8], age) + plucked(root - 12, bass_age) +
                   plucked(root + 7, bass_age) + noise[i % beat] * exp(-40 * age);
    g_array_index(audio, float, i) += gain * (float)sound / 4;
  }
}
