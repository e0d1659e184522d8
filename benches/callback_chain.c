/* Chains of callbacks, each of which schedules the next: plain C, for the bindings to be set beside. */
#include <gyre.h>

#include "harness/harness.h"

static uv_loop_t* loop;
static gyre_task_t task;
static uv_timer_t timer;
static uv_work_t job;
static uint64_t calls;

static int goes_on(void) {
  return !bench_expired_at(++calls);
}

static void on_tick(gyre_task_t* self) {
  if (goes_on()) OK(gyre_next_tick(self, on_tick));
}

static void on_immediate(gyre_task_t* self) {
  if (goes_on()) OK(gyre_set_immediate(self, on_immediate));
}

static void on_timer(uv_timer_t* self) {
  if (goes_on()) OK(gyre_timer_start_ns(self, on_timer, 0, 0));
}

static void work(uv_work_t* self) {
  (void) self;
}

static void after_work(uv_work_t* self, int status) {
  OK(status);
  if (goes_on()) OK(uv_queue_work(loop, self, work, after_work));
}

BENCH(tick) {
  on_tick(&task);
}

BENCH(immediate) {
  on_immediate(&task);
}

BENCH(timer) {
  on_timer(&timer);
}

BENCH(job) {
  after_work(&job, 0);
}

static void run_chain(void (*first_link)(void)) {
  loop = uv_default_loop();
  OK(gyre_task_init(loop, &task));
  OK(uv_timer_init(loop, &timer));
  bench_start();
  first_link();
  OK(uv_run(loop, UV_RUN_DEFAULT));
  bench_stop(calls);
  uv_close((uv_handle_t*) &timer, NULL);
  OK(uv_run(loop, UV_RUN_DEFAULT));
  OK(uv_loop_close(loop));
}

int main(int argc, char** argv) {
  return bench_main(argc, argv, run_chain);
}
