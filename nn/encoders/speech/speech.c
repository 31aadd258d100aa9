#include "nn/encoders/speech/speech.h"

#include "nn/encoders/model.h"
#include "nn/encoders/speech/listen.h"

#define VERSION 1

/* All in frames. This much is kept on each side of a sound; the rest of a silence is left out. */
#define PADDING 50
/* With fewer active frames there is not even one word. */
#define LEAST_ACTIVE 10
/* A silence this long does not wait for a full batch. */
#define LONG_SILENCE (30 * SV_FRAMES_PER_SECOND)
/* A word lasts until the next, or at most this long beyond the frames that it attended to. */
#define WORD_TAIL 20

/* Live input is heard again after every LIVE_STEP. Its words are final up to the last end of a
 * sentence that is LIVE_MARGIN old, or wherever they stop once LIVE_LONGEST are waiting. */
#define LIVE_STEP 80
#define LIVE_MARGIN 40
#define LIVE_LONGEST 1200
#define LIVE_SILENCE 80

struct SvSpeech {
  SvEncoderOptions options; /* owns `device` and `speech_model` */
  SvWhisperSettings settings;
  SvListener listener;
  SvMel *mel;
  SvRun *run; /* the caller's, during a call */

  SvVoiceDetector detector;
  GArray *frames;     /* SvSpeechFrame: those not yet recognised, without the long silences */
  gint64 last_active; /* the index of a frame */
  gint64 last_heard;  /* the index of the frame at which live input was last recognised */
  GArray *words;
};

static const char *model_name(const SvEncoderOptions *options) {
  return options->speech_model && *options->speech_model ? options->speech_model : SV_SPEECH_MODEL;
}

static gboolean detects_language(const SvEncoderOptions *options) {
  return !options->language || !*options->language || g_str_equal(options->language, "auto");
}

char *sv_speech_identity(const SvEncoderOptions *options) {
  g_autofree char *model = sv_encoder_identity(model_name(options), options, VERSION);
  return g_strdup_printf("%s %s%s%s", model, detects_language(options) ? "auto" : options->language,
                         options->keep_language ? "" : " to en", options->live ? " live" : "");
}

static const SvSpeechFrame *frame_at(const SvSpeech *speech, int place) {
  return &g_array_index(speech->frames, SvSpeechFrame, place);
}

static int waiting(const SvSpeech *speech) {
  return (int)speech->frames->len;
}

static void clear_word(gpointer word) {
  g_free((char *)((SvWord *)word)->text);
}

static GArray *new_words(void) {
  GArray *words = g_array_new(FALSE, FALSE, sizeof(SvWord));
  g_array_set_clear_func(words, clear_word);
  return words;
}

/* Gives out the words that start in the first `used` frames, and drops those frames. */
static void deliver(SvSpeech *speech, GArray *heard, int used) {
  for (guint i = 0; i < heard->len; i++) {
    SvHeardWord *word = &g_array_index(heard, SvHeardWord, i);
    if (word->start >= used)
      break;
    int limit = MIN(i + 1 < heard->len ? word[1].start : used, used);
    int last = CLAMP(word->end + WORD_TAIL, word->start + 1, MAX(limit, word->start + 1)) - 1;
    /* No word spans a silence that was left out. */
    gint64 first_index = frame_at(speech, word->start)->index;
    SvWord timed = {g_steal_pointer(&word->text), first_index * SV_FRAME_DURATION,
                    (first_index + last - word->start + 1) * SV_FRAME_DURATION};
    g_array_append_val(speech->words, timed);
  }
  g_array_remove_range(speech->frames, 0, used);
}

/* As sv_listen(), on the frames that wait. */
static int hear(SvSpeech *speech, gboolean complete, GArray *heard, GError **error) {
  if (sv_voice_count_active(frame_at(speech, 0), waiting(speech)) < LEAST_ACTIVE)
    return complete ? waiting(speech) : waiting(speech) - PADDING;
  SvListener *listener = &speech->listener;
  if (!listener->whisper)
    listener->whisper = sv_whisper_get(speech->options.speech_model, &speech->options, error);
  if (!listener->whisper)
    return -1;
  return sv_listen(listener, speech->run, frame_at(speech, 0), waiting(speech), complete, heard,
                   error);
}

static gboolean recognise(SvSpeech *speech, gboolean complete, GError **error) {
  g_autoptr(GArray) heard = sv_heard_words_new();
  int used = hear(speech, complete, heard, error);
  if (used > 0)
    deliver(speech, heard, used);
  return used >= 0;
}

static gboolean ends_sentence(const char *word) {
  return *word && strchr(".?!", word[strlen(word) - 1]) && !g_str_has_suffix(word, "..");
}

/* The number of frames whose words will not change when more is heard. */
static int settled_frames(const SvSpeech *speech, const GArray *heard) {
  int count = waiting(speech);
  gboolean overdue = count >= LIVE_LONGEST;
  if (heard->len == 0)
    return count >= LIVE_LONGEST / 2 ? count - 2 * LIVE_STEP : 0;
  /* Whisper puts a full stop wherever the audio breaks off, so the last word ends no sentence. */
  for (guint next = heard->len - 1; next > 0; next--) {
    const SvHeardWord *word = &g_array_index(heard, SvHeardWord, next - 1);
    if (word->end + LIVE_MARGIN <= count && (overdue || ends_sentence(word->text)))
      return sv_voice_find_pause(frame_at(speech, 0), count, word->end, word[1].start, 10);
  }
  int end = g_array_index(heard, SvHeardWord, heard->len - 1).end + WORD_TAIL;
  return end + LIVE_STEP <= count ? end : overdue ? count : 0;
}

