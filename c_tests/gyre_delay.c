/* The delay histogram. A busy machine only adds delay, so what must read low gets several tries. */
#include <math.h>
#include <stdatomic.h>

#include "observe.h"
#include "streams.h"
#include "tasks.h"

/* Repeats `attempt` until `condition` holds. */
#define EVENTUALLY(attempt, condition)    \
  for (int tries = 1;; tries++) {         \
    attempt;                              \
    if (condition) break;                 \
    if (tries == 50) CHECK(condition);    \
  }

static gyre_delay_t* delay;

static void free_delay(void) {
  gyre_delay_free(delay);
}

static void create(uint64_t resolution) {
  OK(gyre_delay_create(test_loop(), resolution, &delay));
  OK(atexit(free_delay));
}

static void create_enabled(uint64_t resolution) {
  create(resolution);
  OK(gyre_delay_enable(delay));
}

static uint64_t percentile(const gyre_delay_t* histogram, double percent) {
  uint64_t value = UINT64_MAX;
  OK(gyre_delay_percentile(histogram, percent, &value));
  return value;
}

static void expect_zeros(void) {
  EQ(gyre_delay_count(delay), 0);
  EQ(gyre_delay_min(delay), 0);
  EQ(gyre_delay_max(delay), 0);
  CHECK(gyre_delay_mean(delay) == 0 && gyre_delay_stddev(delay) == 0);
  for (int percent = 0; percent <= 100; percent += 50) EQ(percentile(delay, percent), 0);
}

static void block_in_timer(uv_timer_t* timer) {
  (void) timer;
  block_for(200);
}

static void run_in_timer(uv_timer_cb on_due) {
  static uv_timer_t timer;
  start_timer(&timer, "timer", on_due, 0);
  run_loop();
}

TEST(an_empty_histogram_reads_as_zeros) {
  create(0);
  idle_for(30);
  expect_zeros();
  OK(gyre_delay_enable(delay));
  block_for(20);
  OK(gyre_delay_disable(delay));
  CHECK(gyre_delay_count(delay) > 0);
  OK(gyre_delay_reset(delay));
  idle_for(30);
  expect_zeros();
}

TEST(an_idle_loop_reads_near_zero_at_the_default_resolution) {
  uint64_t before = uv_hrtime();
  create_enabled(0);
  idle_for(200);
  uint64_t count = gyre_delay_count(delay);
  CHECK(count >= 20 && count <= (uv_hrtime() - before) / MS(10) + 1);
  EVENTUALLY((gyre_delay_reset(delay), idle_for(100)), gyre_delay_mean(delay) < MS(1));
}

TEST(it_neither_keeps_the_loop_alive_nor_wakes_it) {
  uv_metrics_t metrics;
  create_enabled(MS(1));
  EQ(uv_loop_alive(test_loop()), 0);
  idle_for(100);
  OK(uv_metrics_info(test_loop(), &metrics));
  CHECK(metrics.loop_count < 5 && gyre_delay_count(delay) >= 100);
}

TEST(a_block_right_after_enable_is_seen) {
  create_enabled(0);
  block_for(50);
  idle_for(1);
  CHECK(gyre_delay_max(delay) >= MS(50));
}

static void reset_and_block(uv_timer_t* timer) {
  OK(gyre_delay_reset(delay));
  block_in_timer(timer);
}

TEST(a_block_right_after_reset_is_seen) {
  create_enabled(0);
  idle_for(20);
  run_in_timer(reset_and_block);
  CHECK(gyre_delay_max(delay) >= MS(200));
}

static void block_in_read(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  mark_read(stream, size, buffer);
  block_for(100);
  OK(uv_read_stop(stream));
}

TEST(a_block_in_an_io_callback_is_seen) {
  static socket_stream_t stream;
  int peer = open_stream_with_peer(&stream);
  create_enabled(0);
  OK(uv_read_start(STREAM(&stream), lend_buffer, block_in_read));
  idle_for(20);
  send_bytes(peer, "data");
  run_loop();
  CHECK(gyre_delay_max(delay) >= MS(90));
  OK(close_socket(peer));
}

static int is_near(double value, double expected, double tolerance) {
  return fabs(value - expected) <= tolerance * expected;
}

static void enable_around_block(uv_timer_t* timer) {
  OK(gyre_delay_enable(delay));
  block_in_timer(timer);
  OK(gyre_delay_disable(delay));
}

/* The samples are the stall's length, that less 10 ms, and so on down. */
TEST(a_stall_weighs_as_the_samples_it_displaced) {
  create(0);
  run_in_timer(enable_around_block);
  uint64_t count = gyre_delay_count(delay), min = gyre_delay_min(delay), max = gyre_delay_max(delay);
  CHECK(max >= MS(200));
  EQ(count, max / MS(10) + 1);
  EQ(min, max % MS(10));
  CHECK(is_near(gyre_delay_mean(delay), (min + max) / 2.0, 1e-6));
  CHECK(is_near(gyre_delay_stddev(delay), MS(10) * sqrt((count * count - 1) / 12.0), 1e-6));
  CHECK(is_near(percentile(delay, 50), min + (count - 1) / 2 * MS(10), 0.01));
  CHECK(is_near(percentile(delay, 0), min, 0.01));
  EQ(percentile(delay, 100), max);
}

static void block_while_disabled(void) {
  OK(gyre_delay_reset(delay));
  idle_for(10);
  OK(gyre_delay_disable(delay));
  uint64_t count = gyre_delay_count(delay);
  block_for(100);
  idle_for(10);
  EQ(gyre_delay_count(delay), count);
  OK(gyre_delay_enable(delay));
  idle_for(10);
}

