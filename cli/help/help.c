#include "cli/help/help.h"

#define COLUMNS 80
#define OPTION_COLUMNS 28

#define PURPOSE "Turn narrated video into a graph of its steps, and find described moments."

static const char general[] =
    "An INPUT is a video, audio, subtitle or .svx index file, a URI, or a folder of them. "
    "Subtitles "
    "beside a video or inside it are used unasked; otherwise its speech is recognised.\n\n"
    "Results go to standard output; progress and errors to standard error. The exit status is 0, 1 "
    "if find found nothing, and 2 on any error, after the other inputs are done.\n\n"
    "Examples:\n"
    "  svgraph models fetch\n"
    "  svgraph graph howto.mp4\n"
    "  svgraph find \"chop the onion\" howto.mp4\n"
    "  svgraph serve ~/Videos\n";

static const struct {
  const char *name, *meaning;
} variables[] = {
    {"XDG_CACHE_HOME", "What has been encoded is kept in svgraph/ below it (~/.cache)."},
    {"XDG_DATA_HOME", "Models are kept in svgraph/ below it (~/.local/share)."},
    {"SVGRAPH_MODELS", "A folder for the models instead."},
    {"SVGRAPH_CUDA_MODULE", "A CUDA module to load instead of the installed one."},
    {"HF_ENDPOINT", "A mirror to fetch models from."},
};

static gboolean is_example(const char *line) {
  return g_str_has_prefix(line, "  ");
}

/* Prints words after a lead, which is padded to `indent`, as are the lines that follow. */
static void print_wrapped(const char *lead, int indent, const char *text) {
  if (*lead && (int)strlen(lead) + 2 > indent) {
    sv_print("%s\n", lead);
    lead = "";
  }
  do {
    int room = COLUMNS - indent, length = (int)strlen(text);
    const char *space = length > room ? g_strrstr_len(text, room + 1, " ") : NULL;
    length = space ? (int)(space - text) : length;
    sv_print("%-*s%.*s\n", indent, lead, length, text);
    text += length + (space != NULL);
    lead = "";
  } while (*text);
}

/* Lines that are not examples join into paragraphs, which are broken anew. */
static void print_usage(const char *text) {
  g_autoptr(GRegex) soft_break = g_regex_new("^([^ \n].*)\n(?=[^ \n])", G_REGEX_MULTILINE, 0, NULL);
  g_autofree char *joined = g_regex_replace(soft_break, text, -1, 0, "\\1 ", 0, NULL);
  g_auto(GStrv) lines = g_strsplit(g_strchomp(joined), "\n", -1);
  sv_print("\n");
  for (char **line = lines; *line; line++) {
    if (is_example(*line))
      sv_print("%s\n", *line);
    else
      print_wrapped("", 0, *line);
  }
}

static char *option_names(const GOptionEntry *entry, const char *lead) {
  GString *names = g_string_new(lead);
  if (entry->short_name)
    g_string_append_printf(names, "-%c, ", entry->short_name);
  g_string_append_printf(names, "--%s", entry->long_name);
  if (entry->arg_description)
    g_string_append_printf(names, " %s", entry->arg_description);
  return g_string_free(names, FALSE);
}

char *sv_help_synopsis(const SvCommand *command) {
  return g_strchomp(
      g_strjoin(" ", "svgraph", command->name, "[OPTION...]", command->arguments, NULL));
}

void sv_help_print_command(const SvCommand *command) {
  g_autofree char *synopsis = sv_help_synopsis(command);
  sv_print("Usage:\n  %s\n\n%s.\n", synopsis, command->summary);
  g_autoptr(GArray) entries = sv_options_entries(command->entries, command->groups);
  if (entries->len)
    sv_print("\nOptions, with defaults in brackets:\n");
  for (guint i = 0; i < entries->len; i++) {
    const GOptionEntry *entry = &g_array_index(entries, GOptionEntry, i);
    g_autofree char *names = option_names(entry, "  ");
    print_wrapped(names, OPTION_COLUMNS, entry->description);
  }
  print_usage(command->usage);
}

