/* Tests that type what a user would. */
#pragma once

#include "tests/support/support.h"

/* Runs a bash script in the scratch folder, with svgraph on the PATH, a cache of its own, and the
 * project's root as $ROOT. */
SvTestOutcome sv_test_bash(const char *script);

/* What a script prints, without space around it. It must succeed, with nothing on standard error.
 */
char *sv_test_shell(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define sv_assert_prints(expected, ...)                                                            \
  G_STMT_START {                                                                                   \
    g_autofree char *printed = sv_test_shell(__VA_ARGS__);                                         \
    g_assert_cmpstr(printed, ==, expected);                                                        \
  }                                                                                                \
  G_STMT_END

void sv_assert_contains(const char *text, const char *part);
