/* Idle, prepare and check handles, which differ only in their phase. */
#include "named.h"

#define WATCHER_TESTS(kind)                                                   \
  static uv_##kind##_t kind##s[3];                                            \
                                                                              \
  TEST(kind##_runs_newest_first_every_iteration) {                            \
    start_##kind(&kind##s[0], "a", mark_##kind);                              \
    start_##kind(&kind##s[1], "b", mark_##kind);                              \
    step();                                                                   \
    step();                                                                   \
    OK(uv_##kind##_stop(&kind##s[0]));                                        \
    OK(uv_##kind##_start(&kind##s[0], mark_##kind));                          \
    step();                                                                   \
    STREQ(trace(), "b a b a a b");                                            \
  }                                                                           \
                                                                              \
  static void swap_##kind##s(uv_##kind##_t* handle) {                         \
    mark_##kind(handle);                                                      \
    OK(uv_##kind##_stop(&kind##s[0]));                                        \
    uv_close(HANDLE(handle), NULL);                                           \
    start_##kind(&kind##s[2], "new", mark_##kind);                            \
  }                                                                           \
                                                                              \
  TEST(kind##_stops_at_once_and_starts_next_iteration) {                      \
    start_##kind(&kind##s[0], "stopped", mark_##kind);                        \
    start_##kind(&kind##s[1], "swap", swap_##kind##s);                        \
    step();                                                                   \
    STREQ(trace(), "swap");                                                   \
    step();                                                                   \
    STREQ(trace(), "swap new");                                               \
  }                                                                           \
                                                                              \
  TEST(kind##_keeps_its_first_callback_while_active) {                        \
    start_##kind(&kind##s[0], "a", mark_##kind);                              \
    OK(uv_##kind##_start(&kind##s[0], swap_##kind##s));                       \
    OK(uv_##kind##_start(&kind##s[0], NULL));                                 \
    step();                                                                   \
    step();                                                                   \
    STREQ(trace(), "a a");                                                    \
  }                                                                           \
                                                                              \
  TEST(kind##_refuses_a_null_callback) {                                      \
    OK(uv_##kind##_init(test_loop(), &kind##s[0]));                           \
    EQ(uv_##kind##_start(&kind##s[0], NULL), UV_EINVAL);                      \
    OK(uv_is_active(HANDLE(&kind##s[0])));                                    \
    OK(uv_##kind##_stop(&kind##s[0]));                                        \
  }

WATCHER_TESTS(idle)
WATCHER_TESTS(prepare)
WATCHER_TESTS(check)

static void count_to_a_thousand(uv_idle_t* idle) {
  static int count;
  if (++count == 1000) uv_stop(idle->loop);
}

TEST(an_idle_handle_keeps_the_loop_from_blocking) {
  static uv_timer_t timer;
  start_timer(&timer, "timer", mark_timer, HOUR_MS);
  start_idle(&idles[0], "idle", count_to_a_thousand);
  uv_unref(HANDLE(&idles[0]));
  CHECK(uv_run(test_loop(), UV_RUN_DEFAULT));
}

TEST(prepare_and_check_surround_a_blocking_poll) {
  static uv_timer_t timer;
  start_prepare(&prepares[0], "prepare", mark_prepare);
  start_check(&checks[0], "check", mark_check);
  start_timer(&timer, "timer", mark_timer, 10);
  CHECK(uv_run(test_loop(), UV_RUN_ONCE));
  STREQ(trace(), "prepare check timer");
}
