/* libFuzzer's entry point, for the target that $SV_FUZZ_TARGET names. See tests/fuzz/run. */
#include "tests/fuzz/targets.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
  const SvFuzzTarget *target = sv_fuzz_targets;
  while (target->name && g_strcmp0(target->name, g_getenv("SV_FUZZ_TARGET")) != 0)
    target++;
  g_assert_nonnull(target->name);
  g_autoptr(GBytes) input = g_bytes_new(data, size);
  sv_fuzz_run_malformed(target, input);
  return 0;
}
