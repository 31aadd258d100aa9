#include "nn/cpu/packed.h"

#include "nn/cpu/kernels.h"
#include "nn/cpu/vector.h"
#include "nn/tensor/threads.h"

#define PADDING_STEP 16
#define ROW_GROUP 8

SV_INLINE SvRange extend_range(SvRange range, const float *x, gsize count) {
  /* As integers, floats of one sign keep their order, and negative ones are the largest unsigned.
   * Integer maxima reduce in registers, which matters for rows as short as 64 values. */
  gint32 highest = (gint32)(SvFloatBits){range.highest}.bits;
  guint32 lowest = (SvFloatBits){-fabsf(range.lowest)}.bits;
  for (gsize i = 0; i < count; i++) {
    guint32 bits = (SvFloatBits){x[i]}.bits;
    highest = MAX(highest, (gint32)bits);
    lowest = MAX(lowest, bits);
  }
  return (SvRange){(SvFloatBits){.bits = lowest}.value,
                   (SvFloatBits){.bits = (guint32)highest}.value};
}

SV_INLINE SvQuantisation quantisation_for(SvRange range) {
  /* One level is spare, for rounding the zero. */
  float scale = MAX((range.highest - range.lowest) * (1.0F / 254), 1e-20F);
  return (SvQuantisation){scale, ceilf(-range.lowest / scale)};
}

SV_INLINE void quantise(guint8 *out, const float *x, gsize count, SvQuantisation quantisation) {
  float factor = 1 / quantisation.scale, shift = quantisation.zero + SV_ROUNDER;
#pragma omp simd
  for (gsize i = 0; i < count; i++)
    out[i] = (guint8)(SvFloatBits){x[i] * factor + shift}.bits;
}

SV_VECTORISED void sv_range_extend(SvRange *range, const float *x, gsize count) {
  *range = extend_range(*range, x, count);
}

SvQuantisation sv_quantisation_for(SvRange range) {
  return quantisation_for(range);
}

SV_VECTORISED void sv_quantise(guint8 *out, const float *x, gsize count,
                               SvQuantisation quantisation) {
  quantise(out, x, count, quantisation);
}

SV_VECTORISED void sv_quantise_rows(guint8 *out, gsize out_stride, SvMatrix x,
                                    SvQuantisation *quantisations) {
  /* Rows in groups, so that each one's divisions overlap the others' work. */
  for (int first = 0; first < x.rows; first += ROW_GROUP) {
    int end = MIN(first + ROW_GROUP, x.rows);
    for (int row = first; row < end; row++)
      quantisations[row] =
          quantisation_for(extend_range((SvRange){0}, sv_matrix_row(x, row), x.cols));
    for (int row = first; row < end; row++)
      quantise(out + row * out_stride, sv_matrix_row(x, row), x.cols, quantisations[row]);
  }
}

SV_VECTORISED static void quantise_weights(gint8 *out, const float *row, int count, int limit,
                                           float *scale, float *sum) {
  *scale = MAX(sv_row_max_magnitude(row, count) / (float)limit, 1e-20F);
  float factor = 1 / *scale;
  int total = 0;
#pragma omp simd reduction(+ : total)
  for (int i = 0; i < count; i++) {
    gint8 level = (gint8)sv_nearest_int(row[i] * factor);
    out[i] = level;
    total += level;
  }
  *sum = (float)total;
}

typedef struct {
  SvPacked *packed;
  const float *matrix;
  int out, in;
  gboolean done;
} PackJob;

static gboolean lay_out_panels(SvPacked *packed, int out) {
  gsize size = 0;
  for (int i = 0; i < packed->panel_count; i++) {
    SvPanel *panel = &packed->panels[i];
    panel->width = sv_round_up(MIN(out - i * SV_PANEL_WIDTH, SV_PANEL_WIDTH), PADDING_STEP);
    panel->product = sv_int8_product_get(panel->width, packed->depth);
    if (!panel->product)
      return FALSE;
    size += sv_int8_packed_size(panel->product);
  }
  char *next = packed->memory = sv_cpu_allocate(size);
  for (int i = 0; next && i < packed->panel_count; i++) {
    packed->panels[i].weights = next;
    next += sv_int8_packed_size(packed->panels[i].product);
  }
  return packed->memory != NULL;
}

static void pack_panels(int unused, void *data) {
  PackJob *job = data;
  SvPacked *packed = job->packed;
  int limit = sv_int8_weight_limit();
  job->done = lay_out_panels(packed, job->out);
  for (int i = 0; job->done && i < packed->panel_count; i++) {
    const SvPanel *panel = &packed->panels[i];
    gsize size = (gsize)panel->width * packed->depth;
    gint8 *levels = memset(sv_cpu_scratch(SV_SCRATCH_INPUT, size), 0, size);
    for (int first = i * SV_PANEL_WIDTH, row = first; row < MIN(first + panel->width, job->out);
         row++)
      quantise_weights(levels + (gsize)(row - first) * packed->depth,
                       job->matrix + (gsize)row * job->in, job->in, limit, &packed->scales[row],
                       &packed->sums[row]);
    job->done = sv_int8_pack(panel->product, levels, panel->weights);
  }
}

void *sv_cpu_pack(const float *matrix, int out, int in) {
  SvPacked *packed = g_new0(SvPacked, 1);
  packed->depth = sv_round_up(in, PADDING_STEP);
  packed->panel_count = sv_divide_up(out, SV_PANEL_WIDTH);
  packed->panels = g_new0(SvPanel, packed->panel_count);
  packed->scales = g_new(float, out);
  packed->sums = g_new(float, out);
  PackJob job = {packed, matrix, out, in};
  sv_parallel(1, 1, pack_panels, &job);
  if (!job.done)
    g_clear_pointer(&packed, sv_cpu_free_packed);
  return packed;
}

void sv_cpu_free_packed(void *packed) {
  SvPacked *weights = packed;
  free(weights->memory);
  g_free(weights->panels);
  g_free(weights->scales);
  g_free(weights->sums);
  g_free(weights);
}
