/* One short use of each family of the API. They make no system call of their own. */
#ifndef EXERCISE_H
#define EXERCISE_H

#include <stdlib.h>
#include <string.h>
#include <uv.h>

enum { GAVE_AN_ERROR = 1, WRONG_RESULT = 2, NO_SANDBOX = 3 };

#define HANDLE(handle) ((uv_handle_t*) (handle))
#define STREAM(handle) ((uv_stream_t*) (handle))

extern uv_loop_t* loop;

/* An error code is a fair answer to a refused call, and ends the run. */
static inline ssize_t must(ssize_t result) {
  if (result < 0) exit(GAVE_AN_ERROR);
  return result;
}

static inline void expect(int holds) {
  if (!holds) exit(WRONG_RESULT);
}

static inline void run(void) {
  uv_run(loop, UV_RUN_DEFAULT);
}

void use_timers(void), use_pool(void), use_threads(void), use_signals(void), use_processes(void);
void use_random(void), use_lookups(void), use_host(void);
void use_files(void), use_directories(void), use_copies(void), use_watchers(void);
void use_tcp(void), use_pipes(void), use_udp(void), use_terminal(void), use_poll(void);

/* Opened before the sandbox closes. */
extern int terminal;

#endif
