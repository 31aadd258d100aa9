#include "nn/svgraph/config.h"

#include <stddef.h>

static const struct {
  const char *name, *settings;
} presets[] = {
    {"default", "slices=32 slots=8 channels=128 media-channels=32 sound-filters=8 lexicon=16384 "
                "fusion=cross-concat residual=1 layers=2 time-kernel=5 node-kernel=5 "
                "tagger=nodes tagger-width=96 loss=nce margin=0.2 temperature=0.1 "
                "self-weight=0.1 dropout=0.15 word-dropout=0.2 track-dropout=0.3 shift=48 "
                "optimiser=adamw schedule=cosine rate=0.004 rate-factor=1 period=1 "
                "weight-decay=0.05 momentum=0 clip-norm=2 epochs=10 batch=12 edges=tagger rules=2"},
    {"paper",
     "slices=32 slots=15 channels=1024 media-channels=1024 sound-filters=64 lexicon=0 "
     "fusion=cross-concat residual=0 layers=2 time-kernel=7 node-kernel=7 "
     "tagger=words tagger-width=96 loss=triplet margin=0.2 temperature=0.1 "
     "self-weight=1 dropout=0 word-dropout=0 track-dropout=0 shift=0 "
     "optimiser=sgd schedule=cyclic rate=0.01 rate-factor=10 period=4 "
     "weight-decay=1e-7 momentum=0.9 clip-norm=0 epochs=50 batch=128 edges=similarity rules=2"},
};

typedef struct {
  const char *name;
  gsize offset;
  gboolean real;
  double least, most;
  const char *choices; /* the names of an enumeration's values, in order */
} Setting;

#define WHOLE(name, field, least, most)                                                            \
  { name, offsetof(SvGraphConfig, field), FALSE, least, most }
#define REAL(name, field, least, most)                                                             \
  { name, offsetof(SvGraphConfig, field), TRUE, least, most }
#define CHOICE(name, field, choices)                                                               \
  { name, offsetof(SvGraphConfig, field), FALSE, 0, 0, choices }

static const Setting known_settings[] = {
    WHOLE("word-width", word_width, 0, 8192),
    WHOLE("picture-width", picture_width, 0, 8192),
    WHOLE("sound-width", sound_width, 0, 8192),
    WHOLE("slices", slices, 16, 256),
    WHOLE("slots", slots, 6, 64),
    WHOLE("channels", channels, 1, 4096),
    WHOLE("media-channels", media_channels, 1, 4096),
    WHOLE("sound-filters", sound_filters, 1, 512),
    WHOLE("lexicon", lexicon, 0, 1 << 20),
    CHOICE("fusion", fusion,
           "cross-concat, cross-sum, cross-product, concat, sum, product, one-branch, self, "
           "picture"),
    WHOLE("residual", residual, 0, 1),
    WHOLE("layers", layers, 1, SV_GRAPH_MAX_LAYERS),
    WHOLE("time-kernel", time_kernel, 1, 15),
    WHOLE("node-kernel", node_kernel, 1, 15),
    CHOICE("tagger", tagger, "nodes, detached, words, none"),
    WHOLE("tagger-width", tagger_width, 1, 1024),
    CHOICE("loss", loss, "triplet, angular, nce, cross-nce"),
    REAL("margin", margin, 0, 2),
    REAL("temperature", temperature, 0.001, 10),
    REAL("self-weight", self_weight, 0, 100),
    REAL("dropout", dropout, 0, 0.9),
    REAL("word-dropout", word_dropout, 0, 0.9),
    REAL("track-dropout", track_dropout, 0, 0.9),
    WHOLE("shift", shift, 0, 1000),
    CHOICE("optimiser", optimiser, "adam, adamw, sgd"),
    CHOICE("schedule", schedule, "constant, cosine, step, cyclic"),
    REAL("rate", rate, 0, 10),
    REAL("rate-factor", rate_factor, 0, 1000),
    WHOLE("period", period, 1, 10000),
    REAL("weight-decay", weight_decay, 0, 1),
    REAL("momentum", momentum, 0, 1),
    REAL("clip-norm", clip_norm, 0, 1000),
    WHOLE("epochs", epochs, 1, 10000),
    WHOLE("batch", batch, 2, 4096),
    CHOICE("edges", edges, "tagger, similarity"),
    WHOLE("rules", rules, 1, 2),
};

