/* Timers and bare loop iterations. */
#include "bench.h"

#include <unistd.h>

struct timer {
  uv_timer_t handle;
  uint64_t due, serial; /* Timers must fire in (due, serial) order. */
};

static struct timer* timers;
static uint32_t timer_count;
static uint64_t starts, fired;
static uv_idle_t idle;

static void arm(struct timer* t, uv_timer_cb cb, uint64_t timeout) {
  t->due = uv_now(loop) + timeout;
  t->serial = ++starts;
  OK(uv_timer_start(&t->handle, cb, timeout, 0));
}

static void verify_firing(uv_timer_t* handle) {
  static uint64_t due, serial;
  struct timer* t = (struct timer*) handle;

  CHECK(uv_now(loop) >= t->due);
  CHECK(t->due > due || (t->due == due && t->serial > serial));
  due = t->due;
  serial = t->serial;
  fired++;
}

static void create_timers(uint32_t count) {
  timer_count = count;
  timers = bench_alloc(count, sizeof(*timers));
  for (uint32_t i = 0; i < count; i++)
    OK(uv_timer_init(loop, &timers[i].handle));
}

static void destroy_timers(void) {
  for (uint32_t i = 0; i < timer_count; i++) bench_close(&timers[i].handle);
  bench_run();
  free(timers);
}

/* timer_churn, timer_few: one op restarts a random live timer with a timeout
 * of 2 to 4 minutes. A 1 ms heartbeat keeps the loop looking for due timers. */

enum { RESTARTS_PER_ITERATION = 1024, FAR_MS = 120000 };

static uv_timer_t heartbeat;
static uint64_t beats;

static void on_heartbeat(uv_timer_t* handle) {
  (void) handle;
  beats++;
}

static void arm_far(struct timer* t) {
  arm(t, verify_firing, FAR_MS + random_below(FAR_MS));
}

static void restart_batch(uv_idle_t* handle) {
  for (int i = 0; i < RESTARTS_PER_ITERATION; i++)
    arm_far(&timers[random_below(timer_count)]);
  if (!bench_expired()) return;
  bench_close(handle);
  bench_close(&heartbeat);
  uv_stop(loop);
}

static void restart_among(uint32_t count) {
  create_timers(count);
  for (uint32_t i = 0; i < count; i++) arm_far(&timers[i]);
  OK(uv_timer_init(loop, &heartbeat));
  OK(uv_timer_start(&heartbeat, on_heartbeat, 1, 1));
  OK(uv_idle_init(loop, &idle));
  OK(uv_idle_start(&idle, restart_batch));

  bench_start();
  CHECK(uv_run(loop, UV_RUN_DEFAULT) != 0);
  bench_stop(starts - count);

  CHECK(fired == 0 && beats > 0);
  for (uint32_t i = 0; i < count; i++)
    CHECK(uv_timer_get_due_in(&timers[i].handle) == timers[i].due - uv_now(loop));

  /* Pull a sample forward: exactly those must fire, in order. */
  uint32_t sample = count < 1000 ? count : 1000;
  for (uint32_t i = 0; i < sample; i++)
    arm(&timers[i], verify_firing, random_below(5));
  while (fired < sample) uv_run(loop, UV_RUN_ONCE);
  CHECK(fired == sample);
  destroy_timers();
}

BENCH(timer_churn) {
  restart_among(bench_scaled(1000000));
}

BENCH(timer_few) {
  restart_among(16);
}

/* timer_fire: one op starts a 0-3 ms timer and fires it. There are enough
 * timers that some are always due. */

static void fire_and_rearm(uv_timer_t* handle) {
  verify_firing(handle);
  if (!bench_expired_at(fired))
    arm((struct timer*) handle, fire_and_rearm, random_below(4));
}

BENCH(timer_fire) {
  create_timers(100000);
  bench_start();
  for (uint32_t i = 0; i < timer_count; i++)
    arm(&timers[i], fire_and_rearm, random_below(4));
  bench_run();
  bench_stop(fired);
  CHECK(fired == starts);
  destroy_timers();
}

#ifndef _WIN32
/* loop_idle: one op is a loop iteration. Now and then the idle callback makes
 * a pipe readable, which the same iteration must notice. */

static uv_check_t check;
static uv_poll_t pipe_watcher;
static int pipe_fds[2], pipe_unread;
static uint64_t idles, checks;

static void on_idle(uv_idle_t* handle) {
  (void) handle;
  CHECK(idles++ == checks);
  if (random_below(4096) != 0) return;
  CHECK(write(pipe_fds[1], "x", 1) == 1);
  pipe_unread = 1;
}

static void on_pipe(uv_poll_t* handle, int status, int events) {
  char c;
  (void) handle;
  CHECK(status == 0 && events == UV_READABLE && pipe_unread);
  CHECK(read(pipe_fds[0], &c, 1) == 1);
  pipe_unread = 0;
}

static void on_check(uv_check_t* handle) {
  CHECK(++checks == idles && !pipe_unread);
  if (!bench_expired_at(checks)) return;
  bench_close(handle);
  bench_close(&idle);
  bench_close(&pipe_watcher);
}

BENCH(loop_idle) {
  OK(uv_pipe(pipe_fds, 0, 0));
  OK(uv_poll_init(loop, &pipe_watcher, pipe_fds[0]));
  OK(uv_poll_start(&pipe_watcher, UV_READABLE, on_pipe));
  OK(uv_idle_init(loop, &idle));
  OK(uv_idle_start(&idle, on_idle));
  OK(uv_check_init(loop, &check));
  OK(uv_check_start(&check, on_check));

  bench_start();
  bench_run();
  bench_stop(checks);
  OK(close(pipe_fds[0]));
  OK(close(pipe_fds[1]));
}
#endif
