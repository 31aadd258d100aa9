/* Words by which a speaker moves from one step to the next, whatever the subject. */
#pragma once

typedef enum {
  SV_SIGNPOST_NONE,
  SV_SIGNPOST_SEQUENCE,
  SV_SIGNPOST_INTENT,
  SV_SIGNPOST_COMPLETION,
  SV_SIGNPOST_REMARK,
} SvSignpost;

/* Of a term as sv_terms_split() gives it. */
SvSignpost sv_signpost_of(const char *term);
