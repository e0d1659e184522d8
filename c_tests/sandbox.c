/* Old kernels, and sandboxes that do not know a call. c_tests/syscalls tries every call in turn. */
#include "named.h"
#include "observe.h"
#include "seccomp.h"

enum { EPOLL_PWAIT2 = 441 };
static unsigned verdict;

static void wait_for_a_timer(void) {
  static uv_timer_t timer;
  refuse_call(EPOLL_PWAIT2, verdict);
  start_timer(&timer, "due", mark_timer, 3);
  run_loop();
  STREQ(trace(), "due");
}

TEST(a_timer_survives_any_refusal_of_epoll_pwait2) {
  static const unsigned verdicts[] = {SECCOMP_RET_ERRNO | ENOSYS, SECCOMP_RET_ERRNO | EPERM,
                                      SECCOMP_RET_ERRNO | EACCES, SECCOMP_RET_TRAP, SECCOMP_RET_KILL};
  refuse_call(EPOLL_PWAIT2, SECCOMP_RET_ALLOW); /* Skips the test where there is no seccomp. */
  for (size_t i = 0; i < COUNT(verdicts); i++) {
    verdict = verdicts[i];
    run_forked(wait_for_a_timer);
  }
}

TEST(random_bytes_come_from_the_device_without_getrandom) {
  char first[32] = "", second[32] = "";
  refuse_call(SYS_getrandom, SECCOMP_RET_ERRNO | ENOSYS);
  OK(uv_random(NULL, NULL, first, sizeof(first), 0, NULL));
  OK(uv_random(NULL, NULL, second, sizeof(second), 0, NULL));
  CHECK(memcmp(first, second, sizeof(first)) != 0);
}

TEST(the_change_time_stands_in_for_the_birth_time_without_statx) {
  uv_fs_t req;
  refuse_call(SYS_statx, SECCOMP_RET_ERRNO | ENOSYS);
  OK(uv_fs_stat(NULL, &req, "/tmp", NULL));
  EQ(req.statbuf.st_birthtim.tv_sec, req.statbuf.st_ctim.tv_sec);
  EQ(req.statbuf.st_birthtim.tv_nsec, req.statbuf.st_ctim.tv_nsec);
}
