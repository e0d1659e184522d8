#include <event2/event.h>
#include <event2/event_struct.h>

#include "churn.h"
#include "echo.h"

static struct event_base* base;
static struct event* timers;

static void create_base(void) {
  base = event_base_new();
  CHECK(base != NULL);
}

static void on_readable(evutil_socket_t fd, short events, void* end) {
  (void) fd;
  CHECK(events == EV_READ);
  if (!echo_on_readable(end)) OK(event_base_loopbreak(base));
}

void rival_echo(struct end* ends, int count) {
  struct event* watchers = bench_alloc(count, sizeof(*watchers));

  create_base();
  for (int i = 0; i < count; i++) {
    OK(event_assign(&watchers[i], base, ends[i].fd, EV_READ | EV_PERSIST, on_readable, &ends[i]));
    OK(event_add(&watchers[i], NULL));
  }
  OK(event_base_dispatch(base));
  event_base_free(base);
  free(watchers);
}

static void on_timer(evutil_socket_t fd, short events, void* timer) {
  (void) fd;
  CHECK(events == EV_TIMEOUT);
  churn_on_timer((struct event*) timer - timers);
}

void rival_create_timers(uint32_t count) {
  create_base();
  timers = bench_alloc(count, sizeof(*timers));
  for (uint32_t i = 0; i < count; i++) OK(evtimer_assign(&timers[i], base, on_timer, &timers[i]));
}

void rival_restart_timer(uint32_t index, uint32_t timeout_ms) {
  struct timeval timeout = {.tv_sec = timeout_ms / 1000, .tv_usec = timeout_ms % 1000 * 1000};
  OK(evtimer_add(&timers[index], &timeout));
}

void rival_iterate_without_waiting(void) {
  OK(event_base_loop(base, EVLOOP_ONCE | EVLOOP_NONBLOCK));
}
