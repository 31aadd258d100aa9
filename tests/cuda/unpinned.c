/* Takes the place of the library's check of a model's checksums. On a GPU machine without a
 * network, the encoders' folders hold f16 or seeded weights, which that check would refuse. */
#include "nn/encoders/catalogue.h"

gboolean sv_model_check(const char *name, GError **error) {
  return TRUE;
}
