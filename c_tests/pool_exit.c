/* The end of the pool: exit() and uv_library_shutdown(). On Windows, exit() ends the workers at once. */
#include "files.h"
#include "named.h"
#include "observe.h"

static uv_work_t jobs[256];
static uv_sem_t started;

#ifndef _WIN32
static void finish_slowly(uv_work_t* work) {
  (void) work;
  uv_sem_post(&started);
  uv_sleep(100);
  OK(mkdir("finished", 0700));
}

static void exit_during_a_job(void) {
  OK(uv_sem_init(&started, 0));
  OK(uv_queue_work(test_loop(), &jobs[0], finish_slowly, NULL));
  uv_sem_wait(&started);
}

TEST(exit_waits_for_running_jobs) {
  run_in_child(exit_during_a_job);
  OK(access("finished", F_OK));
}
#endif

static void exit_from_callback(uv_work_t* work, int status) {
  (void) work;
  exit(status);
}

static void run_until_exit(void) {
  OK(uv_queue_work(test_loop(), &jobs[0], do_no_work, exit_from_callback));
  run_loop();
  abort();
}

TEST(exit_works_in_a_callback) {
  run_in_child(run_until_exit);
}

static void exit_from_job(uv_work_t* work) {
  (void) work;
  exit(0);
}

static void run_until_a_job_exits(void) {
  OK(uv_queue_work(test_loop(), &jobs[0], exit_from_job, NULL));
  run_loop();
  abort();
}

TEST_DIFFERS(exit_works_in_a_job, "libuv aborts") {
  run_in_child(run_until_a_job_exits);
}

TEST(library_shutdown_ends_the_threads) {
  OK(uv_queue_work(test_loop(), &jobs[0], do_no_work, NULL));
  run_loop();
  uv_library_shutdown();
  uv_library_shutdown();
  while (thread_count() > 1) uv_sleep(1);
}

static void leave_a_file(uv_work_t* work) {
  char name[16];
  snprintf(name, sizeof(name), "%d", (int) (work - jobs));
  OK(mkdir(name, 0700));
}

#ifndef _WIN32
static void exit_with_a_full_queue(void) {
  for (size_t i = 0; i < COUNT(jobs); i++) OK(uv_queue_work(test_loop(), &jobs[i], leave_a_file, NULL));
}

TEST(exit_waits_for_queued_jobs) {
  run_in_child(exit_with_a_full_queue);
  for (size_t i = 0; i < COUNT(jobs); i++) {
    char name[16];
    snprintf(name, sizeof(name), "%zu", i);
    OK(access(name, F_OK));
  }
}
#endif

static void nap(uv_work_t* work) {
  (void) work;
  uv_sleep(2);
}

static void queue_again(uv_work_t* work, int status) {
  OK(status);
  OK(uv_queue_work(work->loop, work, nap, queue_again));
}

static void keep_the_queue_full(void* loop) {
  for (size_t i = 0; i < COUNT(jobs); i++) OK(uv_queue_work(loop, &jobs[i], nap, queue_again));
  uv_sem_post(&started);
  uv_run(loop, UV_RUN_DEFAULT);
}

static void exit_beside_a_busy_loop(void) {
  uv_thread_t thread;
  OK(uv_sem_init(&started, 0));
  OK(uv_thread_create(&thread, keep_the_queue_full, test_loop()));
  OK(uv_thread_detach(&thread));
  uv_sem_wait(&started);
}

TEST(exit_does_not_wait_for_later_jobs) {
  run_in_child(exit_beside_a_busy_loop);
}

static void shut_the_library_down(uv_work_t* work) {
  (void) work;
  uv_library_shutdown();
}

/* This is what a loop meets that goes on while one of its jobs calls exit(). */
TEST_DIFFERS(the_pool_survives_a_shutdown_from_a_job, "libuv aborts") {
  OK(uv_queue_work(test_loop(), &jobs[0], shut_the_library_down, NULL));
  run_loop();
  OK(uv_queue_work(test_loop(), &jobs[0], leave_a_file, NULL));
  run_loop();
  OK(access("0", F_OK));
}

static int ends[2];

static void start_blocked_read(uv_fs_t* req) {
  static char byte;
  OK(uv_fs_read(test_loop(), req, ends[0], &(uv_buf_t){.base = &byte, .len = 1}, 1, -1, uv_fs_req_cleanup));
}

static void exit_with_more_reads_than_threads(void) {
  static uv_fs_t reads[6];
  OK(pipe(ends));
  for (size_t i = 0; i < COUNT(reads); i++) start_blocked_read(&reads[i]);
}

TEST_DIFFERS(exit_gives_up_blocked_reads, "libuv waits for them") {
  run_in_child(exit_with_more_reads_than_threads);
}

#ifndef _WIN32
static void exit_during_a_read_and_a_job(void) {
  static uv_fs_t read;
  OK(pipe(ends));
  start_blocked_read(&read);
  exit_during_a_job();
}

TEST_DIFFERS(exit_still_waits_for_a_job_beside_a_blocked_read, "libuv waits for the read too") {
  run_in_child(exit_during_a_read_and_a_job);
  OK(access("finished", F_OK));
}
#endif

static void feed_the_read_late(void* unused) {
  (void) unused;
  uv_sleep(100);
  OK(mkdir("fed", 0700));
  EQ(write(ends[1], "x", 1), 1);
}

TEST(library_shutdown_waits_for_a_blocked_read) {
  uv_fs_t read;
  uv_thread_t feeder;
  OK(pipe(ends));
  start_blocked_read(&read);
  OK(uv_thread_create(&feeder, feed_the_read_late, NULL));
  uv_library_shutdown();
  OK(access("fed", F_OK));
  OK(uv_thread_join(&feeder));
  run_loop();
  EQ(read.result, 1);
  close(ends[0]), close(ends[1]);
}
