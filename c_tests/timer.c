/* Timers: their order, their accuracy and changing them from callbacks. */
#include "named.h"

static uv_timer_t a, b, c;

TEST(earlier_deadlines_then_earlier_starts_go_first) {
  static uv_timer_t d;
  start_timer(&a, "a", mark_timer, 3);
  start_timer(&b, "b", mark_timer, 1);
  start_timer(&c, "c", mark_timer, 3);
  start_timer(&d, "d", mark_timer, 3);
  OK(uv_timer_start(&a, mark_timer, 3, 0));
  run_loop();
  STREQ(trace(), "b c d a");
}

TEST(a_shared_deadline_keeps_start_order_across_loop_times) {
  start_timer(&a, "a", mark_timer, 200);
  uv_sleep(150);
  uv_update_time(test_loop());
  start_timer(&b, "b", mark_timer, uv_timer_get_due_in(&a));
  run_loop();
  STREQ(trace(), "a b");
}

static struct entry {
  uv_timer_t timer;
  uint64_t deadline;
  int order, fired, stopped;
} entries[3000], *last_fired;

static void check_order(uv_timer_t* timer) {
  struct entry* entry = (struct entry*) timer;
  CHECK(uv_now(timer->loop) >= entry->deadline);
  if (last_fired != NULL)
    CHECK(last_fired->deadline < entry->deadline ||
          (last_fired->deadline == entry->deadline && last_fired->order < entry->order));
  last_fired = entry;
  entry->fired++;
}

static void schedule(struct entry* entry, uint64_t timeout) {
  static int started;
  entry->deadline = uv_now(test_loop()) + timeout;
  entry->order = started++;
  entry->stopped = 0;
  OK(uv_timer_start(&entry->timer, check_order, timeout, 0));
}

/* Starts, restarts and stops timers of up to `longest` ms at random, and runs them out. */
static void run_shuffled(int longest) {
  unsigned seed = 1;
  for (size_t i = 0; i < COUNT(entries); i++) {
    OK(uv_timer_init(test_loop(), &entries[i].timer));
    schedule(&entries[i], rand_r(&seed) % longest);
  }
  for (size_t i = 0; i < COUNT(entries); i++) {
    struct entry* entry = &entries[rand_r(&seed) % COUNT(entries)];
    uv_update_time(test_loop());
    if (i % 3 != 0) {
      schedule(entry, rand_r(&seed) % longest);
    } else {
      OK(uv_timer_stop(&entry->timer));
      entry->stopped = 1;
    }
  }
  run_loop();
  for (size_t i = 0; i < COUNT(entries); i++) EQ(entries[i].fired, !entries[i].stopped);
}

TEST(crowded_timers_fire_in_order) {
  run_shuffled(150);
}

TEST(timers_of_seconds_fire_in_order) {
  run_shuffled(4300);
}

TEST(a_late_loop_catches_up_in_order) {
  start_timer(&a, "a", mark_timer, 130);
  start_timer(&b, "b", mark_timer, 70);
  start_timer(&c, "c", mark_timer, 2);
  uv_sleep(140);
  OK(step());
  STREQ(trace(), "c b a");
}

static uint64_t fired_at;

static void note_time(uv_timer_t* timer) {
  (void) timer;
  fired_at = uv_hrtime();
}

static void check_never_early(uv_run_mode mode) {
  if (is_plain()) skip("the shortcuts");
  OK(uv_timer_init(test_loop(), &a));
  for (int i = 0; i < 100; i++) {
    uint64_t began = uv_hrtime() + (i % 10) * 90000; /* Start at every point of a millisecond. */
    while (uv_hrtime() < began) continue;
    uv_update_time(test_loop());
    OK(uv_timer_start(&a, note_time, 2, 0));
    while (uv_run(test_loop(), mode)) continue;
    CHECK(fired_at >= began + 2 * MILLISECOND);
  }
}

TEST_DIFFERS(never_early_on_a_busy_loop, "libuv's timers fire up to 1 ms early") {
  check_never_early(UV_RUN_NOWAIT);
}

TEST_DIFFERS(never_early_on_a_sleeping_loop, "libuv's timers fire up to 1 ms early") {
  check_never_early(UV_RUN_ONCE);
}

TEST(distant_deadlines_are_exact_and_do_not_fire) {
  start_timer(&a, "a", mark_timer, 0);
  for (int bits = 20; bits < 63; bits++) {
    uint64_t timeout = (1ULL << bits) + 1;
    OK(uv_timer_start(&a, mark_timer, timeout, 0));
    EQ(uv_timer_get_due_in(&a), timeout);
    EQ(a.timeout, uv_now(test_loop()) + timeout);
    CHECK(step());
  }
  STREQ(trace(), "");
}

