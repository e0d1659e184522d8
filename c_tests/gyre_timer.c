/* Timers started in nanoseconds. */
#include "tasks.h"

enum { MICROSECOND = 1000 };

static uv_timer_t timer = {.data = "precise"};
static uint64_t earliest;
static int fired;

static void start_precisely(uv_timer_cb on_due, uint64_t timeout, uint64_t repeat) {
  earliest = uv_hrtime() + timeout;
  OK(gyre_timer_start_ns(&timer, on_due, timeout, repeat));
}

static void check_and_restart(uv_timer_t* due) {
  CHECK(uv_hrtime() >= earliest && !uv_is_active(HANDLE(due)));
  if (++fired < 200) start_precisely(check_and_restart, fired * 7919 % (1200 * MICROSECOND), 0);
}

TEST(it_is_never_early_even_if_the_loops_time_is_stale) {
  OK(uv_timer_init(test_loop(), &timer));
  block_for(5);
  start_precisely(check_and_restart, MS(3), 0);
  run_loop();
  EQ(fired, 200);
}

static uint64_t shortest_gap = UINT64_MAX, fired_at;

/* A busy machine can delay any number of firings, so this goes on until it has seen a prompt one. */
static void repeat_until_prompt(uv_timer_t* due) {
  uint64_t now = uv_hrtime();
  CHECK(now >= earliest);
  earliest += 100 * MICROSECOND;
  if (fired++ > 0 && now - fired_at < shortest_gap) shortest_gap = now - fired_at;
  fired_at = now;
  if (fired >= 50 && shortest_gap < 500 * MICROSECOND) OK(uv_timer_stop(due));
}

TEST(it_repeats_in_under_a_millisecond_without_spinning) {
  uv_metrics_t metrics;
  OK(uv_timer_init(test_loop(), &timer));
  start_precisely(repeat_until_prompt, 100 * MICROSECOND, 100 * MICROSECOND);
  run_loop();
  OK(uv_metrics_info(test_loop(), &metrics));
  CHECK(metrics.loop_count <= 2 * (uint64_t) fired);
}

static void wait_for_fraction(uint64_t least, uint64_t most) {
  for (uint64_t fraction; (fraction = uv_hrtime() % MILLISECOND) < least || fraction > most;) continue;
}

static void note_first(uv_timer_t* due) {
  if (fired++ == 0) due->loop->data = due;
}

/* The other is due in an earlier whole millisecond, but has most of it to wait out. */
TEST(it_is_not_held_behind_a_millisecond_timer) {
  static uv_timer_t coarse;
  if (is_plain()) skip("the shortcuts");
  OK(uv_timer_init(test_loop(), &timer));
  OK(uv_timer_init(test_loop(), &coarse));
  for (int rounds = 0; rounds < 20;) {
    wait_for_fraction(800 * MICROSECOND, 900 * MICROSECOND);
    uint64_t before = uv_hrtime();
    uv_update_time(test_loop());
    OK(uv_timer_start(&coarse, note_first, 1, 0));
    start_precisely(note_first, 400 * MICROSECOND, 0);
    int was_uninterrupted = uv_hrtime() - before < 90 * MICROSECOND;
    fired = 0;
    run_loop();
    CHECK(!was_uninterrupted || test_loop()->data == &timer);
    rounds += was_uninterrupted;
  }
}

TEST(timers_of_both_kinds_fire_in_order_of_deadline) {
  static uv_timer_t coarse, late = {.data = "late"};
  OK(uv_timer_init(test_loop(), &timer));
  OK(uv_timer_init(test_loop(), &late));
  start_precisely(mark_timer, 0, 0);
  uv_update_time(test_loop());
  start_timer(&coarse, "coarse", mark_timer, 2);
  OK(gyre_timer_start_ns(&late, mark_timer, MS(4), 0));
  run_loop();
  STREQ(trace(), "precise coarse late");
}

TEST(the_other_timer_functions_go_on_in_milliseconds) {
  OK(uv_timer_init(test_loop(), &timer));
  start_precisely(mark_timer, MS(HOUR_MS), 1500 * MICROSECOND);
  uv_update_time(test_loop());
  CHECK(uv_timer_get_due_in(&timer) > HOUR_MS / 2 && uv_timer_get_due_in(&timer) <= HOUR_MS + 1);
  EQ(uv_timer_get_repeat(&timer), 2);
  uv_timer_set_repeat(&timer, 3);
  earliest = uv_hrtime() + MS(3);
  OK(uv_timer_again(&timer));
  RUN_UNTIL(trace()[0] != '\0');
  CHECK(uv_hrtime() >= earliest);
  OK(uv_timer_start(&timer, mark_timer, 7, 9));
  EQ(uv_timer_get_due_in(&timer), 7);
  EQ(uv_timer_get_repeat(&timer), 9);
}

TEST(the_longest_timeout_does_not_wrap) {
  OK(uv_timer_init(test_loop(), &timer));
  OK(gyre_timer_start_ns(&timer, mark_timer, UINT64_MAX, UINT64_MAX));
  idle_for(2);
  STREQ(trace(), "");
  CHECK(uv_backend_timeout(test_loop()) > 0);
}

TEST(it_needs_an_open_timer_and_a_callback) {
  OK(uv_timer_init(test_loop(), &timer));
  EQ(gyre_timer_start_ns(NULL, mark_timer, 1, 0), UV_EINVAL);
  EQ(gyre_timer_start_ns(&timer, NULL, 1, 0), UV_EINVAL);
  start_precisely(mark_timer, 0, 0);
  uv_close(HANDLE(&timer), NULL);
  EQ(gyre_timer_start_ns(&timer, mark_timer, 1, 0), UV_EINVAL);
  run_loop();
  STREQ(trace(), "");
}