static gboolean read_choice(const Setting *setting, const char *text, int *value, GError **error) {
  g_auto(GStrv) choices = g_strsplit(setting->choices, ", ", -1);
  for (int i = 0; choices[i]; i++) {
    if (g_str_equal(choices[i], text)) {
      *value = i;
      return TRUE;
    }
  }
  return sv_fail(error, SV_ERROR_INPUT, "%s cannot be \"%s\"; use one of %s", setting->name, text,
                 setting->choices);
}

static gboolean read_number(const Setting *setting, const char *text, void *field, GError **error) {
  char *end;
  double value = g_ascii_strtod(text, &end);
  gboolean in_range = value >= setting->least && value <= setting->most;
  if (end == text || *end || !in_range || (!setting->real && value != (int)value))
    return sv_fail(error, SV_ERROR_INPUT, "%s cannot be \"%s\"; use a %snumber from %g to %g",
                   setting->name, text, setting->real ? "" : "whole ", setting->least,
                   setting->most);
  if (setting->real)
    *(float *)field = (float)value;
  else
    *(int *)field = (int)value;
  return TRUE;
}

static gboolean apply_setting(SvGraphConfig *config, const char *text, GError **error) {
  for (gsize i = 0; i < G_N_ELEMENTS(known_settings); i++) {
    const Setting *setting = &known_settings[i];
    gsize length = strlen(setting->name);
    if (!g_str_has_prefix(text, setting->name) || text[length] != '=')
      continue;
    void *field = G_STRUCT_MEMBER_P(config, setting->offset);
    return setting->choices ? read_choice(setting, text + length + 1, field, error)
                            : read_number(setting, text + length + 1, field, error);
  }
  return sv_fail(error, SV_ERROR_INPUT,
                 "\"%s\" is not a setting of the graph head; write NAME=VALUE, as in epochs=5",
                 text);
}

gboolean sv_graph_config_apply(SvGraphConfig *config, const char *settings, GError **error) {
  g_auto(GStrv) items = g_strsplit_set(settings, " ,", -1);
  for (char **item = items; *item; item++) {
    if (**item && !apply_setting(config, *item, error))
      return FALSE;
  }
  if (config->time_kernel % 2 == 0 || config->node_kernel % 2 == 0)
    return sv_fail(error, SV_ERROR_INPUT, "time-kernel and node-kernel must be odd");
  return TRUE;
}

gboolean sv_graph_config_preset(SvGraphConfig *config, const char *name, GError **error) {
  *config = (SvGraphConfig){0};
  for (gsize i = 0; i < G_N_ELEMENTS(presets); i++) {
    if (g_str_equal(presets[i].name, name))
      return sv_graph_config_apply(config, presets[i].settings, error);
  }
  return sv_fail(error, SV_ERROR_INPUT, "there is no preset \"%s\"; use default or paper", name);
}

char *sv_graph_config_to_string(const SvGraphConfig *config) {
  GString *text = g_string_new(NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(known_settings); i++) {
    const Setting *setting = &known_settings[i];
    g_string_append_printf(text, "%s%s=", i ? " " : "", setting->name);
    if (setting->real) {
      char number[G_ASCII_DTOSTR_BUF_SIZE];
      float value = G_STRUCT_MEMBER(float, config, setting->offset);
      g_string_append(text, g_ascii_formatd(number, sizeof number, "%g", value));
    } else if (setting->choices) {
      g_auto(GStrv) choices = g_strsplit(setting->choices, ", ", -1);
      g_string_append(text, choices[G_STRUCT_MEMBER(int, config, setting->offset)]);
    } else {
      g_string_append_printf(text, "%d", G_STRUCT_MEMBER(int, config, setting->offset));
    }
  }
  return g_string_free(text, FALSE);
}
