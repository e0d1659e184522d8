/* Sharing SIGCHLD with a handler that the program had before it spawned. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

#include "child.h"

#define SILENCED "libuv replaces the handler"

static atomic_int heard;
static struct child children[40];

static void start_sleeper(struct child* child) {
  OK(start_child(child, OPTIONS(.args = ARGS("sleep", "60"))));
}

static void count_signal(int signum) {
  (void) signum;
  heard++;
}

static pid_t fork_and_exit(void) {
  pid_t pid = fork();
  CHECK(pid >= 0);
  if (pid == 0) _exit(0);
  return pid;
}

static void expect_to_hear_of_own_child(void) {
  heard = 0;
  OK(wait_status(fork_and_exit()));
  while (heard == 0) uv_sleep(1);
}

TEST_DIFFERS(the_handler_hears_of_its_own_children_during_and_after_a_spawn, SILENCED) {
  signal(SIGCHLD, count_signal);
  start_sleeper(&children[0]);
  expect_to_hear_of_own_child();
  OK(uv_process_kill(&children[0].process, SIGKILL));
  run_loop();
  EQ(children[0].signal, SIGKILL);
  expect_to_hear_of_own_child();
}

#ifdef __linux__
/* With kqueue, SIGCHLD is left to the program. */
static void reap_everything(int signum) {
  int saved = errno;
  while (waitpid(-1, NULL, WNOHANG) > 0) {}
  count_signal(signum);
  errno = saved;
}

TEST(a_handler_that_reaps_everything_takes_no_spawned_child) {
  signal(SIGCHLD, reap_everything);
  for (size_t i = 0; i < COUNT(children); i++) OK(start_child(&children[i], OPTIONS(.args = SHELL("exit 7"))));
  run_loop();
  for (size_t i = 0; i < COUNT(children); i++) EQ(children[i].status, 7);
}
#endif
