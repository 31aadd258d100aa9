/* Tests of the command, each in a folder of its own with an empty cache. */
#pragma once

#include "tests/support/support.h"

/* Makes the folder and moves into it. The cache is "cache/svgraph". */
void workspace_enter(const char *name);

void workspace_write(const char *path, const char *text);

/* An SRT file with a cue for each line, `gap` seconds apart. */
void workspace_write_subtitles(const char *path, int gap, const char *lines);

/* Runs a line of sh, in which "svgraph" is the command that was just built. */
SvTestOutcome workspace_run(const char *line);

/* The status, and glob patterns for standard output and standard error. */
#define assert_run(line, expected_status, out_pattern, err_pattern)                                \
  workspace_check(G_STRLOC, line, expected_status, out_pattern, err_pattern)
#define assert_shell(line) assert_run(line, 0, "*", "")
void workspace_check(const char *place, const char *line, int status, const char *out,
                     const char *err);
