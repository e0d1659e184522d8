/* Watching the caller's descriptors. */
#ifdef __linux__
#include <sys/epoll.h>
#endif

#include "streams.h"

static uv_poll_t watcher, other;
static int ends[2];

/* Marks the events as letters, or the error. */
static void mark_events(uv_poll_t* poll, int status, int events) {
  char letters[5] = "";
  (void) poll;
  for (int bit = 0; bit < 4; bit++)
    if (events & 1 << bit) letters[strlen(letters)] = "rwdp"[bit];
  mark_status(letters, status);
}

static void watch_socket(int events) {
  connect_pair(ends);
  OK(uv_poll_init_socket(test_loop(), &watcher, ends[0]));
  OK(uv_poll_start(&watcher, events, mark_events));
}

static void close_watched(void) {
  uv_close(HANDLE(&watcher), NULL);
  OK(close_socket(ends[0]));
  close_socket(ends[1]);
}

TEST(readiness_is_reported_until_it_ends) {
  watch_socket(UV_READABLE);
  EQ(descriptor_of(&watcher), ends[0]);
  CHECK(is_nonblocking(ends[0]));
  step();
  send_bytes(ends[1], "x");
  step();
  step();
  expect_bytes(ends[0], "x");
  step();
  /* On Windows, the wait that followed the last callback has seen the byte too. */
  step();
  STREQ(trace(), UNIX_OR_WINDOWS("r r", "r r r"));
  close_watched();
}

TEST(starting_again_replaces_the_events) {
  watch_socket(UV_WRITABLE);
  send_bytes(ends[1], "x");
  step();
  OK(uv_poll_start(&watcher, UV_READABLE | UV_WRITABLE, mark_events));
  step();
  OK(uv_poll_start(&watcher, UV_READABLE, mark_events));
  step();
  OK(uv_poll_start(&watcher, 0, mark_events));
  OK(uv_is_active(HANDLE(&watcher)));
  OK(step());
  STREQ(trace(), "w rw r");
  close_watched();
}

TEST(disconnect_is_reported_only_on_request) {
  watch_socket(UV_READABLE);
  OK(shutdown(ends[1], SHUT_WR));
  CHECK(is_readable_within(ends[0], 30000));
  step();
  OK(uv_poll_start(&watcher, UV_READABLE | UV_DISCONNECT, mark_events));
  step();
  OK(uv_poll_start(&watcher, UV_DISCONNECT, mark_events));
  step();
  STREQ(trace(), "r rd d");
  close_watched();
}

#ifndef __FreeBSD__
/* FreeBSD's kqueue has no filter for urgent data. */
TEST(urgent_data_is_prioritized) {
  static uv_tcp_t tcp;
  ends[0] = open_tcp_with_peer(&tcp);
  ends[1] = copy_socket(descriptor_of(&tcp));
  OK(uv_poll_init_socket(test_loop(), &watcher, ends[0]));
  OK(uv_poll_start(&watcher, UV_PRIORITIZED, mark_events));
  EQ(send(ends[1], "!", 1, MSG_OOB), 1);
  RUN_UNTIL(*trace());
  STREQ(trace(), "p");
  close_watched();
}
#endif

#ifndef _WIN32
TEST(a_hang_up_counts_as_readable) {
  OK(pipe(ends));
  OK(uv_poll_init(test_loop(), &watcher, ends[0]));
  OK(uv_poll_start(&watcher, UV_READABLE, mark_events));
  close(ends[1]);
  step();
  STREQ(trace(), "r");
  OK(uv_poll_stop(&watcher));
  close(ends[0]);
}
#endif

#ifdef __linux__
/* kqueue reports a broken pipe as writable. */
TEST(an_error_stops_the_handle) {
  OK(pipe(ends));
  OK(uv_poll_init(test_loop(), &watcher, ends[1]));
  OK(uv_poll_start(&watcher, UV_WRITABLE, mark_events));
  close(ends[0]);
  run_loop();
  STREQ(trace(), ":EBADF");
  close(ends[1]);
}
#endif

static void stop_both(uv_poll_t* poll, int status, int events) {
  mark_events(poll, status, events);
  OK(uv_poll_stop(&watcher));
  OK(uv_poll_stop(&other));
}

TEST(stopping_drops_an_event_already_collected) {
  watch_socket(UV_WRITABLE);
  OK(uv_poll_start(&watcher, UV_WRITABLE, stop_both));
  OK(uv_poll_init_socket(test_loop(), &other, ends[1]));
  OK(uv_poll_start(&other, UV_WRITABLE, stop_both));
  run_loop();
  STREQ(trace(), "w");
  close_watched();
}

