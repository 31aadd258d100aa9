/* Words as they are compared letter by letter. */
#pragma once

#include "nn/base/base.h"

/* The runs of letters and digits in a text, case-folded and without accents or apostrophes. */
GStrv sv_terms_split(const char *text);

/* A term without its English ending, so that "slices", "sliced" and "slicing" are equal. */
char *sv_term_stem(const char *term);

/* Whether one term could be the other, misspelled or misheard. Short terms never are. */
gboolean sv_terms_are_near(const char *a, const char *b);
