/* The tick budget, and the report of a drain that goes on for a second. */
#include "stderr.h"
#include "streams.h"
#include "tasks.h"

static int reports;

/* A budget that every callback exceeds. */
static void yield_after_each_task(void) {
  OK(gyre_set_tick_budget(test_loop(), 1));
}

static void slow_task(gyre_task_t* task) {
  block_for(1);
  mark(task->data);
}

static void slow_microtask_with_tick(gyre_task_t* task) {
  slow_task(task);
  OK(gyre_next_tick(new_task("late"), slow_task));
}

TEST(a_drain_over_budget_resumes_in_order_once_per_iteration) {
  static uv_prepare_t prepare;
  yield_after_each_task();
  start_prepare(&prepare, "|", mark_prepare);
  uv_unref(HANDLE(&prepare));
  OK(gyre_queue_microtask(new_task("m1"), slow_microtask_with_tick));
  OK(gyre_queue_microtask(new_task("m2"), slow_task));
  OK(gyre_next_tick(new_task("t1"), slow_task));
  OK(gyre_next_tick(new_task("t2"), slow_task));
  run_loop();
  STREQ(trace(), "t1 | t2 | m1 | m2 | late");
}

static void until_all_are_served(gyre_task_t* task) {
  if (!(traced("timer") && traced("data") && traced("immediate") && traced("work")))
    OK(gyre_next_tick(task, until_all_are_served));
}

TEST(an_endless_chain_under_a_budget_gives_way_to_timers_and_io) {
  static uv_timer_t timer;
  static socket_stream_t stream;
  static uv_work_t work = {.data = "work"};
  int peer = open_stream_with_peer(&stream);
  OK(gyre_set_tick_budget(test_loop(), MS(1)));
  start_timer(&timer, "timer", mark_timer, 5);
  send_bytes(peer, "data");
  OK(uv_read_start(STREAM(&stream), lend_buffer, mark_read));
  uv_unref(HANDLE(&stream));
  OK(uv_queue_work(test_loop(), &work, do_no_work, mark_work));
  immediate("immediate");
  OK(gyre_next_tick(new_task(NULL), until_all_are_served));
  run_loop();
  EQ(strlen(trace()), strlen("timer data immediate work"));
  OK(close_socket(peer));
}

static void queue_two_slow_ticks(void) {
  OK(gyre_next_tick(new_task("t1"), slow_task));
  OK(gyre_next_tick(new_task("t2"), slow_task));
}

TEST(a_drain_within_its_budget_or_with_none_is_whole) {
  static uv_timer_t timer;
  const uint64_t budgets[] = {UINT64_MAX, 0};
  OK(uv_timer_init(test_loop(), &timer));
  timer.data = "timer";
  for (size_t i = 0; i < COUNT(budgets); i++) {
    yield_after_each_task();
    OK(gyre_set_tick_budget(test_loop(), budgets[i]));
    OK(uv_timer_start(&timer, mark_timer, 0, 0));
    queue_two_slow_ticks();
    run_loop();
  }
  STREQ(trace(), "t1 t2 timer t1 t2 timer");
  EQ(gyre_set_tick_budget(NULL, 1), UV_EINVAL);
}

static gyre_task_t* held_back;

static void cancel_and_tick(uv_timer_t* timer) {
  mark(timer->data);
  OK(gyre_task_cancel(held_back));
  tick("tick");
}

TEST(cancelling_all_that_was_held_back_ends_the_pause) {
  static uv_timer_t first, second;
  yield_after_each_task();
  OK(gyre_next_tick(new_task("slow"), slow_task));
  OK(gyre_next_tick(held_back = new_task("cancelled"), mark_task));
  start_timer(&first, "T1", cancel_and_tick, 0);
  start_timer(&second, "T2", mark_timer, 0);
  run_loop();
  STREQ(trace(), "slow T1 tick T2");
}

static uint64_t hog_until;

NAMED void hog_the_loop(gyre_task_t* task) {
  if (uv_hrtime() >= hog_until) return;
  uv_sleep(1);
  OK(gyre_next_tick(task, hog_the_loop));
}

static void start_hogging(gyre_task_t* task) {
  hog_until = uv_hrtime() + (uintptr_t) task->data;
  hog_the_loop(task);
}

static void hog_for(uint64_t nanoseconds) {
  OK(gyre_next_tick(new_task((char*) (uintptr_t) nanoseconds), start_hogging));
  run_loop();
}

static void count_report(uv_loop_t* loop, gyre_task_cb culprit, uint64_t nanoseconds, void* count) {
  CHECK(loop == test_loop() && culprit == hog_the_loop && nanoseconds >= SECOND);
  ++*(int*) count;
}

static void hog_for_over_a_second(void) {
  hog_for(MS(1100));
}

TEST(each_long_drain_is_reported_once_to_the_hook) {
  EQ(gyre_set_starvation_hook(NULL, count_report, NULL), UV_EINVAL);
  OK(gyre_set_starvation_hook(test_loop(), count_report, &reports));
  hog_for(MS(2100));
  EQ(reports, 1);
  STREQ(stderr_of(hog_for_over_a_second), "");
  EQ(reports, 2);
}

TEST(the_default_report_is_a_line_that_names_a_static_function) {
  OK(gyre_set_starvation_hook(test_loop(), count_report, &reports));
  OK(gyre_set_starvation_hook(test_loop(), NULL, NULL));
  const char* printed = stderr_of(hog_for_over_a_second);
  CHECK(is_one_line(printed) && strstr(printed, "hog_the_loop") != NULL);
  EQ(reports, 0);
}

TEST(a_chain_under_a_budget_is_not_starvation) {
  OK(gyre_set_tick_budget(test_loop(), MS(1)));
  STREQ(stderr_of(hog_for_over_a_second), "");
}
