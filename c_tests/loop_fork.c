/* Loops and the pool in a forked child. */
#include "observe.h"
#include "streams.h"

static uv_timer_t timer;
static uv_async_t async;
static uv_pipe_t pipe_end;
static int peer;

static void run_timer_in_child(void) {
  OK(uv_loop_fork(test_loop()));
  run_loop();
  STREQ(trace(), "timer");
}

TEST(timers_run_in_both_processes) {
  start_timer(&timer, "timer", mark_timer, 2);
  run_forked(run_timer_in_child);
  run_loop();
  STREQ(trace(), "timer");
}

static void wake_in_child(void) {
  OK(uv_loop_fork(test_loop()));
  OK(uv_async_send(&async));
  RUN_UNTIL(traced("async"));
  OK(uv_async_send(&async));
}

TEST(wake_ups_stay_in_their_process) {
  start_async(&async, "async", mark_async);
  step();
  run_forked(wake_in_child);
  step();
  STREQ(trace(), "");
  OK(uv_async_send(&async));
  RUN_UNTIL(traced("async"));
}

TEST(a_send_before_the_fork_does_not_jam_the_child) {
  start_async(&async, "async", mark_async);
  OK(uv_async_send(&async));
  run_forked(wake_in_child);
  RUN_UNTIL(traced("async"));
}

static void read_and_close_in_child(void) {
  int before = descriptor_count();
  OK(uv_loop_fork(test_loop()));
#ifdef __linux__
  EQ(descriptor_count(), before);
#else
  /* The child did not inherit the kqueue that this one replaces. */
  EQ(descriptor_count(), before + 1);
#endif
  send_bytes(peer, "child");
  RUN_UNTIL(traced("child"));
  uv_close(HANDLE(&pipe_end), NULL);
  run_loop();
}

TEST(the_child_reads_and_closes_without_disturbing_the_parent) {
  peer = open_with_peer(&pipe_end, 0);
  OK(uv_read_start(STREAM(&pipe_end), lend_buffer, mark_read));
  step();
  run_forked(read_and_close_in_child);
  send_bytes(peer, "parent");
  RUN_UNTIL(traced("parent"));
  close(peer);
}

static void run_one_job(uv_loop_t* loop) {
  uv_work_t work = {.data = "work"};
  OK(uv_queue_work(loop, &work, do_no_work, mark_work));
  OK(uv_run(loop, UV_RUN_DEFAULT));
}

static void work_in_child(void) {
  OK(uv_loop_fork(test_loop()));
  run_one_job(test_loop());
  STREQ(trace(), "work work");
}

TEST(the_child_gets_a_fresh_pool) {
  run_one_job(test_loop());
  run_forked(work_in_child);
  run_one_job(test_loop());
  STREQ(trace(), "work work");
}

static void work_on_a_new_loop(void) {
  uv_loop_t* loop = uv_loop_new();
  run_one_job(loop);
  uv_loop_delete(loop);
  STREQ(trace(), "work");
}

TEST(forks_from_a_busy_pool_work) {
  static uv_work_t jobs[200];
  for (int round = 0; round < 20; round++) {
    for (size_t i = 0; i < COUNT(jobs); i++) OK(uv_queue_work(test_loop(), &jobs[i], do_no_work, NULL));
    run_forked(work_on_a_new_loop);
    run_loop();
  }
}
