/* Jobs on the thread pool: order, cancelling and threads. */
#include <pthread.h>
#include <stdatomic.h>

#ifndef _WIN32
#include <sys/resource.h>
#endif

#include "named.h"
#include "observe.h"

static uv_sem_t started, released;

static void wait_for_release(uv_work_t* work) {
  (void) work;
  uv_sem_post(&started);
  uv_sem_wait(&released);
}

/* Makes a pool of `threads` and keeps each busy until `released` is posted. */
static void occupy_pool(uv_work_t* blockers, int threads) {
  char size[16];
  snprintf(size, sizeof(size), "%d", threads);
  OK(setenv("UV_THREADPOOL_SIZE", size, 1));
  OK(uv_sem_init(&started, 0));
  OK(uv_sem_init(&released, 0));
  for (int i = 0; i < threads; i++) OK(uv_queue_work(test_loop(), &blockers[i], wait_for_release, NULL));
  for (int i = 0; i < threads; i++) uv_sem_wait(&started);
}

static int cancel(uv_work_t* work) {
  return uv_cancel((uv_req_t*) work);
}

static void note_thread(uv_work_t* work) {
  *(pthread_t*) work->data = pthread_self();
}

TEST(work_runs_off_the_loop_thread) {
  pthread_t worker = pthread_self();
  uv_work_t work = {.data = &worker};
  OK(uv_queue_work(test_loop(), &work, note_thread, NULL));
  run_loop();
  CHECK(!pthread_equal(worker, pthread_self()));
}

enum { DEFAULT_THREADS = 4, LONGEST_SERIES = 200000 };
static atomic_int threads_reached;

static void count_new_thread(uv_work_t* work) {
  static _Thread_local int is_counted;
  (void) work;
  threads_reached += !is_counted;
  is_counted = 1;
}

TEST(a_series_of_jobs_reaches_every_thread) {
  uv_work_t work;
  OK(unsetenv("UV_THREADPOOL_SIZE"));
  for (int i = 0; i < LONGEST_SERIES && threads_reached < DEFAULT_THREADS; i++) {
    OK(uv_queue_work(test_loop(), &work, count_new_thread, NULL));
    run_loop();
  }
  EQ(threads_reached, DEFAULT_THREADS);
}

TEST(a_null_work_callback_is_refused) {
  uv_work_t work;
  EQ(uv_queue_work(test_loop(), &work, NULL, mark_work), UV_EINVAL);
  OK(uv_loop_alive(test_loop()));
}

static uv_work_t jobs[3000];
static atomic_int began;
static int finished;

static void begin_in_turn(uv_work_t* work) {
  EQ(work - jobs, began);
  began++;
  uv_sem_post(&started);
}

static void finish_in_turn(uv_work_t* work, int status) {
  OK(status);
  EQ(work - jobs, finished++);
}

TEST(one_thread_starts_and_finishes_jobs_in_order) {
  uv_work_t blocker;
  occupy_pool(&blocker, 1);
  for (size_t i = 0; i < COUNT(jobs); i++) {
    OK(uv_queue_work(test_loop(), &jobs[i], begin_in_turn, finish_in_turn));
    if (i == 1000) uv_sem_post(&released);
  }
  run_loop();
  EQ(finished, COUNT(jobs));
}

static void begin_in_turn_and_block(uv_work_t* work) {
  begin_in_turn(work);
  uv_sem_wait(&released);
}

TEST(whichever_thread_comes_free_takes_the_oldest_job) {
  enum { THREADS = 4, WAITING = 200 };
  uv_work_t blockers[THREADS];
  occupy_pool(blockers, THREADS);
  for (int i = 0; i < WAITING; i++) OK(uv_queue_work(test_loop(), &jobs[i], begin_in_turn_and_block, NULL));
  for (int i = 0; i < WAITING; i++) {
    uv_sem_post(&released);
    uv_sem_wait(&started);
  }
  for (int i = 0; i < THREADS; i++) uv_sem_post(&released);
  run_loop();
}

static uv_barrier_t all_running;

static void meet(uv_work_t* work) {
  (void) work;
  uv_barrier_wait(&all_running);
}

TEST(as_many_jobs_as_threads_always_run_together) {
  enum { THREADS = 8 };
  OK(setenv("UV_THREADPOOL_SIZE", "8", 1));
  OK(uv_barrier_init(&all_running, THREADS));
  for (int round = 0; round < 2000; round++) {
    for (int i = 0; i < THREADS; i++) OK(uv_queue_work(test_loop(), &jobs[i], meet, NULL));
    run_loop();
  }
  uv_barrier_destroy(&all_running);
}

TEST(a_finished_job_is_reported_while_its_thread_runs_the_next) {
  uv_work_t blocker, quick = {.data = "quick"}, slow;
  occupy_pool(&blocker, 1);
  OK(uv_queue_work(test_loop(), &quick, do_no_work, mark_work));
  OK(uv_queue_work(test_loop(), &slow, wait_for_release, NULL));
  uv_sem_post(&released);
  RUN_UNTIL(*trace());
  uv_sem_post(&released);
  run_loop();
}