static gboolean recognise_settled(SvSpeech *speech, GError **error) {
  g_autoptr(GArray) heard = sv_heard_words_new();
  if (hear(speech, TRUE, heard, error) < 0)
    return FALSE;
  deliver(speech, heard, settled_frames(speech, heard));
  return TRUE;
}

static gboolean has_sound(const SvSpeech *speech) {
  return waiting(speech) > 0 && frame_at(speech, 0)->index <= speech->last_active;
}

/* Recognises what waits, if the silence that lasts until frame `now` has become long enough. */
static gboolean notice_silence(SvSpeech *speech, gint64 now, GError **error) {
  gint64 enough = speech->options.live ? LIVE_SILENCE : LONG_SILENCE;
  if (now - speech->last_active <= enough)
    return TRUE;
  if (has_sound(speech))
    return recognise(speech, TRUE, error);
  if (waiting(speech) > 0 && frame_at(speech, waiting(speech) - 1)->index < now - PADDING)
    g_array_set_size(speech->frames, 0);
  return TRUE;
}

/* In a silence, the frames that wait end with the PADDING after the last sound and the PADDING
 * before now. */
static void leave_out_silence(SvSpeech *speech) {
  int place = waiting(speech) - PADDING - 1;
  if (place >= 0 &&
      (!has_sound(speech) || frame_at(speech, place)->index > speech->last_active + PADDING))
    g_array_remove_index(speech->frames, place);
}

static gboolean add_frame(gint64 index, const float *power, gpointer data, GError **error) {
  SvSpeech *speech = data;
  if (!notice_silence(speech, index, error))
    return FALSE;
  SvSpeechFrame frame = sv_voice_detect(&speech->detector, index, power);
  g_array_append_val(speech->frames, frame);
  if (!frame.active) {
    leave_out_silence(speech);
  } else {
    if (!has_sound(speech))
      speech->last_heard = index;
    speech->last_active = index;
  }

  if (!speech->options.live)
    return waiting(speech) < SV_BATCH_WINDOWS * SV_WINDOW_FRAMES || recognise(speech, FALSE, error);
  if (!has_sound(speech) || index - speech->last_heard < LIVE_STEP)
    return TRUE;
  speech->last_heard = index;
  return recognise_settled(speech, error);
}

static void forget_sound(SvSpeech *speech) {
  speech->detector = (SvVoiceDetector){0};
  speech->last_active = -1;
  g_array_set_size(speech->frames, 0);
}

SvSpeech *sv_speech_new(const SvEncoderOptions *options, GError **error) {
  SvWhisperSettings settings;
  g_autofree char *folder = sv_model_folder(model_name(options));
  if (!sv_model_check(model_name(options), error) ||
      !sv_whisper_settings_read(&settings, folder, error))
    return NULL;
  gboolean detect = detects_language(options);
  const char *code = detect ? "en" : options->language;
  int language = sv_whisper_settings_language(&settings, code);
  if (language < 0) {
    sv_fail(error, SV_ERROR_INPUT,
            "%s does not know the language \"%s\"; give a code such as en, de or zh, or auto",
            model_name(options), code);
    return NULL;
  }

  SvSpeech *speech = g_new0(SvSpeech, 1);
  speech->options = (SvEncoderOptions){.device = g_strdup(options->device),
                                       .speech_model = g_strdup(model_name(options)),
                                       .precision = options->precision,
                                       .live = options->live};
  speech->settings = settings;
  speech->listener.decoding =
      (SvDecodeOptions){language, detect, !options->keep_language, !options->live};
  speech->mel = sv_mel_new(SV_SPEECH_BANDS, add_frame, speech);
  speech->frames = g_array_new(FALSE, FALSE, sizeof(SvSpeechFrame));
  speech->words = new_words();
  forget_sound(speech);
  return speech;
}

void sv_speech_free(SvSpeech *speech) {
  g_free((char *)speech->options.device);
  g_free((char *)speech->options.speech_model);
  sv_mel_free(speech->mel);
  g_array_unref(speech->frames);
  g_array_unref(speech->words);
  g_free(speech);
}

gboolean sv_speech_add(SvSpeech *speech, SvRun *run, const float *samples, gsize count, SvTime time,
                       GError **error) {
  speech->run = run;
  return sv_mel_add(speech->mel, samples, count, time, error) &&
         notice_silence(speech, sv_mel_next_frame(speech->mel), error);
}

gboolean sv_speech_finish(SvSpeech *speech, SvRun *run, GError **error) {
  speech->run = run;
  gboolean ok =
      sv_mel_finish(speech->mel, error) && (!has_sound(speech) || recognise(speech, TRUE, error));
  forget_sound(speech);
  return ok;
}

GArray *sv_speech_take_words(SvSpeech *speech) {
  GArray *words = speech->words;
  speech->words = new_words();
  return words;
}

SvTime sv_speech_complete_until(const SvSpeech *speech) {
  return SV_FRAME_DURATION *
         (waiting(speech) > 0 ? frame_at(speech, 0)->index : sv_mel_next_frame(speech->mel));
}

const char *sv_speech_language(const SvSpeech *speech) {
  int language = speech->listener.decoding.language;
  return speech->listener.words_in[language] > 0 ? speech->settings.languages[language].code : "";
}
