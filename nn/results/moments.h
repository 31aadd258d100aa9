/* The answer to a query. */
#pragma once

#include "nn/base/base.h"

typedef struct {
  char *input;
  SvTime start, end;
  float score; /* compares between inputs */
  char *said;  /* empty if nothing was */
  GStrv seen;
} SvMoment;

typedef struct {
  char *query;
  float presence;  /* the probability that the thing occurs at all */
  GArray *moments; /* SvMoment, best first; empty when presence is under the threshold */
} SvAnswer;

SvAnswer *sv_answer_new(const char *query);
void sv_answer_free(SvAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SvAnswer, sv_answer_free)

/* One line, without its newline. */
char *sv_answer_to_json(const SvAnswer *answer);