TEST(huge_timeouts_saturate) {
  start_timer(&a, "a", mark_timer, UINT64_MAX);
  start_timer(&b, "b", mark_timer, UINT64_MAX - 1);
  start_timer(&c, "c", mark_timer, 1);
  EQ(a.timeout, UINT64_MAX);
  EQ(uv_timer_get_due_in(&b), UINT64_MAX - uv_now(test_loop()));
  OK(uv_timer_start(&c, mark_timer, 1, UINT64_MAX));
  RUN_UNTIL(*trace());
  step();
  STREQ(trace(), "c");
  EQ(c.timeout, UINT64_MAX);
}

TEST(due_in_is_zero_once_due) {
  OK(uv_timer_init(test_loop(), &a));
  EQ(uv_timer_get_due_in(&a), 0);
  OK(uv_timer_start(&a, note_time, 2, 0));
  uv_sleep(5);
  EQ(uv_timer_get_due_in(&a), 2);
  uv_update_time(test_loop());
  EQ(uv_timer_get_due_in(&a), 0);
}

static void repeat_three_times(uv_timer_t* timer) {
  static int count;
  mark_timer(timer);
  CHECK(uv_is_active(HANDLE(timer)));
  EQ(uv_timer_get_due_in(timer), 2);
  if (++count == 2) OK(uv_timer_start(timer, mark_timer, 1, 0));
}

TEST(a_repeat_is_scheduled_before_the_callback) {
  start_timer(&a, "a", repeat_three_times, 0);
  uv_timer_set_repeat(&a, 2);
  run_loop();
  STREQ(trace(), "a a a");
  OK(uv_is_active(HANDLE(&a)));
}

TEST(again_restarts_only_repeating_timers) {
  OK(uv_timer_init(test_loop(), &a));
  EQ(uv_timer_again(&a), UV_EINVAL);
  OK(uv_timer_start(&a, mark_timer, 500, 0));
  OK(uv_timer_again(&a));
  CHECK(uv_is_active(HANDLE(&a)));
  EQ(uv_timer_get_due_in(&a), 500);
  uv_timer_set_repeat(&a, 900);
  OK(uv_timer_stop(&a));
  OK(uv_timer_again(&a));
  EQ(uv_timer_get_due_in(&a), 900);
  EQ(uv_timer_get_repeat(&a), 900);
}

static void restart_at_once(uv_timer_t* timer) {
  mark_timer(timer);
  OK(uv_is_active(HANDLE(timer)));
  OK(uv_timer_start(timer, restart_at_once, 0, 0));
}

TEST(a_zero_timeout_from_a_callback_waits_for_the_next_iteration) {
  static uv_check_t check;
  start_check(&check, "check", mark_check);
  start_timer(&a, "a", restart_at_once, 0);
  step();
  step();
  STREQ(trace(), "check a check a");
}

static void stop_b_and_close_c(uv_timer_t* timer) {
  mark_timer(timer);
  OK(uv_timer_stop(&b));
  uv_close(HANDLE(&c), mark_closed);
}

TEST(due_timers_can_still_be_stopped_or_closed) {
  start_timer(&a, "a", stop_b_and_close_c, 0);
  start_timer(&b, "b", mark_timer, 0);
  start_timer(&c, "c", mark_timer, 0);
  run_loop();
  STREQ(trace(), "a c:closed");
}

static void expect_b_active(uv_timer_t* timer) {
  mark_timer(timer);
  CHECK(uv_is_active(HANDLE(&b)));
}

TEST_DIFFERS(a_due_timer_is_active_until_its_callback, "libuv stops all due timers before the first runs") {
  start_timer(&a, "a", expect_b_active, 0);
  start_timer(&b, "b", mark_timer, 0);
  run_loop();
  STREQ(trace(), "a b");
}

TEST(start_refuses_a_null_callback_and_a_closing_timer) {
  start_timer(&a, "a", mark_timer, 7);
  EQ(uv_timer_start(&a, NULL, 1, 1), UV_EINVAL);
  EQ(uv_timer_get_due_in(&a), 7);
  uv_close(HANDLE(&a), NULL);
  EQ(uv_timer_start(&a, mark_timer, 0, 0), UV_EINVAL);
  OK(uv_timer_stop(&a));
  run_loop();
  STREQ(trace(), "");
}
