/* The extensions in a sandbox. */
#include <gyre.h>

#include "seccomp.h"

static void mark_precise(uv_timer_t* handle) {
  CHECK(uv_hrtime() >= *(uint64_t*) handle->data);
  mark("due");
}

TEST_DIFFERS(a_precise_timer_fires_where_sleeping_is_refused, "libuv has no precise timers") {
  static uv_timer_t precise;
  refuse_call(SYS_nanosleep, SECCOMP_RET_ERRNO | EPERM);
  refuse_call(SYS_clock_nanosleep, SECCOMP_RET_ERRNO | EPERM);
  OK(uv_timer_init(test_loop(), &precise));
  uint64_t due = uv_hrtime() + 1700000;
  precise.data = &due;
  OK(gyre_timer_start_ns(&precise, mark_precise, 1700000, 0));
  run_loop();
  STREQ(trace(), "due");
}
