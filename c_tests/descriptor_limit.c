/* Running out of descriptors. */
#include <fcntl.h>
#include <sys/resource.h>

#include "observe.h"
#include "streams.h"

enum { LIMIT = 64 };

static int hoard[LIMIT], hoarded;
static uv_tcp_t server;

static void hoard_descriptors(void) {
  struct rlimit limit;
  OK(getrlimit(RLIMIT_NOFILE, &limit));
  limit.rlim_cur = LIMIT;
  OK(setrlimit(RLIMIT_NOFILE, &limit));
  for (int taken; (taken = open("/dev/null", O_RDONLY)) >= 0;) hoard[hoarded++] = taken;
}

static void release_descriptors(void) {
  while (hoarded > 0) OK(close(hoard[--hoarded]));
}

TEST(a_listener_sheds_clients_without_spinning_and_recovers) {
  static uv_timer_t timer;
  struct sockaddr_in address = listen_on_loopback(&server, mark_connection);
  OK(uv_timer_init(test_loop(), &timer));
  timer.data = "";
  for (int round = 0; round < 2; round++) {
    uv_metrics_t before, after;
    int clients[] = {dial(address), dial(address)};
    char byte;
    hoard_descriptors();
    OK(uv_metrics_info(test_loop(), &before));
    OK(uv_timer_start(&timer, mark_timer, 50, 0));
    RUN_UNTIL(!uv_is_active(HANDLE(&timer)));
    OK(uv_metrics_info(test_loop(), &after));
    CHECK(after.loop_count - before.loop_count < 10);
    release_descriptors();
    for (size_t i = 0; i < COUNT(clients); i++) {
      EQ(read(clients[i], &byte, 1), 0);
      close(clients[i]);
    }
  }
  int welcome = dial(address);
  RUN_UNTIL(*trace());
  STREQ(trace(), "server");
  close(welcome);
}

TEST(calls_that_need_a_descriptor_report_the_limit) {
  static uv_pipe_t pipe;
  struct sockaddr_in address = any_loopback_port();
  uv_connect_t connecting = {.data = "connect"};
  uv_tcp_t never_made;
  int ends[2];
  init_tcp(&server, "tcp");
  init_pipe(&pipe, "pipe", 0);
  hoard_descriptors();
  EQ(uv_tcp_init_ex(test_loop(), &never_made, AF_INET), UV_EMFILE);
  EQ(uv_tcp_bind(&server, ADDRESS(&address), 0), UV_EMFILE);
  EQ(uv_tcp_connect(&connecting, &server, ADDRESS(&address), mark_connect), UV_EMFILE);
  EQ(uv_pipe_bind(&pipe, "socket"), UV_EMFILE);
  EQ(uv_pipe(ends, 0, 0), UV_EMFILE);
  EQ(uv_socketpair(SOCK_STREAM, 0, ends, 0, 0), UV_EMFILE);
  CHECK(uv_loop_new() == NULL);
  uv_pipe_connect(&connecting, &pipe, "socket", mark_connect);
  run_loop();
  STREQ(trace(), "connect:EMFILE");
  release_descriptors();
}

TEST(a_loop_that_fails_halfway_gives_everything_back) {
  uv_loop_t loop;
  int status;
  uv_loop_delete(uv_loop_new());
  int before = descriptor_count();
  hoard_descriptors();
  while ((status = uv_loop_init(&loop)) == UV_EMFILE) OK(close(hoard[--hoarded]));
  OK(status);
  OK(uv_loop_close(&loop));
  release_descriptors();
  EQ(descriptor_count(), before);
}

TEST(timers_wake_ups_and_jobs_need_no_descriptor) {
  static uv_timer_t timer;
  static uv_async_t async;
  uv_work_t work = {.data = "work"};
  test_loop();
  hoard_descriptors();
  OK(uv_queue_work(test_loop(), &work, do_no_work, mark_work));
  run_loop();
  start_timer(&timer, "timer", mark_timer, 2);
  run_loop();
  start_async(&async, "async", mark_async);
  OK(uv_async_send(&async));
  step();
  STREQ(trace(), "work timer async");
  release_descriptors();
}

TEST_DIFFERS(a_listener_that_cannot_shed_clients_rests, "libuv spins") {
  static uv_timer_t timer;
  struct rlimit usual;
  uv_metrics_t metrics;
  int client = dial(listen_on_loopback(&server, mark_connection));
  OK(getrlimit(RLIMIT_NOFILE, &usual));
  /* Below the number of the descriptor in reserve, so that giving it up does not help. */
  OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, usual.rlim_max}));
  start_timer(&timer, "timer", mark_timer, 50);
  RUN_UNTIL(traced("timer"));
  OK(setrlimit(RLIMIT_NOFILE, &usual));
  OK(uv_metrics_info(test_loop(), &metrics));
  CHECK(metrics.loop_count < 20);
  RUN_UNTIL(traced("server"));
  close(client);
}

static void mark_signal(uv_signal_t* handle, int signum) {
  (void) handle;
  mark(strsignal(signum));
}

TEST(a_signal_handle_can_be_made_at_the_limit) {
  static uv_signal_t handle;
  test_loop();
  hoard_descriptors();
  OK(uv_signal_init(test_loop(), &handle));
  release_descriptors();
  OK(uv_signal_start(&handle, mark_signal, SIGUSR1));
  raise(SIGUSR1);
  step();
  STREQ(trace(), strsignal(SIGUSR1));
}

TEST_DIFFERS(the_first_signal_handle_needs_descriptors_to_start, "libuv's loop has them from the start") {
  static uv_signal_t handle;
  test_loop();
  hoard_descriptors();
  OK(uv_signal_init(test_loop(), &handle));
  EQ(uv_signal_start(&handle, mark_signal, SIGUSR1), UV_EMFILE);
  release_descriptors();
}
