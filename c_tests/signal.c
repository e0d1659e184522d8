#include <errno.h>
#include <stdatomic.h>

#include "child.h"

static uv_signal_t first, second;
static atomic_int calls;

static void count(uv_signal_t* handle, int signum) {
  EQ(handle->signum, signum);
  calls++;
}

static void mark_name(uv_signal_t* handle, int signum) {
  EQ(handle->signum, signum);
  mark(handle->data);
}

static void count_and_close(uv_signal_t* handle, int signum) {
  count(handle, signum);
  uv_close(HANDLE(handle), NULL);
}

static void init(uv_signal_t* handle, char* name) {
  handle->data = name;
  OK(uv_signal_init(test_loop(), handle));
}

static void watch(uv_signal_t* handle, char* name, int signum) {
  init(handle, name);
  OK(uv_signal_start(handle, mark_name, signum));
}

static void deliver(void) {
  uv_run(test_loop(), UV_RUN_NOWAIT);
}

static struct sigaction disposition(int signum) {
  struct sigaction action;
  OK(sigaction(signum, NULL, &action));
  return action;
}

TEST(every_signal_is_delivered_in_arrival_order) {
  watch(&first, "one", SIGUSR1);
  watch(&second, "two", SIGUSR2);
  raise(SIGUSR2), raise(SIGUSR1), raise(SIGUSR1), raise(SIGUSR2);
  STREQ(trace(), "");
  deliver();
  STREQ(trace(), "two one one two");
}

#ifdef __linux__
TEST(a_backlog_is_delivered_in_one_iteration) {
  init(&first, NULL);
  OK(uv_signal_start(&first, count, SIGRTMAX));
  for (int i = 0; i < 1000; i++) raise(SIGRTMAX);
  deliver();
  EQ(calls, 1000);
}

TEST(signals_that_cannot_be_watched_are_refused) {
  int refused[] = {0, -1, SIGKILL, SIGSTOP, 32, SIGRTMAX + 1, 4096};
  init(&first, NULL);
  for (size_t i = 0; i < COUNT(refused); i++) {
    EQ(uv_signal_start(&first, count, refused[i]), UV_EINVAL);
    EQ(uv_signal_start_oneshot(&first, count, refused[i]), UV_EINVAL);
    EQ(uv_is_active(HANDLE(&first)), 0);
    EQ(first.signum, 0);
  }
  OK(uv_signal_stop(&first));
}
#endif

TEST_DIFFERS(a_null_callback_or_closing_handle_is_refused, "libuv crashes later") {
  init(&first, NULL);
  EQ(uv_signal_start(&first, NULL, SIGUSR1), UV_EINVAL);
  uv_close(HANDLE(&first), NULL);
  EQ(uv_signal_start(&first, count, SIGUSR1), UV_EINVAL);
}

TEST(starting_again_on_the_same_signal_replaces_only_the_callback) {
  watch(&first, "old", SIGUSR1);
  raise(SIGUSR1);
  OK(uv_signal_start_oneshot(&first, count, SIGUSR1));
  deliver();
  EQ(calls, 1);
  STREQ(trace(), "");
  EQ(uv_is_active(HANDLE(&first)), 1);
}

TEST(starting_on_another_signal_leaves_the_first) {
  watch(&first, "caught", SIGUSR1);
  raise(SIGUSR1);
  OK(uv_signal_start(&first, mark_name, SIGUSR2));
  CHECK(disposition(SIGUSR1).sa_handler == SIG_DFL);
  raise(SIGUSR2);
  deliver();
  STREQ(trace(), "caught");
}

TEST(a_handle_misses_signals_caught_before_it_started) {
  watch(&first, "early", SIGUSR1);
  raise(SIGUSR1);
  watch(&second, "late", SIGUSR1);
  deliver();
  STREQ(trace(), "early");
}

static void count_and_restart(uv_signal_t* handle, int signum) {
  count(handle, signum);
  OK(uv_signal_stop(handle));
  OK(uv_signal_start(handle, count_and_restart, signum));
}

TEST(restarting_keeps_what_was_caught_for_the_handle) {
  init(&first, NULL);
  OK(uv_signal_start(&first, count_and_restart, SIGUSR1));
  raise(SIGUSR1), raise(SIGUSR1), raise(SIGUSR1);
  deliver();
  EQ(calls, 3);
}

