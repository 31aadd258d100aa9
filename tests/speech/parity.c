/* Whisper, against what Hugging Face transformers gives. See make_reference.py. */
#include "nn/encoders/catalogue.h"
#include "nn/encoders/speech/decode.h"
#include "tests/speech/audio.h"
#include "tests/support/support.h"

#define FRAME_STRIDE 10
#define ROW_STRIDE 50
#define TOKEN_STRIDE 200
#define PROMPT_LENGTH 3

static SvSafetensors *reference;
static GArray *frames;

static float *expected_values(const char *name, int *rows) {
  const SvStoredTensor *stored = sv_safetensors_find(reference, name);
  *rows = stored->shape[0];
  return sv_stored_tensor_to_floats(stored);
}

static gboolean keep_frame(gint64 index, const float *power, gpointer detector, GError **error) {
  SvSpeechFrame frame = sv_voice_detect(detector, index, power);
  g_array_append_val(frames, frame);
  return TRUE;
}

static void analyse_audio(void) {
  g_autoptr(GArray) audio = sv_test_audio_new();
  sv_test_audio_add_voice(audio, "english", 1);
  sv_test_audio_add_noise(audio, 0.1, 0);
  SvVoiceDetector detector = {0};
  g_autoptr(SvMel) mel = sv_mel_new(SV_SPEECH_BANDS, keep_frame, &detector);
  g_assert_true(sv_mel_add(mel, (float *)audio->data, audio->len, 0, NULL));
}

static SvAudioWindow window(void) {
  return (SvAudioWindow){(SvSpeechFrame *)frames->data, (int)frames->len};
}

static const SvWhisper *whisper_in(SvPrecision precision) {
  g_autoptr(GError) error = NULL;
  SvEncoderOptions options = {.device = "cpu", .precision = precision};
  const SvWhisper *whisper = sv_whisper_get(SV_SPEECH_MODEL, &options, &error);
  g_assert_no_error(error);
  return whisper;
}

static void test_log_mel(void) {
  int rows;
  g_autofree float *expected = expected_values("features", &rows);
  g_autofree float *actual = g_new(float, frames->len *SV_SPEECH_BANDS);
  sv_whisper_features(window(), (int)frames->len, actual);
  for (int row = 0; row < rows; row++)
    sv_test_assert_close("log-mel", actual + row * FRAME_STRIDE * SV_SPEECH_BANDS,
                         expected + row * SV_SPEECH_BANDS, SV_SPEECH_BANDS, 1e-3);
}

static void test_pieces(void) {
  int count;
  g_autofree float *ids = expected_values("pieces", &count);
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < count; i++)
    g_string_append(text, whisper_in(SV_PRECISION_INT8)->vocabulary.pieces[(int)ids[i]]);
  g_assert_cmpstr(text->str, ==, sv_safetensors_metadata(reference, "pieces"));
}

static void assert_encoded(SvRun *run, SvTensor *encoded, SvPrecision precision) {
  int rows, width = encoded->cols;
  g_autofree float *expected = expected_values("encoded", &rows);
  const float *actual = sv_tensor_read(run, encoded, NULL);
  double mean = 0, least = 1;
  for (int row = 0; row < rows; row++) {
    double cosine =
        sv_test_cosine(actual + row * ROW_STRIDE * width, expected + row * width, width);
    mean += cosine / rows;
    least = MIN(least, cosine);
  }
  g_test_message("cosine of the encoder's rows: mean %.6f, least %.6f", mean, least);
  if (precision == SV_PRECISION_F32)
    g_assert_cmpfloat(least, >=, 0.9999);
  g_assert_cmpfloat(mean, >=, 0.98);
}

static void assert_decoded(const SvWhisper *whisper, SvRun *run, SvTensor *encoded,
                           SvPrecision precision) {
  int count, steps;
  g_autofree float *tokens = expected_values("tokens", &count);
  g_autofree float *expected = expected_values("scores", &steps);
  SvDecoderState state;
  sv_decoder_state_init(&state, &whisper->decoder, run, count, encoded->rows);
  sv_decoder_state_start(&state, &whisper->decoder, run, encoded);
  for (int step = 0; step < steps; step++) {
    int token = (int)tokens[step];
    SvTensor *output =
        sv_whisper_step(whisper, run, &(SvDecoderState *){&state}, &token, 1, step, NULL);
    const float *scores = sv_tensor_read(run, output, NULL);
    int kept = (output->cols + TOKEN_STRIDE - 1) / TOKEN_STRIDE;
    g_autofree float *actual = g_new(float, kept);
    for (int i = 0; i < kept; i++)
      actual[i] = scores[i * TOKEN_STRIDE];
    sv_test_assert_close("scores", actual, expected + step * kept, kept,
                         precision == SV_PRECISION_F32 ? 1e-3 : 0.15);
  }
}

static void test_network(gconstpointer data) {
  SvPrecision precision = GPOINTER_TO_INT(data);
  const SvWhisper *whisper = whisper_in(precision);
  g_autoptr(SvRun) run = sv_run_new(sv_device_get("cpu", NULL), NULL);
  SvTensor *encoded = sv_whisper_encode(whisper, run, window(), TRUE);
  assert_encoded(run, encoded, precision);
  assert_decoded(whisper, run, encoded, precision);
}

static void test_tokens(void) {
  const SvWhisper *whisper = whisper_in(SV_PRECISION_F32);
  g_autoptr(SvRun) run = sv_run_new(sv_device_get("cpu", NULL), NULL);
  SvDecodeOptions options = {.detect = TRUE, .whole_context = TRUE};
  SvAudioWindow audio = window();
  SvTranscript transcript;
  g_assert_true(sv_whisper_decode(whisper, run, &audio, 1, &options, &transcript, NULL));

  int count;
  g_autofree float *tokens = expected_values("tokens", &count);
  g_assert_cmpint(whisper->vocabulary.settings.languages[transcript.language].token, ==,
                  (int)tokens[1]);
  g_assert_cmpint(transcript.count, ==, count - PROMPT_LENGTH - 1);
  for (int i = 0; i < transcript.count; i++)
    g_assert_cmpint(transcript.tokens[i].id, ==, (int)tokens[PROMPT_LENGTH + i]);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_autofree char *path =
      g_test_build_filename(G_TEST_DIST, "speech", "reference.safetensors", NULL);
  reference = sv_safetensors_open(path, NULL);
  frames = g_array_new(FALSE, FALSE, sizeof(SvSpeechFrame));
  analyse_audio();
  g_test_add_func("/whisper/log-mel-is-that-of-transformers", test_log_mel);
  g_test_add_func("/whisper/pieces-are-those-of-transformers", test_pieces);
  g_test_add_data_func("/whisper/network-is-that-of-transformers/f32",
                       GINT_TO_POINTER(SV_PRECISION_F32), test_network);
  g_test_add_data_func("/whisper/network-is-that-of-transformers/int8",
                       GINT_TO_POINTER(SV_PRECISION_INT8), test_network);
  g_test_add_func("/whisper/tokens-are-those-of-transformers", test_tokens);
  return g_test_run();
}
