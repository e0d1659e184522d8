#include <signal.h>
#include <stdatomic.h>

#include "console.h"

static uv_signal_t first, second;
static atomic_int calls, unclaimed;

static void count(uv_signal_t* handle, int signum) {
  EQ(handle->signum, signum);
  calls++;
}

static void count_and_close(uv_signal_t* handle, int signum) {
  count(handle, signum);
  uv_close(HANDLE(handle), NULL);
}

static void watch(uv_signal_t* handle, uv_signal_cb callback, int signum) {
  OK(uv_signal_init(test_loop(), handle));
  OK(uv_signal_start(handle, callback, signum));
}

static void run_until_calls(int wanted) {
  while (calls < wanted) uv_run(test_loop(), UV_RUN_ONCE);
  run_briefly();
  EQ(calls, wanted);
}

/* Runs this process's control handlers on a new thread, just as the console does. */
static HANDLE start_event(uintptr_t event) {
  void* routine = GetProcAddress(GetModuleHandleA("kernel32"), "CtrlRoutine");
  CHECK(routine != NULL);
  return CreateThread(NULL, 0, routine, (void*) event, 0, NULL);
}

static void send_event(DWORD event) {
  HANDLE thread = start_event(event);
  EQ(WaitForSingleObject(thread, INFINITE), WAIT_OBJECT_0);
  CloseHandle(thread);
}

static BOOL WINAPI count_unclaimed(DWORD event) {
  (void) event;
  unclaimed++;
  return TRUE;
}

TEST(only_numbers_below_nsig_can_be_watched) {
  OK(uv_signal_init(test_loop(), &first));
  EQ(uv_signal_start(&first, count, 0), UV_EINVAL);
  EQ(uv_signal_start(&first, count, -1), UV_EINVAL);
  EQ(uv_signal_start_oneshot(&first, count, NSIG), UV_EINVAL);
  EQ(uv_is_active(HANDLE(&first)), 0);
  for (int signum = 1; signum < NSIG; signum++) {
    OK(uv_signal_start(&first, count, signum));
    EQ(first.signum, signum);
  }
  OK(uv_signal_stop(&first));
  EQ(first.signum, 0);
  EQ(uv_run(test_loop(), UV_RUN_DEFAULT), 0);
}

TEST(ctrl_c_is_sigint) {
  attach_private_console();
  /* A parent may have had it ignored. */
  CHECK(SetConsoleCtrlHandler(NULL, FALSE));
  watch(&first, count_and_close, SIGINT);
  watch(&second, count, SIGTERM);
  CHECK(GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0));
  run_until_calls(1);
  CHECK(uv_is_closing(HANDLE(&first)));
}

TEST_DIFFERS(every_arrival_is_delivered, "libuv merges those that come before the callback") {
  watch(&first, count, SIGBREAK);
  for (int i = 0; i < 20; i++) send_event(CTRL_BREAK_EVENT);
  EQ(calls, 0);
  run_until_calls(20);
}

TEST(nothing_is_delivered_after_a_stop_or_a_change_of_signal) {
  watch(&first, count, SIGBREAK);
  watch(&second, count, SIGBREAK);
  send_event(CTRL_BREAK_EVENT);
  OK(uv_signal_stop(&first));
  OK(uv_signal_start(&second, count, SIGINT));
  run_until_calls(0);
  OK(uv_signal_start(&first, count, SIGBREAK));
  send_event(CTRL_BREAK_EVENT);
  run_until_calls(1);
}

TEST(closing_in_a_callback_drops_what_is_pending) {
  watch(&first, count_and_close, SIGBREAK);
  send_event(CTRL_BREAK_EVENT), send_event(CTRL_BREAK_EVENT);
  run_loop();
  EQ(calls, 1);
}

TEST(a_oneshot_handle_fires_once_beside_a_lasting_one) {
  watch(&first, count, SIGBREAK);
  OK(uv_signal_init(test_loop(), &second));
  OK(uv_signal_start_oneshot(&second, count, SIGBREAK));
  send_event(CTRL_BREAK_EVENT);
  run_until_calls(2);
  EQ(uv_is_active(HANDLE(&second)), 0);
  send_event(CTRL_BREAK_EVENT);
  run_until_calls(3);
}

TEST(an_event_that_nobody_watches_goes_to_the_next_handler) {
  CHECK(SetConsoleCtrlHandler(count_unclaimed, TRUE));
  OK(uv_signal_init(test_loop(), &first));
  OK(uv_signal_start_oneshot(&first, count, SIGBREAK));
  send_event(CTRL_BREAK_EVENT);
  EQ(unclaimed, 0);
  send_event(CTRL_BREAK_EVENT);
  EQ(unclaimed, 1);
  run_until_calls(1);
}

TEST(closing_the_console_is_sighup_and_waits_for_the_loop) {
  watch(&first, count_and_close, SIGHUP);
  HANDLE thread = start_event(CTRL_CLOSE_EVENT);
  run_loop();
  EQ(calls, 1);
  EQ(WaitForSingleObject(thread, 100), WAIT_TIMEOUT);
  CloseHandle(thread);
}

TEST_DIFFERS(a_resize_is_sigwinch, "libuv needs a console window, or a handle that is reading") {
  attach_private_console();
  watch(&first, count, SIGWINCH);
  widen_console();
  run_until_calls(1);
  OK(uv_signal_stop(&first));
  widen_console();
  OK(uv_signal_start(&first, count, SIGWINCH));
  Sleep(100);
  run_until_calls(1);
  widen_console();
  run_until_calls(2);
}

static void watch_on_own_loop(void* ready) {
  uv_loop_t loop;
  uv_signal_t handle;
  OK(uv_loop_init(&loop));
  OK(uv_signal_init(&loop, &handle));
  OK(uv_signal_start(&handle, count_and_close, SIGBREAK));
  uv_sem_post(ready);
  OK(uv_run(&loop, UV_RUN_DEFAULT));
  OK(uv_loop_close(&loop));
}

TEST(one_signal_reaches_the_loops_of_all_threads) {
  uv_thread_t threads[8];
  uv_sem_t ready;
  OK(uv_sem_init(&ready, 0));
  for (size_t i = 0; i < COUNT(threads); i++) {
    OK(uv_thread_create(&threads[i], watch_on_own_loop, &ready));
    uv_sem_wait(&ready);
  }
  send_event(CTRL_BREAK_EVENT);
  for (size_t i = 0; i < COUNT(threads); i++) OK(uv_thread_join(&threads[i]));
  EQ(calls, COUNT(threads));
  uv_sem_destroy(&ready);
}

enum { STORM = 200 };

static void storm(void* unused) {
  (void) unused;
  for (int i = 0; i < STORM; i++) send_event(CTRL_BREAK_EVENT);
}

static void expect_active(uv_signal_t* handle, int signum) {
  EQ(signum, SIGBREAK);
  CHECK(uv_is_active(HANDLE(handle)));
}

TEST_DIFFERS(handles_come_and_go_during_a_storm, "libuv merges arrivals") {
  uv_thread_t thread;
  watch(&first, count, SIGBREAK);
  OK(uv_thread_create(&thread, storm, NULL));
  while (calls < STORM) {
    uv_signal_t* brief = malloc(sizeof(*brief));
    watch(brief, expect_active, SIGBREAK);
    uv_run(test_loop(), UV_RUN_NOWAIT);
    uv_close(HANDLE(brief), (uv_close_cb) free);
  }
  OK(uv_thread_join(&thread));
  run_until_calls(STORM);
}