TEST(a_restarted_handle_misses_what_came_while_it_was_stopped) {
  watch(&first, "steady", SIGUSR1);
  watch(&second, "restarted", SIGUSR1);
  OK(uv_signal_stop(&second));
  raise(SIGUSR1);
  OK(uv_signal_start(&second, mark_name, SIGUSR1));
  deliver();
  STREQ(trace(), "steady");
}

TEST_DIFFERS(handles_fire_in_start_order, "libuv goes by their addresses") {
  static uv_signal_t handles[3];
  watch(&handles[1], "a", SIGUSR1);
  watch(&handles[2], "b", SIGUSR1);
  watch(&handles[0], "c", SIGUSR1);
  raise(SIGUSR1);
  deliver();
  STREQ(trace(), "a b c");
}

TEST_DIFFERS(each_start_installs_the_handler, "libuv does that only for a signal's first handle") {
  watch(&first, "first", SIGUSR1);
  signal(SIGUSR1, SIG_IGN);
  watch(&second, "second", SIGUSR1);
  raise(SIGUSR1);
  deliver();
  STREQ(trace(), "first second");
}

static void close_both(uv_signal_t* handle, int signum) {
  count(handle, signum);
  uv_close(HANDLE(&first), NULL);
  uv_close(HANDLE(&second), NULL);
}

TEST(closing_in_a_callback_drops_what_is_pending) {
  init(&first, NULL), init(&second, NULL);
  OK(uv_signal_start(&first, close_both, SIGUSR1));
  OK(uv_signal_start(&second, close_both, SIGUSR1));
  raise(SIGUSR1), raise(SIGUSR1);
  run_loop();
  EQ(calls, 1);
}

TEST(a_oneshot_handle_fires_once_beside_a_lasting_one) {
  watch(&first, "lasting", SIGUSR1);
  init(&second, NULL);
  OK(uv_signal_start_oneshot(&second, count, SIGUSR1));
  raise(SIGUSR1), raise(SIGUSR1);
  deliver();
  EQ(calls, 1);
  STREQ(trace(), "lasting lasting");
  EQ(uv_is_active(HANDLE(&second)), 0);
  EQ(second.signum, 0);
}

static void watch_another(uv_signal_t* handle, int signum) {
  EQ(signum, SIGUSR1);
  OK(uv_signal_start(handle, count_and_close, SIGUSR2));
  OK(raise(SIGUSR2));
}

TEST_DIFFERS(a_oneshot_callback_can_watch_another_signal, "libuv stops the handle afterwards") {
  init(&first, NULL);
  OK(uv_signal_start_oneshot(&first, watch_another, SIGUSR1));
  OK(raise(SIGUSR1));
  run_loop();
  EQ(calls, 1);
}

TEST(a_oneshot_handle_resets_the_disposition_on_arrival) {
  watch(&first, "lasting", SIGUSR1);
  init(&second, NULL);
  OK(uv_signal_start_oneshot(&second, count, SIGUSR1));
  OK(uv_signal_stop(&first));
  raise(SIGUSR1);
  CHECK(disposition(SIGUSR1).sa_handler == SIG_DFL);
  run_loop();
  EQ(calls, 1);
}

TEST_DIFFERS(stopping_restores_an_ignored_signal, "libuv leaves it fatal") {
  signal(SIGPIPE, SIG_IGN);
  watch(&first, "one", SIGPIPE);
  watch(&second, "two", SIGPIPE);
  OK(uv_signal_stop(&first));
  CHECK(disposition(SIGPIPE).sa_handler != SIG_IGN);
  OK(uv_signal_stop(&second));
  CHECK(disposition(SIGPIPE).sa_handler == SIG_IGN);

  OK(uv_signal_start_oneshot(&first, count, SIGPIPE));
  raise(SIGPIPE), raise(SIGPIPE);
  run_loop();
  EQ(calls, 1);
  CHECK(disposition(SIGPIPE).sa_handler == SIG_IGN);
}

static void own_handler(int signum, siginfo_t* info, void* context) {
  (void) context;
  EQ(info->si_signo, signum);
  calls++;
}

TEST_DIFFERS(stopping_keeps_the_programs_own_handlers, "libuv resets them to the default") {
  struct sigaction own = {.sa_sigaction = own_handler, .sa_flags = SA_SIGINFO};
  OK(sigaction(SIGUSR1, &own, NULL));
  watch(&first, "installed before", SIGUSR1);
  watch(&second, "installed after", SIGUSR2);
  OK(sigaction(SIGUSR2, &own, NULL));
  OK(uv_signal_stop(&first));
  OK(uv_signal_stop(&second));
  raise(SIGUSR1), raise(SIGUSR2);
  EQ(calls, 2);
}

