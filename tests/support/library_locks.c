/* Under ThreadSanitizer, makes the libraries' locks visible. Otherwise it is empty. */
#include <dlfcn.h>
#include <glib.h>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>

/* GLib locks with futexes, which ThreadSanitizer cannot see. These wrappers stand in for the
 * functions throughout the process, and tell it. */
#define REAL(name)                                                                                 \
  ({                                                                                               \
    static void *found;                                                                            \
    void *function = __atomic_load_n(&found, __ATOMIC_RELAXED);                                    \
    if (!function)                                                                                 \
      __atomic_store_n(&found, function = dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);              \
    (__typeof__(&(name)))function;                                                                 \
  })

void g_mutex_lock(GMutex *mutex) {
  REAL(g_mutex_lock)(mutex);
  __tsan_acquire(mutex);
}

gboolean g_mutex_trylock(GMutex *mutex) {
  gboolean locked = REAL(g_mutex_trylock)(mutex);
  if (locked)
    __tsan_acquire(mutex);
  return locked;
}

void g_mutex_unlock(GMutex *mutex) {
  __tsan_release(mutex);
  REAL(g_mutex_unlock)(mutex);
}

/* A pad's stream lock, which GStreamer takes where the sanitizer is told to look away. */
void g_rec_mutex_lock(GRecMutex *mutex) {
  REAL(g_rec_mutex_lock)(mutex);
  __tsan_acquire(mutex);
}

void g_rec_mutex_unlock(GRecMutex *mutex) {
  __tsan_release(mutex);
  REAL(g_rec_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *cond, GMutex *mutex) {
  __tsan_release(mutex);
  REAL(g_cond_wait)(cond, mutex);
  __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time) {
  __tsan_release(mutex);
  gboolean signalled = REAL(g_cond_wait_until)(cond, mutex, end_time);
  __tsan_acquire(mutex);
  return signalled;
}

gboolean(g_once_init_enter)(volatile void *location) {
  gboolean first = REAL(g_once_init_enter)(location);
  __tsan_acquire((void *)location);
  return first;
}

void(g_once_init_leave)(volatile void *location, gsize result) {
  __tsan_release((void *)location);
  REAL(g_once_init_leave)(location, result);
}

/* The last reference to go sees what the holders of the others did. */
void g_atomic_rc_box_release_full(gpointer box, GDestroyNotify clear) {
  __tsan_release(box);
  __tsan_acquire(box);
  REAL(g_atomic_rc_box_release_full)(box, clear);
}

const char *__tsan_default_options(void);
const char *__tsan_default_options(void) {
  return "ignore_noninstrumented_modules=1";
}

const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void) {
  return "called_from_lib:libglib-2.0.so\n"
         "called_from_lib:libgobject-2.0.so\n"
         "called_from_lib:libgstreamer-1.0.so\n";
}
#endif
