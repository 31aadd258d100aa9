#include "nn/encoders/clip/clip.h"

#include "nn/encoders/clip/bpe.h"
#include "nn/encoders/model.h"
#include "nn/layers/transformer.h"

#define MAX_PICTURE_SIDE 1024
#define MAX_PATCH_SIDE 64
#define MAX_PATCHES_ALONG 64

typedef struct {
  SvTensor *positions;
  SvTransformer transformer;
  SvWeights *projection;
} Tower;

struct SvClip {
  int width;
  Tower text, picture;
  SvBpe *tokenizer;
  SvTensor *tokens;
  int side, patch_side;
  SvWeights *patch_projection;
  SvTensor *class_token;
  SvNorm first_norm;
};

static const SvBlockNames block_names = {
    .self = {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.out_proj",
             "layer_norm1"},
    .expand = "mlp.fc1",
    .contract = "mlp.fc2",
    .norm = "layer_norm2",
};

typedef struct {
  const char *key;
  int value;
} Default;

/* A configuration leaves out whatever is as in ViT-B/32. */
static const Default text_defaults[] = {{"hidden_size", 512},
                                        {"intermediate_size", 2048},
                                        {"num_hidden_layers", 12},
                                        {"vocab_size", 49408},
                                        {"max_position_embeddings", 77},
                                        {"num_attention_heads", 8},
                                        {NULL}};
static const Default picture_defaults[] = {{"hidden_size", 768},
                                           {"intermediate_size", 3072},
                                           {"num_hidden_layers", 12},
                                           {"image_size", 224},
                                           {"patch_size", 32},
                                           {"num_attention_heads", 12},
                                           {NULL}};

static void copy_member(JsonObject *object, const char *key, JsonNode *node, gpointer copy) {
  json_object_set_member(copy, key, json_node_copy(node));
}

static JsonObject *section_of(JsonObject *config, const char *name, const Default *defaults) {
  JsonObject *section = json_object_new();
  json_object_set_string_member(section, "hidden_act", "quick_gelu");
  for (; defaults->key; defaults++)
    json_object_set_int_member(section, defaults->key, defaults->value);
  JsonNode *given = json_object_get_member(config, name);
  if (given && JSON_NODE_HOLDS_OBJECT(given))
    json_object_foreach_member(json_node_get_object(given), copy_member, section);
  return section;
}

static gboolean load_transformer(Tower *tower, SvModelSource *source, SvTransformerShape shape,
                                 GError **error) {
  shape.names = &block_names;
  shape.layers = sv_model_size(source, "num_hidden_layers");
  shape.width = sv_model_size(source, "hidden_size");
  shape.heads = sv_model_size(source, "num_attention_heads");
  shape.hidden = sv_model_size(source, "intermediate_size");
  shape.activation = sv_model_activation(source, "hidden_act");
  shape.epsilon = (float)sv_model_number(source, "layer_norm_eps", 1e-5);
  shape.pre_norm = TRUE;
  return sv_transformer_load(&tower->transformer, source->store, &shape, error);
}

static SvTensor *load_table(SvModelSource *source, int rows, const char *name) {
  return sv_store_tensor(source->store, rows, sv_model_size(source, "hidden_size"),
                         (SvInit){.frozen = TRUE}, "%s", name);
}

static gboolean load_text(SvClip *clip, SvModelSource *source, GError **error) {
  SvTransformerShape shape = {.prefix = "text_model.encoder.layers",
                              .final_norm = "text_model.final_layer_norm",
                              .causal = TRUE};
  int size = sv_model_size(source, "vocab_size");
  if (!load_transformer(&clip->text, source, shape, error) ||
      !(clip->tokenizer = sv_bpe_load(source->folder, size, error)))
    return FALSE;
  clip->tokens = load_table(source, size, "text_model.embeddings.token_embedding.weight");
  clip->text.positions = load_table(source, sv_model_size(source, "max_position_embeddings"),
                                    "text_model.embeddings.position_embedding.weight");
  clip->text.projection =
      sv_store_linear(source->store, clip->width, clip->tokens->cols, FALSE, "text_projection");
  return TRUE;
}

static gboolean load_picture(SvClip *clip, SvModelSource *source, GError **error) {
  clip->side = sv_model_size(source, "image_size");
  clip->patch_side = sv_model_size(source, "patch_size");
  int along = clip->side / clip->patch_side;
  if (clip->side > MAX_PICTURE_SIDE || clip->patch_side > MAX_PATCH_SIDE || along < 1 ||
      along > MAX_PATCHES_ALONG)
    return sv_fail(error, SV_ERROR_MODEL,
                   "%s: pictures of %d in patches of %d cannot be run; choose another model",
                   source->folder, clip->side, clip->patch_side);
  SvTransformerShape shape = {.prefix = "vision_model.encoder.layers",
                              .final_norm = "vision_model.post_layernorm"};
  if (!load_transformer(&clip->picture, source, shape, error))
    return FALSE;

  shape = clip->picture.transformer.shape;
  clip->class_token = load_table(source, 1, "vision_model.embeddings.class_embedding");
  clip->picture.positions =
      load_table(source, 1 + along * along, "vision_model.embeddings.position_embedding.weight");
  clip->first_norm = /* The misspelling is the format's. */
      sv_norm_load(source->store, shape.width, shape.epsilon, "vision_model.pre_layrnorm");
  clip->picture.projection =
      sv_store_linear(source->store, clip->width, shape.width, FALSE, "visual_projection");
  sv_store_set_precision(source->store, SV_PRECISION_F32);
  clip->patch_projection =
      sv_store_linear(source->store, shape.width, 3 * clip->patch_side * clip->patch_side, FALSE,
                      "vision_model.embeddings.patch_embedding");
  return TRUE;
}

