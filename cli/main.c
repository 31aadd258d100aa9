/* Finds the subcommand, parses its options and runs it. */
#include "cli/command.h"

#include <locale.h>

static const SvCommand *const commands[] = {
    &sv_command_graph,       &sv_command_find,         &sv_command_transcribe,
    &sv_command_index,       &sv_command_cache,        &sv_command_report,
    &sv_command_serve,       &sv_command_live,         &sv_command_train_moments,
    &sv_command_train_graph, &sv_command_eval_moments, &sv_command_eval_graph,
    &sv_command_export,      &sv_command_models,
};

static void print_overview(void) {
  sv_print("Usage:\n  svgraph COMMAND [OPTION...] [ARGUMENT...]\n\n"
           "Turn narrated video into a graph of its steps, and find described moments.\n\n"
           "Commands:\n");
  for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
    if (commands[i])
      sv_print("  %-14s %s\n", commands[i]->name, commands[i]->summary);
}

/* How many arguments the command's name takes up; 0 if they name another. */
static int match_name(const SvCommand *command, char **arguments) {
  g_auto(GStrv) words = g_strsplit(command->name, " ", -1);
  int count = 0;
  for (; words[count]; count++)
    if (g_strcmp0(words[count], arguments[count]) != 0)
      return 0;
  return count;
}

static SvExit run_command(const SvCommand *command, int argc, char **argv,
                          GCancellable *cancellable) {
  g_autoptr(GArray) entries = sv_options_entries(command->entries, command->groups);
  g_auto(GStrv) arguments = NULL;
  const GOptionEntry rest[] = {
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments, NULL, command->arguments},
      G_OPTION_ENTRY_NULL};
  g_autofree char *name = g_strconcat("svgraph ", command->name, NULL);
  g_set_prgname(name);
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_option_context_set_summary(context, command->summary);
  g_option_context_set_description(context, command->usage);
  g_option_context_add_main_entries(context, (GOptionEntry *)entries->data, NULL);
  g_option_context_add_main_entries(context, rest, NULL);

  g_autoptr(GError) error = NULL;
  if (!g_option_context_parse(context, &argc, &argv, &error))
    return sv_complain("%s; see \"%s --help\"", error->message, name);
  if (!arguments)
    arguments = g_new0(char *, 1);
  int count = (int)g_strv_length(arguments);
  if (count < command->min_arguments || count > command->max_arguments)
    return sv_complain("usage: %s [OPTION...] %s; see \"%s --help\"", name, command->arguments,
                       name);
  SvOptions options;
  if (!sv_options_finish(&options, entries, command->groups, &error))
    return sv_report_error(error);
  options.arguments = (const char *const *)arguments;
  options.argument_count = count;
  options.cancellable = cancellable;
  return command->run(&options);
}

static SvExit dispatch(int argc, char **argv, GCancellable *cancellable) {
  if (argc < 2 || g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h")) {
    print_overview();
    return argc < 2 ? SV_EXIT_ERROR : SV_EXIT_OK;
  }
  if (g_str_equal(argv[1], "--version")) {
    sv_print("svgraph " SV_VERSION "\n");
    return SV_EXIT_OK;
  }
  for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
    int words = commands[i] ? match_name(commands[i], argv + 1) : 0;
    if (words)
      return run_command(commands[i], argc - words, argv + words, cancellable);
  }
  return sv_complain("\"%s\" is not a command; see \"svgraph --help\"", argv[1]);
}

int main(int argc, char **argv) {
  /* Arguments and output are UTF-8, and numbers have a decimal point, in every locale. */
  setlocale(LC_CTYPE, "C.UTF-8");
  GCancellable *cancellable = sv_console_open();
  return sv_console_close(dispatch(argc, argv, cancellable));
}
