/* Arithmetic on single embeddings, on the host. */
#pragma once

#include <math.h>

static inline float sv_dot(const float *a, const float *b, int count) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < count; i++)
    sum += a[i] * b[i];
  return sum;
}

/* A vector of zeros stays one. */
static inline void sv_make_unit(float *vector, int count) {
  float length = sqrtf(sv_dot(vector, vector, count));
  for (int i = 0; length > 0 && i < count; i++)
    vector[i] /= length;
}
