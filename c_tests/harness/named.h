/* Handles and requests that carry a name in `data`, with callbacks that mark it in the trace. */
#ifndef NAMED_H
#define NAMED_H

#include "test.h"

enum { MILLISECOND = 1000000, HOUR_MS = 3600000 };

/* Marks "NAME" for a status of zero and "NAME:ERROR" for any other. */
static inline void mark_status(const void* name, int status) {
  char word[128];
  snprintf(word, sizeof(word), "%s%s%s", (const char*) name, status ? ":" : "",
           status ? uv_err_name(status) : "");
  mark(word);
}

static inline void mark_closed(uv_handle_t* handle) {
  char word[128];
  snprintf(word, sizeof(word), "%s:closed", (const char*) handle->data);
  mark(word);
}

static inline void mark_timer(uv_timer_t* timer) {
  mark(timer->data);
}

static inline void mark_idle(uv_idle_t* idle) {
  mark(idle->data);
}

static inline void mark_prepare(uv_prepare_t* prepare) {
  mark(prepare->data);
}

static inline void mark_check(uv_check_t* check) {
  mark(check->data);
}

static inline void mark_async(uv_async_t* async) {
  mark(async->data);
}

static inline void mark_work(uv_work_t* work, int status) {
  mark_status(work->data, status);
}

static inline void do_no_work(uv_work_t* work) {
  (void) work;
}

static inline void free_handle(uv_handle_t* handle) {
  free(handle);
}

static inline void start_timer(uv_timer_t* timer, char* name, uv_timer_cb on_due, uint64_t timeout) {
  timer->data = name;
  OK(uv_timer_init(test_loop(), timer));
  OK(uv_timer_start(timer, on_due, timeout, 0));
}

static inline void start_idle(uv_idle_t* idle, char* name, uv_idle_cb on_idle) {
  idle->data = name;
  OK(uv_idle_init(test_loop(), idle));
  OK(uv_idle_start(idle, on_idle));
}

static inline void start_prepare(uv_prepare_t* prepare, char* name, uv_prepare_cb on_prepare) {
  prepare->data = name;
  OK(uv_prepare_init(test_loop(), prepare));
  OK(uv_prepare_start(prepare, on_prepare));
}

static inline void start_check(uv_check_t* check, char* name, uv_check_cb on_check) {
  check->data = name;
  OK(uv_check_init(test_loop(), check));
  OK(uv_check_start(check, on_check));
}

static inline void start_async(uv_async_t* async, char* name, uv_async_cb on_wake) {
  async->data = name;
  OK(uv_async_init(test_loop(), async, on_wake));
}

/* Runs one iteration of test_loop() without blocking. */
static inline int step(void) {
  return uv_run(test_loop(), UV_RUN_NOWAIT);
}

#define RUN_UNTIL(condition) \
  while (!(condition)) CHECK(uv_run(test_loop(), UV_RUN_ONCE) != 0 || (condition))

#endif
