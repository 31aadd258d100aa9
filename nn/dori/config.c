#include "nn/dori/config.h"

#include <string.h>

typedef enum {
  WHOLE,
  REAL,
  SWITCH,
} Kind;

typedef struct {
  const char *name;
  gsize offset;
  Kind kind;
  double least, most;
} Setting;

#define FIELD(name) #name, G_STRUCT_OFFSET(SvDoriConfig, name)
#define MAX_INPUT_WIDTH 16384

static const Setting known[] = {
    {FIELD(word_width), WHOLE, 0, MAX_INPUT_WIDTH},
    {FIELD(activity_width), WHOLE, 0, MAX_INPUT_WIDTH},
    {FIELD(box_width), WHOLE, 0, MAX_INPUT_WIDTH},
    {FIELD(narration_width), WHOLE, 0, MAX_INPUT_WIDTH},
    {FIELD(feature_files), SWITCH},
    {FIELD(width), WHOLE, 2, 2048},
    {FIELD(rounds), WHOLE, 0, 16},
    {FIELD(graph), SWITCH},
    {FIELD(node_types), SWITCH},
    {FIELD(humans), SWITCH},
    {FIELD(objects), SWITCH},
    {FIELD(language_attention), SWITCH},
    {FIELD(spatial_loss), REAL, 0, 100},
    {FIELD(matches), SWITCH},
    {FIELD(boundaries), SWITCH},
    {FIELD(picture_vectors), SWITCH},
    {FIELD(bounded), SWITCH},
    {FIELD(presence), SWITCH},
    {FIELD(expected_iou), SWITCH},
    {FIELD(reach), WHOLE, 0, 100000},
    {FIELD(any_moment_loss), REAL, 0, 100},
    {FIELD(typical_steps), REAL, 1, 100000},
    {FIELD(absent_share), REAL, 0.01, 0.99},
    {FIELD(silent_doubt), REAL, 0, 100},
    {FIELD(dropout), REAL, 0, 0.9},
    {FIELD(input_dropout), REAL, 0, 0.9},
    {FIELD(step_seconds), REAL, 0.1, 60},
    {FIELD(epochs), WHOLE, 1, 100000},
    {FIELD(batch_size), WHOLE, 1, 100000},
    {FIELD(rate), REAL, 0, 10},
    {FIELD(bias_rate_factor), REAL, 0.01, 100},
    {FIELD(weight_decay), REAL, 0, 10},
    {FIELD(clip_norm), REAL, 0, 100000},
    {FIELD(decoupled_decay), SWITCH},
    {FIELD(rate_period), WHOLE, 0, 100000},
    {FIELD(rate_factor), REAL, 0, 1},
};

/* The paper's, as its authors' code has them. Other presets state their differences. */
static const char base[] =
    "width=512,rounds=3,graph=yes,node_types=yes,humans=yes,objects=yes,language_attention=yes,"
    "spatial_loss=1,picture_vectors=yes,typical_steps=16,absent_share=0.25,dropout=0.5,"
    "step_seconds=2,epochs=20,batch_size=5,rate=1e-4,bias_rate_factor=2,weight_decay=1e-5,"
    "clip_norm=5,rate_period=6,rate_factor=0.01";

static const struct {
  const char *name, *settings;
} presets[] = {
    {"paper", ""},
    {"default", "width=64,rounds=1,matches=yes,boundaries=yes,picture_vectors=no,bounded=yes,"
                "presence=yes,absent_share=0.2,silent_doubt=1,expected_iou=yes,reach=128,"
                "any_moment_loss=0.03,dropout=0.1,input_dropout=0.2,epochs=8,batch_size=32,"
                "rate=2e-3,bias_rate_factor=1,weight_decay=0.05,decoupled_decay=yes,clip_norm=2,"
                "rate_period=0"},
};

gboolean sv_dori_config_preset(SvDoriConfig *config, const char *name, GError **error) {
  *config = (SvDoriConfig){0};
  for (gsize i = 0; i < G_N_ELEMENTS(presets); i++)
    if (g_str_equal(presets[i].name, name))
      return sv_dori_config_apply(config, base, error) &&
             sv_dori_config_apply(config, presets[i].settings, error);
  return sv_fail(error, SV_ERROR_INPUT, "there is no preset \"%s\"; use default or paper", name);
}

static gboolean set_value(SvDoriConfig *config, const Setting *setting, const char *value,
                          GError **error) {
  if (setting->kind == SWITCH) {
    if (!g_str_equal(value, "yes") && !g_str_equal(value, "no"))
      return sv_fail(error, SV_ERROR_INPUT, "%s must be yes or no", setting->name);
    G_STRUCT_MEMBER(gboolean, config, setting->offset) = g_str_equal(value, "yes");
    return TRUE;
  }
  char *end;
  double number = g_ascii_strtod(value, &end);
  gboolean fits = end != value && !*end && number >= setting->least && number <= setting->most;
  if (!fits || (setting->kind == WHOLE && number != (int)number))
    return sv_fail(error, SV_ERROR_INPUT, "%s must be a %snumber from %g to %g", setting->name,
                   setting->kind == WHOLE ? "whole " : "", setting->least, setting->most);
  if (setting->kind == WHOLE)
    G_STRUCT_MEMBER(int, config, setting->offset) = (int)number;
  else
    G_STRUCT_MEMBER(float, config, setting->offset) = (float)number;
  return TRUE;
}

static gboolean apply_one(SvDoriConfig *config, const char *assignment, GError **error) {
  g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
  if (!parts[0] || !parts[1])
    return sv_fail(error, SV_ERROR_INPUT, "the setting \"%s\" is not NAME=VALUE", assignment);
  g_strdelimit(g_strstrip(parts[0]), "-", '_');
  for (gsize i = 0; i < G_N_ELEMENTS(known); i++)
    if (g_str_equal(known[i].name, parts[0]))
      return set_value(config, &known[i], g_strstrip(parts[1]), error);
  return sv_fail(error, SV_ERROR_INPUT, "there is no setting \"%s\"; docs/dori.md lists them",
                 parts[0]);
}

gboolean sv_dori_config_apply(SvDoriConfig *config, const char *settings, GError **error) {
  g_auto(GStrv) assignments = g_strsplit(settings, ",", -1);
  for (char **assignment = assignments; *assignment; assignment++)
    if (!apply_one(config, *assignment, error))
      return FALSE;
  if (config->width % 2)
    return sv_fail(error, SV_ERROR_INPUT, "width must be even");
  return TRUE;
}

char *sv_dori_config_to_string(const SvDoriConfig *config) {
  GString *text = g_string_new(NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(known); i++) {
    gsize offset = known[i].offset;
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(text, "%s%s=", i ? "," : "", known[i].name);
    if (known[i].kind == SWITCH)
      g_string_append(text, G_STRUCT_MEMBER(gboolean, config, offset) ? "yes" : "no");
    else if (known[i].kind == WHOLE)
      g_string_append_printf(text, "%d", G_STRUCT_MEMBER(int, config, offset));
    else
      g_string_append(text, g_ascii_formatd(number, sizeof number, "%g",
                                            G_STRUCT_MEMBER(float, config, offset)));
  }
  return g_string_free(text, FALSE);
}