void sv_help_print_overview(const SvCommand *const *commands, const char *prefix) {
  sv_print("Usage:\n  svgraph COMMAND [OPTION...] [ARGUMENT...]\n  svgraph COMMAND --help\n"
           "  svgraph --version\n\n" PURPOSE "\n\nCommands:\n");
  for (; *commands; commands++)
    if (g_str_has_prefix((*commands)->name, prefix))
      sv_print("  %-15s  %s\n", (*commands)->name, (*commands)->summary);
  if (!*prefix)
    print_usage(general);
}

/* A line of text, or with `request` its argument. */
static void print_roff(const char *request, const char *text) {
  g_autoptr(GString) line = g_string_new(text);
  g_string_replace(line, "\\", "\\e", 0);
  g_string_replace(line, "-", "\\-", 0);
  g_string_replace(line, "\"", "\\(dq", 0);
  g_string_replace(line, "'", "\\(aq", 0);
  g_string_replace(line, "~", "\\(ti", 0);
  sv_print("%s\\&%s\n", request, line->str);
}

static void print_paragraphs(const char *text) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  sv_print(".PP\n");
  for (char **line = lines; *line; line++) {
    if (is_example(*line)) {
      print_roff(".EX\n", *line);
      sv_print(".EE\n");
    } else if (**line) {
      print_roff("", *line);
    } else if (line[1]) {
      sv_print(".PP\n");
    }
  }
}

static void print_option(const GOptionEntry *entry) {
  g_autofree char *names = option_names(entry, "");
  print_roff(".TP\n.B ", names);
  print_roff("", entry->description);
}

static void print_command(const SvCommand *command) {
  g_autofree char *usage = sv_help_synopsis(command);
  print_roff(".SS ", usage);
  g_autofree char *summary = g_strconcat(command->summary, ".", NULL);
  print_roff("", summary);
  for (const GOptionEntry *entry = command->entries; entry && entry->long_name; entry++)
    print_option(entry);
  g_autoptr(GArray) shared = sv_options_entries(NULL, command->groups);
  g_autoptr(GString) names = g_string_new("Shared options:");
  for (guint i = 0; i < shared->len; i++)
    g_string_append_printf(names, " --%s", g_array_index(shared, GOptionEntry, i).long_name);
  if (shared->len)
    print_paragraphs(names->str);
  print_paragraphs(command->usage);
}

void sv_help_print_manual(const SvCommand *const *commands) {
  sv_print(".TH SVGRAPH 1 \"\" \"gst-svgraph " SV_VERSION "\"\n.nr HY 0\n.nh\n.ad l\n.SH NAME\n"
           "svgraph \\- find the steps of narrated video, and described moments in it\n"
           ".SH SYNOPSIS\n.B svgraph\nCOMMAND [OPTION...] [ARGUMENT...]\n.SH DESCRIPTION\n" PURPOSE
           "\n");
  print_paragraphs(general);
  sv_print(".SH COMMANDS\n");
  SvOptionGroups groups = 0;
  for (; *commands; commands++) {
    print_command(*commands);
    groups |= (*commands)->groups;
  }
  sv_print(".SH SHARED OPTIONS\nDefaults are in brackets.\n");
  g_autoptr(GArray) shared = sv_options_entries(NULL, groups);
  for (guint i = 0; i < shared->len; i++)
    print_option(&g_array_index(shared, GOptionEntry, i));
  sv_print(".SH ENVIRONMENT\n");
  for (gsize i = 0; i < G_N_ELEMENTS(variables); i++) {
    print_roff(".TP\n.B ", variables[i].name);
    print_roff("", variables[i].meaning);
  }
  sv_print(
      ".SH SEE ALSO\n.BR gst\\-launch\\-1.0 (1),\n.BR gst\\-inspect\\-1.0 (1),\n.BR dot (1)\n");
}
