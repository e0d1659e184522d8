/* Who calls the pool: other threads than the loop's, as addons do, and real-time ones. */
#include <malloc.h>
#include <stdatomic.h>

#include "held_pool.h"
#include "interpose.h"
#include "named.h"

#define RACY "libuv mostly survives it, but races on the loop's count of requests"

enum { JOBS = 10000 };
static uv_work_t jobs[JOBS];
static atomic_int queued, ran, withdrawn;
static int finished, cancelled;
static uv_async_t keep_alive;

static void count_callback(uv_work_t* work, int status) {
  (void) work;
  if (status != 0) EQ(status, UV_ECANCELED);
  cancelled += status != 0;
  if (++finished == JOBS) uv_close(HANDLE(&keep_alive), NULL);
}

static void queue_next(uv_work_t* work) {
  int index = queued++;
  (void) work;
  if (index < JOBS) OK(uv_queue_work(keep_alive.loop, &jobs[index], queue_next, count_callback));
}

TEST_DIFFERS(a_job_can_queue_the_next, RACY) {
  start_async(&keep_alive, "alive", NULL);
  for (int i = 0; i < 3; i++) queue_next(NULL);
  run_loop();
  EQ(finished, JOBS);
}

static void count_run(uv_work_t* work) {
  (void) work;
  ran++;
}

static void queue_and_cancel(void* unused) {
  (void) unused;
  for (int index; (index = queued++) < JOBS;) {
    OK(uv_queue_work(keep_alive.loop, &jobs[index], count_run, count_callback));
    if (index % 2 == 1) withdrawn += uv_cancel((uv_req_t*) &jobs[index]) == 0;
  }
}

TEST_DIFFERS(other_threads_can_queue_and_cancel, RACY) {
  uv_thread_t threads[2];
  start_async(&keep_alive, "alive", NULL);
  for (size_t i = 0; i < COUNT(threads); i++) OK(uv_thread_create(&threads[i], queue_and_cancel, NULL));
  run_loop();
  for (size_t i = 0; i < COUNT(threads); i++) OK(uv_thread_join(&threads[i]));
  EQ(cancelled, withdrawn);
  EQ(ran + cancelled, JOBS);
}

static void cancel_job(void* job) {
  OK(uv_cancel(job));
}

TEST(a_cancel_from_another_thread_wakes_the_loop) {
  uv_thread_t thread;
  hold_pool();
  jobs[0].data = "job";
  OK(uv_queue_work(test_loop(), &jobs[0], count_run, mark_work));
  OK(uv_thread_create(&thread, cancel_job, &jobs[0]));
  RUN_UNTIL(trace()[0]);
  OK(uv_thread_join(&thread));
  release_pool();
  STREQ(trace(), "job:ECANCELED");
  EQ(ran, 0);
}

static long heap_in_use(void) {
#if __GLIBC__ == 2 && __GLIBC_MINOR__ >= 33
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
#else
  skip("mallinfo2");
#endif
}

TEST(cancelled_jobs_keep_no_memory_while_the_pool_is_stuck) {
  hold_pool();
  long before = heap_in_use();
  for (int i = 0; i < JOBS; i++) {
    OK(uv_queue_work(test_loop(), &jobs[0], count_run, NULL));
    cancel_job(&jobs[0]);
    while (test_loop()->active_reqs.count > 1) step();
  }
  CHECK(heap_in_use() - before < 8 * JOBS);
  release_pool();
  EQ(ran, 0);
}

static _Thread_local int yields;

INTERPOSE(int, sched_yield, void) {
  yields++;
  return real_sched_yield();
}

/* A real-time thread that yields gives no turn to an ordinary one, so it must sleep. */
TEST(a_real_time_thread_does_not_spin_on_a_worker) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  OK(sched_setaffinity(0, sizeof(one), &one));
  OK(uv_queue_work(test_loop(), &jobs[0], count_run, NULL));
  run_loop();
  if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) != 0)
    skip("SCHED_FIFO");
  for (int round = 0; round < 20; round++) {
    uv_loop_t loop;
    yields = 0;
    OK(uv_loop_init(&loop));
    OK(uv_queue_work(&loop, &jobs[0], count_run, NULL));
    OK(uv_run(&loop, UV_RUN_DEFAULT));
    OK(uv_loop_close(&loop));
    CHECK(yields < 100);
  }
  OK(pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){.sched_priority = 0}));
}
