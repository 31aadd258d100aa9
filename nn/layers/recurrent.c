#include "nn/layers/recurrent.h"

#include <math.h>

void sv_bigru_load(SvBiGru *gru, SvStore *store, const char *name, SvBiGruShape shape) {
  g_return_if_fail(shape.layers <= SV_BIGRU_MAX_LAYERS);
  *gru = (SvBiGru){shape};
  SvInit init = {.spread = 1 / sqrtf((float)shape.hidden)};
  int gates = 3 * shape.hidden;
  for (int layer = 0; layer < shape.layers; layer++)
    for (int reverse = 0; reverse < 2; reverse++) {
      g_autofree char *suffix = g_strdup_printf("l%d%s", layer, reverse ? "_reverse" : "");
      SvTensor *input = sv_store_tensor(store, gates, layer == 0 ? shape.in : 2 * shape.hidden,
                                        init, "%s.weight_ih_%s", name, suffix);
      SvTensor *input_bias = NULL;
      gru->directions[layer][reverse].recurrent =
          sv_store_tensor(store, gates, shape.hidden, init, "%s.weight_hh_%s", name, suffix);
      if (shape.bias) {
        input_bias = sv_store_tensor(store, 1, gates, init, "%s.bias_ih_%s", name, suffix);
        gru->directions[layer][reverse].recurrent_bias =
            sv_store_tensor(store, 1, gates, init, "%s.bias_hh_%s", name, suffix);
      }
      gru->directions[layer][reverse].input = sv_store_weights(store, input, input_bias);
    }
}

SvTensor *sv_bigru_forward(const SvBiGru *gru, SvRun *run, SvTensor *x, SvSegments segments) {
  SvArenaMark mark = sv_run_mark(run);
  for (int layer = 0; layer < gru->shape.layers; layer++) {
    if (layer > 0)
      x = sv_dropout(run, x, gru->shape.dropout);
    SvGruDirection directions[2];
    for (int reverse = 0; reverse < 2; reverse++)
      directions[reverse] = (SvGruDirection){
          sv_linear(run, x, gru->directions[layer][reverse].input, SV_IDENTITY, NULL),
          gru->directions[layer][reverse].recurrent,
          gru->directions[layer][reverse].recurrent_bias};
    x = sv_run_keep(run, mark, sv_gru(run, directions, segments));
  }
  return x;
}