#ifdef __linux__
static void reuse_the_others_number(uv_poll_t* poll, int status, int events) {
  static uv_poll_t successor;
  uv_poll_t* victim = poll == &watcher ? &other : &watcher;
  int number = descriptor_of(victim);
  stop_both(poll, status, events);
  uv_close(HANDLE(victim), NULL);
  int quiet = epoll_create1(0);
  EQ(dup2(quiet, number), number);
  close(quiet);
  OK(uv_poll_init(poll->loop, &successor, number));
  OK(uv_poll_start(&successor, UV_READABLE, mark_events));
}

TEST(a_reused_number_does_not_inherit_an_event) {
  watch_socket(UV_READABLE);
  send_bytes(ends[0], "x");
  send_bytes(ends[1], "x");
  OK(uv_poll_start(&watcher, UV_READABLE, reuse_the_others_number));
  OK(uv_poll_init_socket(test_loop(), &other, ends[1]));
  OK(uv_poll_start(&other, UV_READABLE, reuse_the_others_number));
  step();
  step();
  STREQ(trace(), "r");
  close_socket(ends[0]);
  close_socket(ends[1]);
}

TEST(a_descriptor_may_leave_the_backend_behind_the_loops_back) {
  watch_socket(UV_WRITABLE);
  step();
  OK(epoll_ctl(uv_backend_fd(test_loop()), EPOLL_CTL_DEL, ends[0], NULL));
  OK(uv_poll_stop(&watcher));
  OK(uv_poll_start(&watcher, UV_WRITABLE, mark_events));
  step();
  STREQ(trace(), "w w");
  OK(epoll_ctl(uv_backend_fd(test_loop()), EPOLL_CTL_DEL, ends[0], NULL));
  close_watched();
}
#endif

TEST(a_stopped_descriptor_may_be_closed_while_a_copy_lives) {
  static uv_timer_t timer;
  watch_socket(UV_WRITABLE);
  step();
  int copy = copy_socket(ends[0]);
  OK(uv_poll_stop(&watcher));
  close_socket(ends[0]);
#ifdef _WIN32
  /* The end of the cancelled wait wakes the loop. */
  uv_close(HANDLE(&watcher), NULL);
  run_loop();
#endif
  start_timer(&timer, "timer", mark_timer, 10);
  OK(uv_run(test_loop(), UV_RUN_ONCE));
  STREQ(trace(), "w timer");
  close_socket(copy);
  close_socket(ends[1]);
}

#ifndef _WIN32
TEST(one_descriptor_has_one_active_watcher) {
  static uv_poll_t third;
  watch_socket(UV_READABLE);
  EQ(uv_poll_init(test_loop(), &other, ends[0]), UV_EEXIST);
  OK(uv_poll_stop(&watcher));
  OK(uv_poll_init(test_loop(), &third, ends[0]));
  OK(uv_poll_start(&third, UV_READABLE, mark_events));
  EQ(uv_poll_start(&watcher, UV_READABLE, mark_events), UV_EEXIST);
  OK(uv_poll_stop(&third));
  close_watched();
}

TEST(init_refuses_what_cannot_be_polled) {
  int file = open("file", O_CREAT | O_RDWR, 0600);
#ifdef __linux__
  EQ(uv_poll_init(test_loop(), &watcher, file), UV_EPERM);
#else
  EQ(uv_poll_init(test_loop(), &watcher, file), UV_EINVAL);
#endif
  close(file);
  EQ(uv_poll_init(test_loop(), &watcher, file), UV_EBADF);
  EQ(uv_poll_init(test_loop(), &watcher, -1), UV_EBADF);
}
#endif

static int reported_events;

static void keep_events(uv_poll_t* handle, int status, int events) {
  (void) handle;
  OK(status);
  reported_events = events;
}

TEST(a_hang_up_reports_only_events_that_were_asked_for) {
  static const int asked[] = {UV_READABLE, UV_WRITABLE, UV_DISCONNECT, UV_READABLE | UV_DISCONNECT,
                              UV_READABLE | UV_WRITABLE | UV_DISCONNECT};
  static uv_poll_t handle;
  int pair[2];
  connect_pair(pair);
  OK(close_socket(pair[1]));
  OK(uv_poll_init_socket(test_loop(), &handle, pair[0]));
  for (size_t i = 0; i < COUNT(asked); i++) {
    OK(uv_poll_start(&handle, asked[i], keep_events));
    uv_run(test_loop(), UV_RUN_ONCE);
    EQ(reported_events, asked[i]);
  }
  uv_close(HANDLE(&handle), NULL);
  OK(close_socket(pair[0]));
}
