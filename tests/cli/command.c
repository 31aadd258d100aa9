/* What holds for the command as a whole. */
#include "tests/cli/shell.h"

#define GERMAN "LOCPATH=$PWD LC_ALL=de_DE.UTF-8 "
#define NARRATION "\"$ROOT/examples/narration.srt\""

/* The script ends with status 2 and one line that has both parts. Returns its standard output. */
static char *assert_refused(const char *script, const char *culprit, const char *remedy) {
  g_auto(SvTestOutcome) outcome = sv_test_bash(script);
  sv_assert_contains(outcome.err, culprit);
  sv_assert_contains(outcome.err, remedy);
  g_assert_true(g_str_has_prefix(outcome.err, "svgraph: "));
  g_assert_cmpstr(strchr(outcome.err, '\n'), ==, "\n");
  g_assert_cmpint(outcome.status, ==, 2);
  return g_steal_pointer(&outcome.out);
}

static void test_bad_input_does_not_stop_the_others(void) {
  const char *inputs[][2] = {
      {"missing.mp4", "check the path"}, {"empty.mp4", "is empty"}, {"words.mp4", "give one"}};
  sv_assert_prints("", ": > empty.mp4; seq 2000 > words.mp4");
  for (gsize i = 0; i < G_N_ELEMENTS(inputs); i++) {
    g_autofree char *script = g_strdup_printf("svgraph graph %s " NARRATION, inputs[i][0]);
    g_autofree char *out = assert_refused(script, inputs[i][0], inputs[i][1]);
    sv_assert_contains(out, "grind the coffee beans");
  }
}

static void test_bad_model_is_named_once(void) {
  g_free(assert_refused("svgraph graph --model gone.safetensors " NARRATION, "gone.safetensors",
                        "shipped"));
  g_free(assert_refused("head -c 999 \"$ROOT/models/graph.safetensors\" > cut.safetensors; "
                        "svgraph graph --model cut.safetensors " NARRATION,
                        "cut.safetensors", "shipped"));
  g_free(assert_refused("cp " NARRATION " copy.srt; "
                        "SVGRAPH_MODELS=nowhere svgraph graph --no-cache copy.srt " NARRATION,
                        "MiniLM", "svgraph models fetch"));
}

static void test_foreign_subtitles_are_named_as_the_cause(void) {
  g_auto(SvTestOutcome) outcome = sv_test_bash(
      "printf '1\\n00:00:01,000 --> 00:00:09,000\\nZuerst schneiden wir die Zwiebel und geben sie "
      "in die Pfanne. Dann braten wir das Fleisch mit etwas Salz an, bis es nicht mehr roh ist.' "
      "> rezept.srt; svgraph graph rezept.srt");
  sv_assert_contains(outcome.err, "language is \"de\"");
  g_assert_cmpint(outcome.status, ==, 0);
}

