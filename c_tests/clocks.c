/* Clocks that stand still, run fast or step back. */
#include <sys/epoll.h>

#include "cores.h"
#include "fake_clock.h"
#include "interpose.h"
#include "named.h"
#include "observe.h"

static uv_timer_t first, second, third;
static int skips_waits;

/* As libfaketime does when it speeds the clock up, this shortens the C library's wait. */
INTERPOSE(int, epoll_pwait, int fd, struct epoll_event* events, int room, int millis, const sigset_t* mask) {
  if (skips_waits && millis > 0) {
    fake_nanos += (uint64_t) millis * MILLISECOND;
    millis = 0;
  }
  return real_epoll_pwait(fd, events, room, millis, mask);
}

static void do_nothing_on_timer(uv_timer_t* timer) {
  (void) timer;
}

static void move_clock(uint64_t millis, uint64_t micros) {
  set_clock(millis, micros);
  uv_update_time(test_loop());
}

TEST(a_fast_clock_shortens_the_wait) {
  skips_waits = 1;
  move_clock(5000, 300);
  start_timer(&first, "due", mark_timer, HOUR_MS);
  run_loop();
  STREQ(trace(), "due");
  CHECK(uv_now(test_loop()) - 5000 - HOUR_MS <= 1);
}

TEST(new_timers_are_on_time_after_the_clock_steps_back) {
  skips_waits = 1;
  move_clock(90000, 0);
  start_timer(&first, "old", mark_timer, 20);
  step();
  move_clock(60000, 0);
  start_timer(&second, "new", mark_timer, 10);
  RUN_UNTIL(trace()[0]);
  EQ(uv_now(test_loop()), 60010);
  run_loop();
  STREQ(trace(), "new old");
  EQ(uv_now(test_loop()), 90020);
}

TEST(a_timer_that_was_nearly_due_holds_up_none_after_the_clock_steps_back) {
  skips_waits = 1;
  move_clock(90000, 900);
  start_timer(&first, "old", do_nothing_on_timer, 1);
  move_clock(90001, 100);
  step();
  move_clock(60000, 0);
  start_timer(&second, "new", mark_timer, 10);
  RUN_UNTIL(trace()[0]);
  EQ(uv_now(test_loop()), 60010);
}

TEST(a_zero_timer_fires_in_the_next_iteration_behind_those_of_its_millisecond) {
  move_clock(5000, 900);
  start_timer(&first, "earlier", mark_timer, 1);
  start_timer(&second, "later", mark_timer, 2);
  move_clock(5001, 100);
  start_timer(&third, "zero", mark_timer, 0);
  step();
  STREQ(trace(), "earlier zero");
}

TEST(a_zero_timer_fires_while_the_clock_stands_still) {
  move_clock(5000, 500);
  start_timer(&first, "zero", mark_timer, 0);
  run_loop();
  STREQ(trace(), "zero");
}

static cpu_set_t allowed;
static int jobs_left = 20;

static void work_elsewhere(uv_work_t* work) {
  (void) work;
  move_to_core(&allowed, 1);
}

static void queue_again(uv_work_t* work, int status) {
  OK(status);
  move_to_core(&allowed, 0);
  if (--jobs_left > 0) OK(uv_queue_work(test_loop(), work, work_elsewhere, queue_again));
}

static void run_jobs(void) {
  uv_work_t work;
  OK(uv_queue_work(test_loop(), &work, work_elsewhere, queue_again));
  run_loop();
  EQ(jobs_left, 0);
}

TEST(jobs_and_exit_finish_while_the_clock_stands_still) {
  find_two_cores(&allowed);
  set_clock(5000, 0);
  run_forked(run_jobs);
}
