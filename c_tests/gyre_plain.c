/* GYRE_PLAIN=1 turns each shortcut off. Each is also shown to be on without it. */
#include <pthread.h>

#include "child.h"
#include "fake_clock.h"
#include "files.h"
#include "inline_read.h"
#include "named.h"
#include "observe.h"
#include "spinning.h"

#define NO_SETTING "libuv has no such setting"

#define SHORTCUT(is_taken)                                   \
  static int is_taken(void);                                 \
  TEST_DIFFERS(by_default_##is_taken, NO_SETTING) {          \
    OK(unsetenv("GYRE_PLAIN"));                              \
    CHECK(is_taken());                                       \
  }                                                          \
  TEST_DIFFERS(it_ends_that_##is_taken, NO_SETTING) {        \
    OK(setenv("GYRE_PLAIN", " On\r", 1));                    \
    CHECK(!is_taken());                                      \
  }                                                          \
  static int is_taken(void)

SHORTCUT(a_cached_read_skips_the_pool) {
  char text[5] = "";
  uv_buf_t buffer = {text, 4};
  uv_fs_t req;
  write_file("file", "text");
  int fd = open_file("file", O_RDONLY), threads = thread_count();
  if (!can_read_without_waiting(fd)) skip("a file system with RWF_NOWAIT, outside a sandbox");
  OK(uv_fs_read(test_loop(), &req, fd, &buffer, 1, 0, uv_fs_req_cleanup));
  run_loop();
  STREQ(text, "text");
  OK(close(fd));
  return thread_count() == threads;
}

SHORTCUT(a_loop_spins) {
  if (uv_available_parallelism() < 2) skip("two cores");
  return spins_for_a_job();
}

static int forks;

static void count_fork(void) {
  forks++;
}

SHORTCUT(a_spawn_does_not_fork) {
  OK(pthread_atfork(count_fork, NULL, NULL));
  EQ(status_of(OPTIONS(.args = ARGS("true"))), 0);
  return forks == 0;
}

SHORTCUT(a_timer_waits_out_its_fraction) {
  static uv_timer_t timer;
  set_clock(5000, 900);
  start_timer(&timer, "due", mark_timer, 1);
  set_clock(5001, 100);
  int is_waiting = step();
  set_clock(5001, 900);
  step();
  STREQ(trace(), "due");
  return is_waiting;
}
