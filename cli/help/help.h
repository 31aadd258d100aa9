/* What the command says about itself, written from the subcommands' descriptions. The lists of
 * commands end with NULL. */
#pragma once

#include "cli/command.h"

/* The commands whose names start with `prefix`; for an empty one, all that holds for every command
 * too. */
void sv_help_print_overview(const SvCommand *const *commands, const char *prefix);

/* The manual page, in roff. */
void sv_help_print_manual(const SvCommand *const *commands);

/* A command's --help, and its usage line alone. */
void sv_help_print_command(const SvCommand *command);
char *sv_help_synopsis(const SvCommand *command);
