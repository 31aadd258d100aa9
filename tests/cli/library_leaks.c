/* Under AddressSanitizer, overlooks what libraries never free. Otherwise it is empty. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

const char *__lsan_default_suppressions(void) {
  return "leak:libgvc.so\nleak:libfontconfig.so\n";
}

const char *__lsan_default_options(void);
const char *__lsan_default_options(void) {
  return "print_suppressions=0";
}

/* GLib abandons its first table of quarks when GStreamer outgrows it. No suppression can tell that
 * from our own g_malloc(), so all is overlooked that libraries allocate while they load. */
__attribute__((used,
               section(".preinit_array"))) static void (*before_libraries)(void) = __lsan_disable;

__attribute__((constructor)) static void after_libraries(void) {
  __lsan_enable();
}
#endif
