/* The order of the loop's phases, its run modes, stopping and nesting. */
#include "streams.h"

static uv_timer_t timer, second_timer;
static uv_idle_t idle;
static uv_prepare_t prepare;
static uv_check_t check;
static uv_async_t async;

static void stop_loop(uv_timer_t* due) {
  mark_timer(due);
  uv_stop(due->loop);
}

/* Gives every phase one callback, in the reverse of the order they run in. Returns a descriptor to close. */
static int fill_every_phase(void) {
  static uv_timer_t closing = {.data = "handle"};
  static socket_stream_t stream;
  static uv_write_t write;
  start_timer(&timer, "timer", mark_timer, 0);
  OK(uv_timer_init(test_loop(), &closing));
  uv_close(HANDLE(&closing), mark_closed);
  start_check(&check, "check", mark_check);
  start_async(&async, "poll", mark_async);
  OK(uv_async_send(&async));
  start_prepare(&prepare, "prepare", mark_prepare);
  start_idle(&idle, "idle", mark_idle);
  int peer = open_stream_with_peer(&stream);
  OK(write_named(&write, "pending", &stream, text_buffer("x")));
  return peer;
}

TEST(one_iteration_ends_with_timers) {
  int peer = fill_every_phase();
  CHECK(uv_run(test_loop(), UV_RUN_ONCE));
  STREQ(trace(), "pending idle prepare poll check handle:closed timer");
  close_socket(peer);
}

TEST(nowait_has_the_same_phases) {
  int peer = fill_every_phase();
  CHECK(step());
  STREQ(trace(), "pending idle prepare poll check handle:closed timer");
  close_socket(peer);
}

static void stop_from_check(uv_check_t* handle) {
  uv_stop(handle->loop);
}

TEST(default_mode_begins_with_timers) {
  static uv_check_t stopper;
  int peer = fill_every_phase();
  start_check(&stopper, "", stop_from_check);
  CHECK(uv_run(test_loop(), UV_RUN_DEFAULT));
  STREQ(trace(), "timer pending idle prepare poll check handle:closed");
  close_socket(peer);
}

static socket_stream_t written_in_poll;

static void write_from_poll(uv_async_t* handle) {
  static uv_write_t write;
  mark_async(handle);
  OK(write_named(&write, "pending", &written_in_poll, text_buffer("x")));
}

TEST(pending_runs_again_before_check) {
  int peer = open_stream_with_peer(&written_in_poll);
  start_check(&check, "check", mark_check);
  start_async(&async, "poll", write_from_poll);
  OK(uv_async_send(&async));
  step();
  STREQ(trace(), "poll pending check");
  close_socket(peer);
}

TEST(an_empty_loop_returns_at_once) {
  OK(uv_run(test_loop(), UV_RUN_DEFAULT));
  OK(uv_run(test_loop(), UV_RUN_ONCE));
  OK(uv_run(test_loop(), UV_RUN_NOWAIT));
}

TEST(once_waits_for_a_timer) {
  start_timer(&timer, "timer", mark_timer, 0);
  for (int i = 0; i < 20; i++) {
    OK(uv_timer_start(&timer, mark_timer, 1 + i % 3, 0));
    OK(uv_run(test_loop(), UV_RUN_ONCE));
  }
  OK(uv_timer_start(&timer, mark_timer, 150, 0));
  OK(uv_run(test_loop(), UV_RUN_ONCE));
}

TEST(nowait_leaves_a_distant_timer) {
  start_timer(&timer, "timer", mark_timer, HOUR_MS);
  CHECK(step());
  STREQ(trace(), "");
}

static void stop_self(uv_idle_t* handle) {
  mark_idle(handle);
  OK(uv_idle_stop(handle));
}

TEST(once_does_not_block_after_an_idle_callback) {
  start_timer(&timer, "timer", mark_timer, HOUR_MS);
  start_idle(&idle, "idle", stop_self);
  CHECK(uv_run(test_loop(), UV_RUN_ONCE));
  STREQ(trace(), "idle");
}

TEST(once_does_not_block_after_a_pending_callback) {
  static socket_stream_t stream;
  uv_write_t write;
  int peer = open_stream_with_peer(&stream);
  start_timer(&timer, "timer", mark_timer, HOUR_MS);
  OK(write_named(&write, "pending", &stream, text_buffer("x")));
  CHECK(uv_run(test_loop(), UV_RUN_ONCE));
  STREQ(trace(), "pending");
  close_socket(peer);
}

TEST(stop_before_run_cancels_one_run) {
  start_timer(&timer, "timer", mark_timer, 0);
  uv_stop(test_loop());
  CHECK(uv_run(test_loop(), UV_RUN_DEFAULT));
  STREQ(trace(), "");
  run_loop();
  STREQ(trace(), "timer");
}

