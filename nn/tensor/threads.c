#include "nn/tensor/threads.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

/* Operations follow each other within microseconds, which is less than waking a thread takes. */
#define SPIN_MICROSECONDS 60

typedef struct Job {
  SvWork work;
  void *data;
  int count;
  atomic_int next, helpers;
  int free_seats;
  struct Job *following;
} Job;

/* Not GMutex, whose futexes ThreadSanitizer cannot see. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job_posted = PTHREAD_COND_INITIALIZER, helper_left = PTHREAD_COND_INITIALIZER;
static Job *jobs;
static int worker_count;
static atomic_int posted_count;

static _Thread_local gboolean working;

static void work_through(Job *job) {
  for (int index; (index = atomic_fetch_add(&job->next, 1)) < job->count;)
    job->work(index, job->data);
}

static void spin_while_equal(atomic_int *value, int unchanged) {
  gint64 deadline = g_get_monotonic_time() + SPIN_MICROSECONDS;
  while (atomic_load(value) == unchanged && g_get_monotonic_time() < deadline)
    continue;
}

static Job *open_job(void) {
  Job *job = jobs;
  while (job && (job->free_seats == 0 || atomic_load(&job->next) >= job->count))
    job = job->following;
  return job;
}

static Job *wait_for_job(void) {
  Job *job = open_job();
  if (!job) {
    int seen = atomic_load(&posted_count);
    pthread_mutex_unlock(&lock);
    spin_while_equal(&posted_count, seen);
    pthread_mutex_lock(&lock);
  }
  while (!job && !(job = open_job()))
    pthread_cond_wait(&job_posted, &lock);
  return job;
}

static void *worker_main(void *unused) {
  working = TRUE;
  omp_set_num_threads(1);
  pthread_mutex_lock(&lock);
  for (;;) {
    Job *job = wait_for_job();
    job->free_seats--;
    atomic_fetch_add(&job->helpers, 1);
    pthread_mutex_unlock(&lock);
    work_through(job);
    pthread_mutex_lock(&lock);
    atomic_fetch_sub(&job->helpers, 1);
    pthread_cond_broadcast(&helper_left);
  }
  return NULL;
}

static void post(Job *job) {
  pthread_mutex_lock(&lock);
  for (pthread_t thread; worker_count < job->free_seats; worker_count++) {
    if (pthread_create(&thread, NULL, worker_main, NULL) != 0)
      break;
    pthread_setname_np(thread, "svgraph-compute");
    pthread_detach(thread);
  }
  job->following = jobs;
  jobs = job;
  pthread_cond_broadcast(&job_posted);
  pthread_mutex_unlock(&lock);
  atomic_fetch_add(&posted_count, 1);
}

static void withdraw(Job *job) {
  int helpers = atomic_load(&job->helpers);
  if (helpers > 0)
    spin_while_equal(&job->helpers, helpers);
  pthread_mutex_lock(&lock);
  Job **link = &jobs;
  while (*link != job)
    link = &(*link)->following;
  *link = job->following;
  while (atomic_load(&job->helpers) > 0)
    pthread_cond_wait(&helper_left, &lock);
  pthread_mutex_unlock(&lock);
}

/* The cores that this process may use, which under a batch system are fewer than the machine's. */
static int core_count(void) {
  static atomic_int count;
  if (atomic_load(&count) == 0)
    atomic_store(&count, omp_get_num_procs());
  return atomic_load(&count);
}

void sv_parallel(int threads, int count, SvWork work, void *data) {
  Job job = {.work = work, .data = data, .count = count};
  if (working) {
    work_through(&job);
    return;
  }
  int host_threads = omp_get_max_threads();
  omp_set_num_threads(1);
  working = TRUE;
  job.free_seats = MIN(count, threads > 0 ? MIN(threads, core_count()) : core_count()) - 1;
  gboolean shared = job.free_seats > 0;
  if (shared)
    post(&job);
  work_through(&job);
  if (shared)
    withdraw(&job);
  working = FALSE;
  omp_set_num_threads(host_threads);
}