static void must_not_run(uv_work_t* work) {
  test_fail(__FILE__, __LINE__, "cancelled job %p ran", (void*) work);
}

TEST(only_waiting_jobs_can_be_cancelled) {
  uv_work_t blocker, a = {.data = "a"}, b = {.data = "b"}, c = {.data = "c"};
  occupy_pool(&blocker, 1);
  OK(uv_queue_work(test_loop(), &a, must_not_run, mark_work));
  OK(uv_queue_work(test_loop(), &b, do_no_work, mark_work));
  OK(uv_queue_work(test_loop(), &c, must_not_run, mark_work));
  EQ(cancel(&blocker), UV_EBUSY);
  OK(cancel(&c));
  OK(cancel(&a));
  OK(cancel(&a));
  STREQ(trace(), "");
  step();
  STREQ(trace(), "c:ECANCELED a:ECANCELED");
  uv_sem_post(&released);
  run_loop();
  STREQ(trace(), "c:ECANCELED a:ECANCELED b");
  EQ(cancel(&b), UV_EBUSY);
}

static void requeue(uv_work_t* work, int status) {
  mark_work(work, status);
  memset(work, 0xFF, sizeof(*work));
  work->data = "again";
  OK(uv_queue_work(test_loop(), work, do_no_work, mark_work));
  uv_sem_post(&released);
}

TEST(a_cancelled_request_can_be_reused_at_once) {
  uv_work_t blocker, work = {.data = "first"};
  occupy_pool(&blocker, 1);
  OK(uv_queue_work(test_loop(), &work, must_not_run, requeue));
  OK(cancel(&work));
  run_loop();
  STREQ(trace(), "first:ECANCELED again");
}

TEST(a_loop_may_go_while_its_cancelled_job_is_still_in_line) {
  uv_work_t blocker, after = {.data = "after"}, *work = calloc(1, sizeof(*work));
  uv_loop_t* loop = uv_loop_new();
  occupy_pool(&blocker, 1);
  OK(uv_queue_work(loop, work, must_not_run, NULL));
  OK(cancel(work));
  OK(uv_run(loop, UV_RUN_DEFAULT));
  uv_loop_delete(loop);
  free(work);
  OK(uv_queue_work(test_loop(), &after, do_no_work, mark_work));
  uv_sem_post(&released);
  run_loop();
  STREQ(trace(), "after");
}

TEST(a_shutdown_cannot_be_cancelled) {
  uv_shutdown_t shutdown = {.type = UV_SHUTDOWN};
  EQ(uv_cancel((uv_req_t*) &shutdown), UV_EINVAL);
}

static struct outcome {
  int runs, cancelled, callbacks;
} outcomes[COUNT(jobs)];

static void count_run(uv_work_t* work) {
  outcomes[work - jobs].runs++;
}

static void check_outcome(uv_work_t* work, int status) {
  struct outcome* outcome = &outcomes[work - jobs];
  EQ(status, outcome->cancelled ? UV_ECANCELED : 0);
  outcome->callbacks++;
}

TEST(racing_cancels_either_run_a_job_or_cancel_it) {
  for (size_t i = 0; i < COUNT(jobs); i++) {
    OK(uv_queue_work(test_loop(), &jobs[i], count_run, check_outcome));
    if (i % 2 == 1) outcomes[i - 1].cancelled = cancel(&jobs[i - 1]) == 0;
  }
  run_loop();
  for (size_t i = 0; i < COUNT(jobs); i++) {
    EQ(outcomes[i].runs, !outcomes[i].cancelled);
    EQ(outcomes[i].callbacks, 1);
  }
}

#ifdef _WIN32
static void measure_stack(uv_work_t* work) {
  ULONG_PTR low, high;
  GetCurrentThreadStackLimits(&low, &high);
  *(size_t*) work->data = high - low;
}

static void lower_stack_limit(void) {}
#else
static void measure_stack(uv_work_t* work) {
  pthread_attr_t attributes;
  OK(pthread_getattr_np(pthread_self(), &attributes));
  OK(pthread_attr_getstacksize(&attributes, work->data));
  pthread_attr_destroy(&attributes);
}

static void lower_stack_limit(void) {
  struct rlimit limit;
  OK(getrlimit(RLIMIT_STACK, &limit));
  limit.rlim_cur = 1 << 20;
  OK(setrlimit(RLIMIT_STACK, &limit));
}
#endif

TEST(jobs_get_8_mib_of_stack_whatever_the_limit) {
  size_t size = 0;
  uv_work_t work = {.data = &size};
  lower_stack_limit();
  OK(uv_queue_work(test_loop(), &work, measure_stack, NULL));
  run_loop();
  CHECK(size >= (8 << 20) - 65536);
}
