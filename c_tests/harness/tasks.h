/* Tasks of gyre.h that carry a name in `data`, and ways to take time. */
#ifndef TASKS_H
#define TASKS_H

#include <gyre.h>

#include "named.h"

#define SECOND (UINT64_C(1000) * MILLISECOND)
#define MS(count) ((uint64_t) (count) * MILLISECOND)

/* A task of test_loop() that lasts as long as the test. */
static inline gyre_task_t* new_task(char* name) {
  static gyre_task_t tasks[64];
  static size_t used;
  CHECK(used < COUNT(tasks));
  tasks[used].data = name;
  OK(gyre_task_init(test_loop(), &tasks[used]));
  return &tasks[used++];
}

static inline void mark_task(gyre_task_t* task) {
  mark(task->data);
}

static inline void tick(char* name) {
  OK(gyre_next_tick(new_task(name), mark_task));
}

static inline void microtask(char* name) {
  OK(gyre_queue_microtask(new_task(name), mark_task));
}

static inline void immediate(char* name) {
  OK(gyre_set_immediate(new_task(name), mark_task));
}

static inline void block_for(unsigned milliseconds) {
  uint64_t until = uv_hrtime() + MS(milliseconds);
  while (uv_hrtime() < until) uv_sleep(1);
}

static inline void ignore_timer(uv_timer_t* timer) {
  (void) timer;
}

/* Runs test_loop() for at least that long, mostly asleep. */
static inline void idle_for(unsigned milliseconds) {
  uv_timer_t* timer = malloc(sizeof(*timer));
  OK(uv_timer_init(test_loop(), timer));
  OK(gyre_timer_start_ns(timer, ignore_timer, MS(milliseconds), 0));
  RUN_UNTIL(!uv_is_active(HANDLE(timer)));
  uv_close(HANDLE(timer), free_handle);
  step();
}

#endif