static gboolean load(SvModelSource *source, gpointer model, GError **error) {
  SvClip *clip = model;
  clip->width = json_object_has_member(source->config, "projection_dim")
                    ? sv_model_size(source, "projection_dim")
                    : 512;
  g_autoptr(JsonObject) text = section_of(source->config, "text_config", text_defaults);
  g_autoptr(JsonObject) picture = section_of(source->config, "vision_config", picture_defaults);
  source->config = text;
  if (!load_text(clip, source, error))
    return FALSE;
  source->config = picture;
  return load_picture(clip, source, error);
}

static void clear(gpointer model) {
  g_clear_pointer(&((SvClip *)model)->tokenizer, sv_bpe_free);
}

const SvClip *sv_clip_get(const char *name, const SvEncoderOptions *options, GError **error) {
  static const SvModelKind kind = {"clip", sizeof(SvClip), load, clear};
  return sv_model_get(&kind, name, options, error);
}

int sv_clip_width(const SvClip *clip) {
  return clip->width;
}

/* Runs a tower, and writes the projection of the row that sums up the input. */
static gboolean summarise(const Tower *tower, SvRun *run, SvTensor *rows, int row, float *vector,
                          GError **error) {
  SvSequences input = {.rows = rows, .segments = sv_segments_even(run, 1, rows->rows)};
  SvTensor *states = sv_transformer_forward(&tower->transformer, run, &input, NULL);
  SvTensor *projected =
      sv_linear(run, sv_rows(run, states, row, 1), tower->projection, SV_IDENTITY, NULL);
  const float *values = sv_tensor_read(run, sv_unit_rows(run, projected), error);
  if (values)
    memcpy(vector, values, sizeof(float) * projected->cols);
  return values != NULL;
}

gboolean sv_clip_encode_text(const SvClip *clip, SvRun *run, const char *text, float *vector,
                             GError **error) {
  g_autoptr(GArray) ids = sv_bpe_encode(clip->tokenizer, text, clip->text.positions->rows);
  int count = (int)ids->len;
  SvArenaMark mark = sv_run_mark(run);
  SvTensor *rows = sv_add(run, sv_gather(run, clip->tokens, (const int *)ids->data, count),
                          sv_rows(run, clip->text.positions, 0, count));
  gboolean ok = summarise(&clip->text, run, rows, count - 1, vector, error);
  sv_run_release(run, mark);
  return ok;
}

/* A row for each patch, standardised, in the order of the stored filters: a colour at a time. */
static SvTensor *patches_of(const SvClip *clip, SvRun *run, const SvImage *square) {
  static const float means[] = {0.48145466F, 0.4578275F, 0.40821073F};
  static const float deviations[] = {0.26862954F, 0.26130258F, 0.27577711F};
  int size = clip->patch_side, along = clip->side / size;
  float *values = sv_run_scratch_new(run, float, 3 * clip->side * clip->side), *out = values;
  for (int patch = 0; patch < along * along; patch++)
    for (int colour = 0; colour < 3; colour++)
      for (int y = 0; y < size; y++) {
        const guint8 *line = square->pixels + (patch / along * size + y) * square->stride +
                             3 * (patch % along) * size;
        for (int x = 0; x < size; x++)
          *out++ = ((float)line[3 * x + colour] / 255 - means[colour]) / deviations[colour];
      }
  return sv_tensor_new(run, along * along, 3 * size * size, values);
}

gboolean sv_clip_encode_picture(const SvClip *clip, SvRun *run, const SvImage *image, float *vector,
                                GError **error) {
  int side = MIN(image->width, image->height);
  SvImage middle = {image->pixels + (image->height - side) / 2 * image->stride +
                        3 * (gsize)((image->width - side) / 2),
                    side, side, image->stride};
  g_autofree guint8 *pixels = g_malloc(3 * (gsize)clip->side * clip->side);
  SvImage square = {pixels, clip->side, clip->side, 3 * (gsize)clip->side};
  if (!sv_cv_resize(&middle, &square))
    return sv_fail(error, SV_ERROR_INPUT, "a picture of %dx%d could not be resized", image->width,
                   image->height);

  SvArenaMark mark = sv_run_mark(run);
  SvTensor *patches =
      sv_linear(run, patches_of(clip, run, &square), clip->patch_projection, SV_IDENTITY, NULL);
  SvTensor *rows = sv_join_rows(run, (SvTensor *[]){clip->class_token, patches}, 2);
  rows = sv_norm_forward(&clip->first_norm, run, rows, clip->picture.positions);
  gboolean ok = summarise(&clip->picture, run, rows, 0, vector, error);
  sv_run_release(run, mark);
  return ok;
}
