/* How long timer bookkeeping holds up a loop that has a million timers, none of them due.
 *
 *   timer_pause SPREAD_MS   prints {"pause_ms": ..., "gap_ms": ...}
 *
 * The timers are due from 5 s ahead to SPREAD_MS later, and the run lasts until just before the
 * first, so it includes every step by which a far timer becomes a near one. The pause is the most
 * CPU time that the loop thread spent in one iteration, or in starting STARTS_PER_LAP timers. The
 * gap is the longest wait between two beats of a 1 ms timer, and includes the scheduler's delays.
 */
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

#include "harness/harness.h"

enum { TIMERS = 1000000, FIRST_DUE_MS = 5000, STARTS_PER_LAP = 64, MIN_FIRED = 1000, WATCHDOG_S = 60 };

struct stopwatch {
  clockid_t clock;
  uint64_t previous, longest_lap;
};

struct timer {
  uv_timer_t handle;
  uint64_t due;
};

static struct stopwatch pauses = {.clock = CLOCK_THREAD_CPUTIME_ID}, gaps = {.clock = CLOCK_MONOTONIC};
static uv_timer_t heartbeat;
static uv_check_t iteration_end;
static uint64_t first_due, fired;

static void lap(struct stopwatch* watch) {
  uint64_t now = bench_clock_ns(watch->clock);
  if (watch->previous != 0 && now - watch->previous > watch->longest_lap)
    watch->longest_lap = now - watch->previous;
  watch->previous = now;
}

static void on_iteration_end(uv_check_t* handle) {
  (void) handle;
  lap(&pauses);
}

static void on_heartbeat(uv_timer_t* handle) {
  lap(&gaps);
  if (uv_now(handle->loop) + 1 < first_due) return;
  lap(&pauses);
  OK(uv_timer_stop(handle));
  OK(uv_check_stop(&iteration_end));
}

/* The timers were started in the order of their addresses. */
static void verify_firing(uv_timer_t* handle) {
  static const struct timer* previous;
  const struct timer* t = (struct timer*) handle;

  CHECK(!uv_is_active((uv_handle_t*) &heartbeat) && uv_now(handle->loop) >= t->due);
  CHECK(previous == NULL || t->due > previous->due || (t->due == previous->due && t > previous));
  previous = t;
  if (++fired == MIN_FIRED) uv_stop(handle->loop);
}

int main(int argc, char** argv) {
  unsigned spread_ms;
  if (argc != 2 || sscanf(argv[1], "%5u", &spread_ms) != 1) {
    fputs("usage: timer_pause SPREAD_MS\n", stderr);
    return 2;
  }
  alarm(WATCHDOG_S);
  uv_loop_t* loop = uv_default_loop();
  struct timer* timers = bench_alloc(TIMERS, sizeof(*timers));
  for (int i = 0; i < TIMERS; i++) {
    OK(uv_timer_init(loop, &timers[i].handle));
    timers[i].due = FIRST_DUE_MS + random_below(spread_ms + 1);
  }
  OK(uv_timer_init(loop, &heartbeat));
  OK(uv_check_init(loop, &iteration_end));
  OK(uv_check_start(&iteration_end, on_iteration_end));

  uv_update_time(loop);
  first_due = uv_now(loop) + FIRST_DUE_MS;
  OK(uv_timer_start(&heartbeat, on_heartbeat, 1, 1));
  for (int i = 0; i < TIMERS; i++) {
    if (i % STARTS_PER_LAP == 0) lap(&pauses);
    OK(uv_timer_start(&timers[i].handle, verify_firing, timers[i].due, 0));
    timers[i].due += uv_now(loop);
  }
  uv_run(loop, UV_RUN_DEFAULT);

  CHECK(fired >= MIN_FIRED && gaps.longest_lap > 0);
  printf("{\"pause_ms\": %.3f, \"gap_ms\": %.3f}\n", pauses.longest_lap / 1e6, gaps.longest_lap / 1e6);
  return 0;
}
