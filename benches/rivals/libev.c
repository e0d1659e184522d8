#include <ev.h>

#include "churn.h"
#include "echo.h"

static struct ev_loop* loop;
static ev_timer* timers;

static void create_loop(void) {
  loop = ev_loop_new(EVBACKEND_EPOLL);
  CHECK(loop != NULL);
}

static void on_readable(struct ev_loop* owner, ev_io* watcher, int events) {
  CHECK(events == EV_READ);
  if (!echo_on_readable(watcher->data)) ev_break(owner, EVBREAK_ALL);
}

void rival_echo(struct end* ends, int count) {
  ev_io* watchers = bench_alloc(count, sizeof(*watchers));

  create_loop();
  for (int i = 0; i < count; i++) {
    ev_io_init(&watchers[i], on_readable, ends[i].fd, EV_READ);
    watchers[i].data = &ends[i];
    ev_io_start(loop, &watchers[i]);
  }
  ev_run(loop, 0);
  ev_loop_destroy(loop);
  free(watchers);
}

static void on_timer(struct ev_loop* owner, ev_timer* timer, int events) {
  CHECK(events == EV_TIMER);
  ev_timer_stop(owner, timer);
  churn_on_timer(timer - timers);
}

void rival_create_timers(uint32_t count) {
  create_loop();
  timers = bench_alloc(count, sizeof(*timers));
  for (uint32_t i = 0; i < count; i++) ev_init(&timers[i], on_timer);
}

/* ev_timer_again() moves the timer within the heap, which beats a stop and a start. */
void rival_restart_timer(uint32_t index, uint32_t timeout_ms) {
  timers[index].repeat = timeout_ms * 1e-3;
  ev_timer_again(loop, &timers[index]);
}

void rival_iterate_without_waiting(void) {
  ev_run(loop, EVRUN_NOWAIT);
}
