#include "nn/base/vector.h"

#include "nn/base/base.h"

#include <math.h>

SV_VECTORISED float sv_dot(const float *a, const float *b, int count) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < count; i++)
    sum += a[i] * b[i];
  return sum;
}

void sv_make_unit(float *vector, int count) {
  float length = sqrtf(sv_dot(vector, vector, count));
  for (int i = 0; length > 0 && i < count; i++)
    vector[i] /= length;
}
