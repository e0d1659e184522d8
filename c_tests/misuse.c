/* Mistakes that libuv leaves undefined or handles badly, and Gyre absorbs. */
#include "held_pool.h"
#include "observe.h"
#include "stderr.h"
#include "streams.h"

TEST_DIFFERS(closing_twice_has_no_effect, "libuv corrupts its list of closing handles") {
  static uv_timer_t timer;
  start_timer(&timer, "timer", mark_timer, HOUR_MS);
  uv_close(HANDLE(&timer), NULL);
  uv_close(HANDLE(&timer), mark_closed);
  run_loop();
  STREQ(trace(), "");
}

TEST_DIFFERS(a_second_pipe_connect_fails_and_spares_the_first, "libuv loses the first callback") {
  static uv_pipe_t pipe;
  uv_connect_t first = {.data = "first"}, second = {.data = "second"};
  init_pipe(&pipe, "pipe", 0);
  uv_pipe_connect(&first, &pipe, "absent", mark_connect);
  uv_pipe_connect(&second, &pipe, "absent", mark_connect);
  run_loop();
  STREQ(trace(), "first:ENOENT second:EALREADY");
}

TEST_DIFFERS(cancelling_twice_changes_nothing, "libuv moves the callback to the back") {
  uv_work_t a = {.data = "a"}, b = {.data = "b"};
  hold_pool();
  OK(uv_queue_work(test_loop(), &a, do_no_work, mark_work));
  OK(uv_queue_work(test_loop(), &b, do_no_work, mark_work));
  OK(uv_cancel((uv_req_t*) &a));
  OK(uv_cancel((uv_req_t*) &b));
  OK(uv_cancel((uv_req_t*) &a));
  release_pool();
  run_loop();
  STREQ(trace(), "a:ECANCELED b:ECANCELED");
}

#ifndef __APPLE__
/* macOS's kqueue does not report the end of a file. */
TEST_DIFFERS(a_regular_file_can_be_read_as_a_pipe, "libuv aborts") {
  static uv_pipe_t pipe;
  int file = open("file", O_RDWR | O_CREAT, 0600);
  EQ(write(file, "text", 4), 4);
  OK(lseek(file, 0, SEEK_SET));
  init_pipe(&pipe, "pipe", 0);
  OK(uv_pipe_open(&pipe, file));
  OK(uv_read_start(STREAM(&pipe), lend_buffer, mark_read));
  run_loop();
  CHECK(strstr(trace(), "text") != NULL && strstr(trace(), "EOF") != NULL);
}
#endif

TEST_DIFFERS(a_closing_handle_cannot_be_started, "libuv starts it") {
  static uv_idle_t idle;
  static uv_tcp_t tcp;
  static uv_poll_t poll;
  struct sockaddr_in address = any_loopback_port();
  uv_connect_t connecting;
  int descriptor = new_socket(AF_INET, SOCK_STREAM);
  OK(uv_idle_init(test_loop(), &idle));
  OK(uv_tcp_init(test_loop(), &tcp));
  OK(uv_poll_init_socket(test_loop(), &poll, descriptor));
  uv_close(HANDLE(&idle), NULL);
  uv_close(HANDLE(&tcp), NULL);
  uv_close(HANDLE(&poll), NULL);
  EQ(uv_idle_start(&idle, mark_idle), UV_EINVAL);
  EQ(uv_tcp_open(&tcp, descriptor), UV_EINVAL);
  EQ(uv_tcp_connect(&connecting, &tcp, ADDRESS(&address), mark_connect), UV_EINVAL);
  EQ(uv_poll_start(&poll, UV_READABLE, NULL), UV_EINVAL);
  close_socket(descriptor);
}

/* On Windows, Rust aborts without raising SIGABRT. */
#ifndef _WIN32
static void exit_quietly(int signum) {
  (void) signum;
  _exit(0);
}

static void stop_a_null_timer(void) {
  signal(SIGABRT, exit_quietly);
  uv_timer_stop(NULL);
  exit(1);
}

static void stop_a_null_timer_in_a_child(void) {
  run_in_child(stop_a_null_timer);
}

TEST_DIFFERS(a_null_handle_aborts_with_a_message, "libuv crashes") {
  CHECK(strstr(stderr_of(stop_a_null_timer_in_a_child), "is NULL") != NULL);
}
#endif
