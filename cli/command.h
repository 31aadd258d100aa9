/* A subcommand is a description and a function. main() parses the command line against the
 * description, and --help, the manual page and shell completion are all written from it. */
#pragma once

#include "cli/common/console.h"
#include "cli/common/options.h"

#define SV_ANY_NUMBER G_MAXINT

typedef struct {
  const char *name;      /* one or two words: "graph", "train moments" */
  const char *arguments; /* as the usage line shows them: "INPUT..." */
  int min_arguments, max_arguments;
  const char *summary; /* one short line, without a full stop */
  /* Paragraphs that end --help. Indent each example by two spaces. */
  const char *usage;
  /* The command's own options, or NULL. Where a value is one of a few words, describe it as
   * "text|srt|vtt": an option of type G_OPTION_ARG_STRING is then checked against them. */
  const GOptionEntry *entries;
  SvOptionGroups groups; /* the shared options that it takes */
  /* GStreamer is not initialised yet: a command that needs it calls gst_init(NULL, NULL). */
  SvExit (*run)(const SvOptions *options);
} SvCommand;

#define SV_DECLARE_COMMAND(name) extern const SvCommand sv_command_##name __attribute__((weak))

SV_DECLARE_COMMAND(graph);
SV_DECLARE_COMMAND(find);
SV_DECLARE_COMMAND(transcribe);
SV_DECLARE_COMMAND(index);
SV_DECLARE_COMMAND(cache);
SV_DECLARE_COMMAND(report);
SV_DECLARE_COMMAND(serve);
SV_DECLARE_COMMAND(live);
SV_DECLARE_COMMAND(train_moments);
SV_DECLARE_COMMAND(train_pictures);
SV_DECLARE_COMMAND(train_graph);
SV_DECLARE_COMMAND(eval_moments);
SV_DECLARE_COMMAND(eval_graph);
SV_DECLARE_COMMAND(export);
SV_DECLARE_COMMAND(models);