static void test_wrong_usage_says_what_is_right(void) {
  const char *mistakes[][3] = {
      {"svgraph grahp", "grahp", "--help"},
      {"svgraph train", "train moments", "train graph"},
      {"svgraph graph", "INPUT", "graph --help"},
      {"svgraph graph --colour a.srt", "--colour", "graph --help"},
      {"svgraph graph --format png a.srt", "png", "svg"},
      {"svgraph graph --slice-duration nan a.srt", "--slice-duration", "between"},
      {"echo > a.srt; svgraph graph --format svg a.srt " NARRATION, "svg", "--merge"},
      {"svgraph train graph -o no/such/head .", "no/such/head", "folder"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(mistakes); i++)
    g_free(assert_refused(mistakes[i][0], mistakes[i][1], mistakes[i][2]));
}

static void test_lost_output_is_an_error(void) {
  g_free(assert_refused("svgraph graph " NARRATION " > /dev/full", "cannot write", "space"));
  /* The pipe's only reader has gone before the command starts. */
  sv_assert_prints("2", "mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; svgraph --help >&4; echo $?");
}

static void test_full_disk_leaves_no_clip_or_page(void) {
  sv_assert_prints("",
                   "cp \"$ROOT/examples/espresso.mp4\" a.mp4; cp " NARRATION " a.srt; mkdir full");
  g_free(assert_refused("ulimit -f 60; svgraph find --no-cache --tracks speech --top 1 --clips "
                        "full 'feed the cat' a.mp4",
                        "full/a_0m", "make room"));
  g_free(assert_refused("ulimit -f 8; svgraph report --no-cache -o full/a.html a.srt",
                        "full/a.html", "another place"));
  sv_assert_prints("", "ls -A full");
}

static void test_output_is_the_same_in_any_locale(void) {
  sv_assert_prints(",",
                   "localedef -i de_DE -f UTF-8 ./de_DE.UTF-8; " GERMAN "locale decimal_point");
  sv_assert_prints(
      "-é ?[2J.srt (0:32)",
      "name=$'-é \\e[2J.srt'; cp " NARRATION " ./\"$name\"; "
      "for words in 'graph --json' 'graph --format svg' 'find --threshold 0.1 cat'; do "
      "cmp <(LC_ALL=C svgraph $words -- \"$name\") "
      "<(" GERMAN "svgraph $words -- \"$name\") || exit; done; "
      "LC_ALL=C svgraph graph -- \"$name\" | sed -n '1s/�/?/p'");
}

static void test_manual_has_every_option(void) {
  sv_assert_prints("", "svgraph --manual | MANWIDTH=200 man --warnings -l - > manual; "
                       "svgraph --help | sed -nE '/^Commands/,/^$/s/^  (\\w+( \\w+)?)  .*/\\1/p' | "
                       "while read name; do svgraph $name --help > help; "
                       "grep -q '^Example' help || echo $name has no example; "
                       "for option in \"svgraph $name\" $(grep -oE -- '^  (-., )?--[a-z-]+' help | "
                       "grep -oE -- '--.*'); do "
                       "grep -qF -- \"$option\" manual || echo the manual lacks $option; "
                       "done; grep -qF \"svgraph $name\" \"$ROOT/docs/command.md\" || echo the "
                       "docs lack $name; done");
}

static void test_completion_offers_commands_options_and_values(void) {
  sv_assert_prints(
      "graph\ngraph\n--merge\ngraphml\n--preset",
      "source \"$ROOT/cli/help/completion.bash\"; tab() { COMP_WORDS=(svgraph \"$@\"); "
      "COMP_CWORD=$#; _svgraph svgraph \"${@: -1}\" \"${COMP_WORDS[-2]}\"; "
      "echo \"${COMPREPLY[*]}\"; }; "
      "tab gr; tab eval g; tab graph --me; tab graph --format g; tab train graph --pres");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/command/bad-input-does-not-stop-the-others",
                  test_bad_input_does_not_stop_the_others);
  g_test_add_func("/command/bad-model-is-named-once", test_bad_model_is_named_once);
  g_test_add_func("/command/foreign-subtitles-are-named-as-the-cause",
                  test_foreign_subtitles_are_named_as_the_cause);
  g_test_add_func("/command/wrong-usage-says-what-is-right", test_wrong_usage_says_what_is_right);
  g_test_add_func("/command/lost-output-is-an-error", test_lost_output_is_an_error);
  g_test_add_func("/command/full-disk-leaves-no-clip-or-page",
                  test_full_disk_leaves_no_clip_or_page);
  g_test_add_func("/command/output-is-the-same-in-any-locale",
                  test_output_is_the_same_in_any_locale);
  g_test_add_func("/command/manual-has-every-option", test_manual_has_every_option);
  g_test_add_func("/command/completion-offers-commands-options-and-values",
                  test_completion_offers_commands_options_and_values);
  return g_test_run();
}
