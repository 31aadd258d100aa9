/* Arithmetic on single vectors, on the host. */
#pragma once

float sv_dot(const float *a, const float *b, int count);

/* A vector of zeros stays one. */
void sv_make_unit(float *vector, int count);