TEST_DIFFERS(the_handler_runs_on_the_alternate_stack, "libuv omits SA_ONSTACK") {
  watch(&first, "one", SIGUSR1);
  EQ(disposition(SIGUSR1).sa_flags & (SA_ONSTACK | SA_RESTART), SA_ONSTACK | SA_RESTART);
}

static void storm(void) {
  init(&first, NULL);
  OK(uv_signal_start(&first, count, SIGUSR1));
  errno = EDOM;
  for (int i = 0; i < 20000; i++) raise(SIGUSR1);
  EQ(errno, EDOM);
}

TEST(a_storm_leaves_errno_and_the_handle_intact) {
  storm();
  deliver();
  CHECK(calls > 0);
  deliver();
  calls = 0;
  raise(SIGUSR1);
  deliver();
  EQ(calls, 1);
}

TEST_DIFFERS(a_storm_does_not_drown_another_signal, "libuv drops it") {
  watch(&second, "heard", SIGTERM);
  storm();
  raise(SIGTERM);
  deliver();
  STREQ(trace(), "heard");
}

static void mark_readable(uv_poll_t* poll, int status, int events) {
  (void) status, (void) events;
  mark("io");
  uv_close(HANDLE(poll), NULL);
}

TEST(signals_come_after_the_other_events_of_their_batch) {
  static uv_poll_t poll;
  int ends[2];
  OK(pipe(ends));
  watch(&first, "signal", SIGUSR1);
  OK(uv_poll_init(test_loop(), &poll, ends[0]));
  OK(uv_poll_start(&poll, UV_READABLE, mark_readable));
  deliver();
  raise(SIGUSR1);
  EQ(write(ends[1], "x", 1), 1);
  deliver();
  STREQ(trace(), "io signal");
  close(ends[0]), close(ends[1]);
}

static void await_signal_on_new_loop(void* watching) {
  uv_loop_t loop;
  uv_signal_t handle;
  OK(uv_loop_init(&loop));
  OK(uv_signal_init(&loop, &handle));
  OK(uv_signal_start(&handle, count_and_close, SIGUSR1));
  if (watching != NULL) uv_sem_post(watching);
  else raise(SIGUSR1);
  OK(uv_run(&loop, UV_RUN_DEFAULT));
  OK(uv_loop_close(&loop));
}

TEST(one_signal_reaches_the_loops_of_all_threads) {
  uv_thread_t threads[20];
  uv_sem_t watching;
  OK(uv_sem_init(&watching, 0));
  for (size_t i = 0; i < COUNT(threads); i++) {
    OK(uv_thread_create(&threads[i], await_signal_on_new_loop, &watching));
    uv_sem_wait(&watching);
  }
  OK(uv_kill(getpid(), SIGUSR1));
  for (size_t i = 0; i < COUNT(threads); i++) OK(uv_thread_join(&threads[i]));
  EQ(calls, COUNT(threads));
  uv_sem_destroy(&watching);
}

TEST(after_a_fork_each_process_hears_only_its_own_signals) {
  watch(&first, "parent", SIGUSR1);
  watch(&second, "child", SIGUSR2);
  raise(SIGUSR1);
  pid_t pid = fork();
  if (pid == 0) {
    OK(uv_loop_fork(test_loop()));
    raise(SIGUSR2);
    deliver();
    STREQ(trace(), "child");
    _exit(0);
  }
  OK(wait_status(pid));
  deliver();
  STREQ(trace(), "parent");
}

static atomic_int finished;

static void churn(void* unused) {
  (void) unused;
  while (!finished) await_signal_on_new_loop(NULL);
}

TEST(children_of_a_busy_parent_can_watch_signals) {
  uv_thread_t thread;
  OK(uv_thread_create(&thread, churn, NULL));
  while (calls == 0) uv_sleep(1);
  for (int i = 0; i < 300; i++) {
    pid_t pid = fork();
    if (pid == 0) {
      alarm(30);
      init(&first, NULL);
      OK(uv_signal_start(&first, count_and_close, SIGUSR2));
      raise(SIGUSR2);
      run_loop();
      _exit(uv_loop_close(test_loop()));
    }
    OK(wait_status(pid));
  }
  finished = 1;
  OK(uv_thread_join(&thread));
}
