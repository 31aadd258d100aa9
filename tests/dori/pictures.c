/* Finding by pictures alone, on the sample: a cup of coffee, for a while a clock, and at last a
 * cat. */
#include "nn/base/parse_json.h"
#include "tests/support/support.h"

#include <string.h>

#define CAT_START 28.6

static char *sample, *index_folder, *index_path;

static double start_of_best(SvTestOutcome outcome) {
  g_test_message("%s%s", outcome.out, outcome.err);
  g_assert_cmpint(outcome.status, ==, 0);
  g_autoptr(JsonNode) answer = sv_json_parse(outcome.out, -1, NULL);
  sv_test_outcome_clear(&outcome);
  JsonArray *moments = json_object_get_array_member(json_node_get_object(answer), "moments");
  return json_object_get_double_member(json_array_get_object_element(moments, 0), "start");
}

static void test_silent_video(void) {
  g_assert_cmpfloat_with_epsilon(
      start_of_best(
          sv_test_run("svgraph", "find", "--json", "a cat looks at the camera", index_path, NULL)),
      CAT_START, 2.7);
  g_auto(SvTestOutcome) absent =
      sv_test_run("svgraph", "find", "men play football in a stadium", index_path, NULL);
  g_assert_cmpint(absent.status, ==, 1);
}

/* It is taught the wrong names, which the shipped head then follows without retraining. */
static void test_own_projection(void) {
  g_autofree char *set = sv_test_write_file(
      "set.txt", "espresso 6 14##a cat\nespresso 16 20##a horse\nespresso 30 33##a rocket\n", -1);
  g_autofree char *projection = sv_test_scratch_path("projection");
  g_auto(SvTestOutcome) trained =
      sv_test_run("svgraph", "train", "pictures", "--media", index_folder, "--epochs", "40", "-o",
                  projection, set, NULL);
  g_assert_cmpint(trained.status, ==, 0);
  g_assert_cmpfloat_with_epsilon(
      start_of_best(sv_test_run("svgraph", "find", "--json", "--threshold", "0", "--projection",
                                projection, "a rocket", index_path, NULL)),
      CAT_START, 2.7);
}

static void test_match_model(void) {
  const char *model = g_test_get_filename(G_TEST_DIST, "text", "clip", NULL);
#define FIND_CAT "svgraph", "find", "--json", "--threshold", "0", "--tracks", "picture", "a cat"
  g_auto(SvTestOutcome) without = sv_test_run(FIND_CAT, index_path, NULL);
  g_auto(SvTestOutcome) refused = sv_test_run(FIND_CAT, "--match-model", model, index_path, NULL);
  g_assert_cmpint(refused.status, ==, 2);
  g_assert_nonnull(strstr(refused.err, "index the video again"));

  g_autofree char *folder = sv_test_scratch_path("matched");
  g_autofree char *matched = g_build_filename(folder, "espresso.svx", NULL);
  g_auto(SvTestOutcome) indexed = sv_test_run("svgraph", "index", "--tracks", "picture",
                                              "--match-model", model, "-o", folder, sample, NULL);
  g_auto(SvTestOutcome) with = sv_test_run(FIND_CAT, "--match-model", model, matched, NULL);
  g_auto(SvTestOutcome) ignoring = sv_test_run(FIND_CAT, matched, NULL);
  g_assert_cmpint(with.status, ==, 0);
  g_assert_cmpstr(with.out, !=, without.out);
  g_assert_cmpstr(ignoring.out, ==, without.out);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  sample = g_test_build_filename(G_TEST_DIST, "..", "examples", "espresso.mp4", NULL);
  index_folder = sv_test_scratch_path("index");
  index_path = g_build_filename(index_folder, "espresso.svx", NULL);
  g_auto(SvTestOutcome) indexed =
      sv_test_run("svgraph", "index", "--tracks", "picture", "-o", index_folder, sample, NULL);
  g_assert_cmpint(indexed.status, ==, 0);
  g_test_add_func("/dori/pictures/find-moments-in-a-silent-video", test_silent_video);
  g_test_add_func("/dori/pictures/follow-a-users-own-projection", test_own_projection);
  g_test_add_func("/dori/pictures/follow-a-match-model", test_match_model);
  return g_test_run();
}