TEST(time_spent_disabled_is_not_delay) {
  create_enabled(0);
  EVENTUALLY(block_while_disabled(), gyre_delay_max(delay) < MS(50));
}

static void spin(gyre_task_t* task) {
  if (gyre_delay_count(delay) < 50) OK(gyre_set_immediate(task, spin));
}

TEST(a_busy_loop_that_keeps_turning_is_not_late) {
  gyre_task_t* task = new_task(NULL);
  create_enabled(MS(1));
  EVENTUALLY((gyre_delay_reset(delay), spin(task), run_loop()), percentile(delay, 10) < MS(1));
}

TEST(histograms_of_one_loop_are_independent) {
  gyre_delay_t* fine;
  create_enabled(MS(50));
  OK(gyre_delay_create(test_loop(), MS(1), &fine));
  OK(gyre_delay_enable(fine));
  idle_for(100);
  CHECK(gyre_delay_count(fine) >= 100);
  gyre_delay_free(fine);
  idle_for(100);
  CHECK(gyre_delay_count(delay) >= 4);
}

TEST(a_histogram_outlives_its_loop) {
  uv_loop_t* loop = malloc(sizeof(*loop));
  OK(uv_loop_init(loop));
  OK(gyre_delay_create(loop, 0, &delay));
  OK(gyre_delay_enable(delay));
  block_for(20);
  OK(uv_loop_close(loop));
  EQ(gyre_delay_create(loop, 0, &delay), UV_EINVAL);
  free(loop);
  CHECK(gyre_delay_max(delay) >= MS(20));
  EQ(gyre_delay_enable(delay), UV_EINVAL);
  gyre_delay_free(delay);
}

TEST(bad_arguments_are_refused) {
  uint64_t value;
  const double percents[] = {-1, 100.1, NAN, INFINITY};
  EQ(gyre_delay_create(NULL, 0, &delay), UV_EINVAL);
  EQ(gyre_delay_create(test_loop(), 0, NULL), UV_EINVAL);
  EQ(gyre_delay_create(test_loop(), 999, &delay), UV_EINVAL);
  EQ(gyre_delay_create(test_loop(), MS(HOUR_MS) + 1, &delay), UV_EINVAL);
  EQ(gyre_delay_snapshot(NULL, &delay), UV_EINVAL);
  EQ(gyre_delay_enable(NULL), UV_EINVAL);
  EQ(gyre_delay_disable(NULL), UV_EINVAL);
  EQ(gyre_delay_reset(NULL), UV_EINVAL);
  EQ(gyre_delay_count(NULL), 0);
  gyre_delay_free(NULL);
  create(1000);
  EQ(gyre_delay_snapshot(delay, NULL), UV_EINVAL);
  EQ(gyre_delay_percentile(delay, 50, NULL), UV_EINVAL);
  for (size_t i = 0; i < COUNT(percents); i++)
    EQ(gyre_delay_percentile(delay, percents[i], &value), UV_EINVAL);
}

static _Atomic uint64_t worst_seen;
static atomic_int snapshots, stop_watching;

static void take_snapshot(void) {
  gyre_delay_t* snapshot;
  OK(gyre_delay_snapshot(delay, &snapshot));
  uint64_t median = percentile(snapshot, 50);
  CHECK(gyre_delay_min(snapshot) <= median && median <= gyre_delay_max(snapshot));
  worst_seen = gyre_delay_max(snapshot);
  gyre_delay_free(snapshot);
  snapshots++;
}

static void watch(void* unused) {
  (void) unused;
  while (!stop_watching) take_snapshot();
}

static void while_watched(void (*body)(void)) {
  uv_thread_t watcher;
  create_enabled(MS(1));
  OK(uv_thread_create(&watcher, watch, NULL));
  while (snapshots == 0) idle_for(1);
  body();
  stop_watching = 1;
  OK(uv_thread_join(&watcher));
}

static void block_until_seen(uv_timer_t* timer) {
  (void) timer;
  for (uint64_t target = worst_seen + MS(100); worst_seen < target;) uv_sleep(1);
}

static void stall_until_seen(void) {
  run_in_timer(block_until_seen);
}

TEST(another_thread_sees_a_stall_while_it_goes_on) {
  while_watched(stall_until_seen);
  CHECK(gyre_delay_max(delay) >= MS(100));
}

#ifndef _WIN32
static void use_inherited_histogram(void) {
  take_snapshot();
  uint64_t inherited = gyre_delay_count(delay);
  CHECK(inherited > 0);
  OK(uv_loop_fork(test_loop()));
  idle_for(2);
  CHECK(gyre_delay_count(delay) > inherited);
  /* A leak checker would blame the child for the snapshot that the other thread was holding. */
  _exit(0);
}

static void fork_repeatedly(void) {
  idle_for(2);
  for (int i = 0; i < 40; i++) run_forked(use_inherited_histogram);
}

TEST(a_fork_during_a_snapshot_leaves_the_child_a_whole_histogram) {
  while_watched(fork_repeatedly);
}
#endif

TEST(a_snapshot_is_frozen) {
  gyre_delay_t* snapshot;
  create_enabled(MS(1));
  idle_for(10);
  OK(gyre_delay_snapshot(delay, &snapshot));
  uint64_t count = gyre_delay_count(snapshot);
  CHECK(count >= 10);
  OK(gyre_delay_reset(delay));
  idle_for(10);
  EQ(gyre_delay_count(snapshot), count);
  EQ(gyre_delay_enable(snapshot), UV_EINVAL);
  gyre_delay_free(snapshot);
}