TEST(stop_lets_due_timers_finish) {
  start_async(&async, "alive", NULL);
  start_timer(&timer, "stop", stop_loop, 0);
  start_timer(&second_timer, "next", mark_timer, 0);
  CHECK(uv_run(test_loop(), UV_RUN_DEFAULT));
  STREQ(trace(), "stop next");
}

static void stop_from_prepare(uv_prepare_t* handle) {
  uv_stop(handle->loop);
}

TEST(stop_before_polling_does_not_block) {
  start_prepare(&prepare, "", stop_from_prepare);
  start_check(&check, "check", mark_check);
  CHECK(uv_run(test_loop(), UV_RUN_DEFAULT));
  STREQ(trace(), "check");
}

TEST(close_callbacks_run_newest_first) {
  start_timer(&timer, "timer", mark_timer, 0);
  start_idle(&idle, "idle", mark_idle);
  start_async(&async, "async", mark_async);
  uv_close(HANDLE(&idle), mark_closed);
  uv_close(HANDLE(&async), mark_closed);
  uv_close(HANDLE(&timer), mark_closed);
  STREQ(trace(), "");
  OK(step());
  STREQ(trace(), "timer:closed async:closed idle:closed");
}

static void close_second_timer(uv_handle_t* handle) {
  mark_closed(handle);
  uv_close(HANDLE(&second_timer), mark_closed);
}

TEST(closing_from_a_close_callback_takes_another_iteration) {
  start_timer(&timer, "a", mark_timer, HOUR_MS);
  start_timer(&second_timer, "b", mark_timer, HOUR_MS);
  uv_close(HANDLE(&timer), close_second_timer);
  CHECK(step());
  STREQ(trace(), "a:closed");
  OK(step());
  STREQ(trace(), "a:closed b:closed");
}

static void run_another_loop(uv_timer_t* due) {
  uv_loop_t inner;
  uv_timer_t inner_timer = {.data = "inner"};
  OK(uv_loop_init(&inner));
  OK(uv_timer_init(&inner, &inner_timer));
  OK(uv_timer_start(&inner_timer, mark_timer, 1, 0));
  OK(uv_run(&inner, UV_RUN_DEFAULT));
  uv_close(HANDLE(&inner_timer), NULL);
  OK(uv_run(&inner, UV_RUN_DEFAULT));
  OK(uv_loop_close(&inner));
  mark_timer(due);
}

TEST(run_nests_on_another_loop) {
  start_timer(&timer, "outer", run_another_loop, 0);
  start_timer(&second_timer, "next", mark_timer, 0);
  run_loop();
  STREQ(trace(), "inner outer next");
}

static void run_from_timer(uv_timer_t* due) {
  start_timer(&second_timer, "inner", mark_timer, 1);
  run_loop();
  mark_timer(due);
}

TEST(run_nests_in_a_timer) {
  start_timer(&timer, "outer", run_from_timer, 0);
  run_loop();
  STREQ(trace(), "inner outer");
}

static void run_from_async(uv_async_t* handle) {
  uv_work_t work = {.data = "work"};
  uv_close(HANDLE(handle), mark_closed);
  RUN_UNTIL(traced("closed"));
  OK(uv_queue_work(handle->loop, &work, do_no_work, mark_work));
  run_loop();
  mark("outer");
}

TEST(run_nests_in_the_poll_phase) {
  start_async(&async, "async", run_from_async);
  OK(uv_async_send(&async));
  run_loop();
  STREQ(trace(), "async:closed work outer");
}

static void run_from_idle(uv_idle_t* handle) {
  OK(uv_idle_stop(handle));
  start_timer(&timer, "inner", mark_timer, 0);
  step();
  mark_idle(handle);
}

TEST(run_nests_in_a_watcher_without_losing_the_others) {
  static uv_idle_t other;
  start_idle(&other, "other", stop_self);
  start_idle(&idle, "outer", run_from_idle);
  run_loop();
  CHECK(traced("inner outer"));
  CHECK(traced("other"));
}

#ifndef _WIN32
extern int uv_loop_run(uv_loop_t* loop, uv_run_mode mode) __attribute__((weak));
#endif

TEST_DIFFERS(loop_run_is_another_name_for_run, "libuv has no uv_loop_run") {
  start_timer(&timer, "timer", mark_timer, 1);
  OK(uv_loop_run(test_loop(), UV_RUN_DEFAULT));
  STREQ(trace(), "timer");
}

static void mark_whether_alive(uv_handle_t* handle) {
  mark(uv_loop_alive(handle->loop) ? "alive" : "done");
}

TEST_DIFFERS(callbacks_left_in_a_phase_keep_the_loop_alive, "libuv overlooks them") {
  start_timer(&timer, "timer", mark_timer, HOUR_MS);
  start_timer(&second_timer, "second", mark_timer, HOUR_MS);
  uv_close(HANDLE(&timer), mark_whether_alive);
  uv_close(HANDLE(&second_timer), mark_whether_alive);
  run_loop();
  STREQ(trace(), "alive done");
}
