/* Reading from streams. */
#ifdef __linux__
#include <sys/epoll.h>
#endif

#include "streams.h"

static socket_stream_t stream;

static int start_reading(uv_alloc_cb on_alloc, uv_read_cb on_read) {
  int peer = open_stream_with_peer(&stream);
  OK(uv_read_start(STREAM(&stream), on_alloc, on_read));
  return peer;
}

TEST(data_and_its_end_may_arrive_together) {
  int peer = start_reading(lend_buffer, mark_read);
  CHECK(uv_is_active(HANDLE(&stream)));
  send_bytes(peer, "last");
  close_socket(peer);
  run_loop();
  STREQ(trace(), "last read:EOF");
  OK(uv_is_active(HANDLE(&stream)));
}

TEST(the_end_comes_one_poll_after_a_short_read) {
  int peer = start_reading(lend_buffer, mark_read);
  send_bytes(peer, "last");
  close_socket(peer);
  step();
  STREQ(trace(), "last");
  step();
  STREQ(trace(), "last read:EOF");
}

TEST(a_half_closed_stream_can_still_be_written) {
  uv_write_t write;
  int peer = start_reading(lend_buffer, mark_read);
  OK(shutdown(peer, SHUT_WR));
  run_loop();
  EQ(uv_is_writable(STREAM(&stream)), 1);
  OK(write_named(&write, "write", &stream, text_buffer("reply")));
  run_loop();
  expect_bytes(peer, "reply");
  STREQ(trace(), "read:EOF write");
  close_socket(peer);
}

TEST(reading_again_after_the_end_reports_it_again) {
  close_socket(start_reading(lend_buffer, mark_read));
  run_loop();
  EQ(uv_is_readable(STREAM(&stream)), 1);
  OK(uv_read_start(STREAM(&stream), lend_buffer, mark_read));
  run_loop();
  STREQ(trace(), "read:EOF read:EOF");
}

static void lend_two_bytes(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  EQ(suggested, 65536);
  lend_buffer(handle, suggested, buffer);
  buffer->len = 2;
}

TEST(small_buffers_lose_nothing_to_a_hang_up) {
  int peer = start_reading(lend_two_bytes, mark_read);
  send_bytes(peer, "abcde");
  close_socket(peer);
  run_loop();
  STREQ(trace(), "ab cd e read:EOF");
}

static void read_once(uv_stream_t* handle, ssize_t size, const uv_buf_t* buffer) {
  mark_read(handle, size, buffer);
  OK(uv_read_stop(handle));
}

TEST(stopping_takes_effect_at_once_and_keeps_the_rest) {
  int peer = start_reading(lend_two_bytes, read_once);
  send_bytes(peer, "abcd");
  run_loop();
  STREQ(trace(), "ab");
  OK(uv_read_stop(STREAM(&stream)));
  OK(uv_read_start(STREAM(&stream), lend_two_bytes, read_once));
  run_loop();
  STREQ(trace(), "ab cd");
  close_socket(peer);
}

#ifndef _WIN32
/* On Windows, the empty read that is under way ends once more. */
TEST(a_stopped_stream_does_not_wake_the_loop) {
  static uv_timer_t timer;
  int peer = start_reading(lend_buffer, mark_read);
  step();
  OK(uv_read_stop(STREAM(&stream)));
  send_bytes(peer, "unread");
  close_socket(peer);
  start_timer(&timer, "timer", mark_timer, 10);
  OK(uv_run(test_loop(), UV_RUN_ONCE));
  STREQ(trace(), "timer");
}
#endif

static void read_and_close(uv_stream_t* handle, ssize_t size, const uv_buf_t* buffer) {
  mark_read(handle, size, buffer);
  uv_close(HANDLE(handle), mark_closed);
}

TEST(closing_in_the_callback_ends_reading) {
  int peer = start_reading(lend_two_bytes, read_and_close);
  send_bytes(peer, "abcd");
  close_socket(peer);
  run_loop();
  STREQ(trace(), "ab stream:closed");
}

static void lend_nothing(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  (void) handle, (void) suggested, (void) buffer;
}

TEST(a_refused_buffer_is_reported_and_reading_goes_on) {
  int peer = start_reading(lend_nothing, mark_read);
  send_bytes(peer, "x");
  step();
  step();
  STREQ(trace(), "read:ENOBUFS read:ENOBUFS");
  close_socket(peer);
}

static char* outstanding;
static int ended;

static void lend_exclusively(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  (void) handle, (void) suggested;
  CHECK(outstanding == NULL);
  outstanding = malloc(4);
  *buffer = uv_buf_init(outstanding, 4);
}

static void take_back(uv_stream_t* handle, ssize_t size, const uv_buf_t* buffer) {
  (void) handle;
  CHECK(buffer->base == outstanding);
  free(outstanding);
  outstanding = NULL;
  ended += size == UV_EOF;
}

TEST(one_buffer_is_out_at_a_time_and_always_comes_back) {
  static socket_stream_t streams[4];
  int peers[COUNT(streams)];
  for (size_t i = 0; i < COUNT(streams); i++) {
    peers[i] = open_stream_with_peer(&streams[i]);
    OK(uv_read_start(STREAM(&streams[i]), lend_exclusively, take_back));
    send_bytes(peers[i], "exactly twenty bytes");
  }
  step();
  for (size_t i = 0; i < COUNT(streams); i++) close_socket(peers[i]);
  run_loop();
  EQ(ended, COUNT(streams));
  CHECK(outstanding == NULL);
}

static void feed_self(uv_stream_t* handle, ssize_t size, const uv_buf_t* buffer) {
  (void) buffer;
  EQ(size, 2);
  send_bytes(*(int*) handle->data, "ab");
}

TEST(an_endless_stream_does_not_starve_timers) {
  static uv_timer_t timer;
  int peer = start_reading(lend_two_bytes, feed_self);
  stream.data = &peer;
  send_bytes(peer, "ab");
  start_timer(&timer, "timer", mark_timer, 1);
  RUN_UNTIL(traced("timer"));
  close_socket(peer);
}

static void wait_for_the_rest(uv_stream_t* handle, ssize_t size, const uv_buf_t* buffer) {
  mark_read(handle, size, buffer);
  if (strcmp(trace(), "outer") != 0) return;
  send_bytes(*(int*) handle->data, "inner");
  RUN_UNTIL(traced("inner"));
  OK(uv_read_stop(handle));
}

TEST(run_nests_in_a_read_callback) {
  int peer = start_reading(lend_buffer, wait_for_the_rest);
  stream.data = &peer;
  send_bytes(peer, "outer");
  run_loop();
  STREQ(trace(), "outer inner");
  close_socket(peer);
}

#ifdef __linux__
TEST(a_stream_may_leave_the_backend_before_closing) {
  int peer = start_reading(lend_buffer, mark_read);
  step();
  OK(epoll_ctl(uv_backend_fd(test_loop()), EPOLL_CTL_DEL, descriptor_of(&stream), NULL));
  uv_close(HANDLE(&stream), mark_closed);
  run_loop();
  close_socket(peer);
  peer = start_reading(lend_buffer, read_once);
  send_bytes(peer, "again");
  run_loop();
  STREQ(trace(), "stream:closed again");
  close_socket(peer);
}
#endif

TEST(start_checks_the_stream_and_the_callbacks) {
  static uv_tcp_t unconnected;
  init_tcp(&unconnected, "tcp");
  EQ(uv_read_start(STREAM(&unconnected), lend_buffer, mark_read), UV_ENOTCONN);
  OK(uv_read_stop(STREAM(&unconnected)));
  close_socket(start_reading(lend_buffer, mark_read));
  EQ(uv_read_start(STREAM(&stream), lend_buffer, mark_read), UV_EALREADY);
  EQ(uv_read_start(STREAM(&stream), NULL, mark_read), UV_EINVAL);
  EQ(uv_read_start(STREAM(&stream), lend_buffer, NULL), UV_EINVAL);
  EQ(uv_read_start(NULL, lend_buffer, mark_read), UV_EINVAL);
  uv_close(HANDLE(&stream), NULL);
  EQ(uv_read_start(STREAM(&stream), lend_buffer, mark_read), UV_EINVAL);
  OK(uv_is_readable(STREAM(&stream)));
  OK(uv_is_writable(STREAM(&stream)));
}

#ifndef _WIN32
static socket_stream_t stopped;

static void restart_stopped(uv_stream_t* handle, ssize_t size, const uv_buf_t* buffer) {
  mark_read(handle, size, buffer);
  OK(uv_read_start(STREAM(&stopped), lend_buffer, mark_read));
}

TEST_DIFFERS(a_restarted_stream_waits_for_the_next_poll, "libuv's stays registered, and rides this one") {
  int peer = start_reading(lend_buffer, restart_stopped), other_peer = open_stream_with_peer(&stopped);
  OK(uv_read_start(STREAM(&stopped), lend_buffer, mark_read));
  step();
  OK(uv_read_stop(STREAM(&stopped)));
  send_bytes(peer, "first");
  send_bytes(other_peer, "second");
  step();
  STREQ(trace(), "first");
  step();
  STREQ(trace(), "first second");
  close_socket(peer);
  close_socket(other_peer);
}
#endif

TEST(the_end_clears_the_callbacks) {
  static socket_stream_t stream;
  OK(close_socket(open_stream_with_peer(&stream)));
  OK(uv_read_start(STREAM(&stream), lend_buffer, mark_read));
  CHECK(stream.read_cb == mark_read);
  run_loop();
  STREQ(trace(), "read:EOF");
  CHECK(stream.read_cb == NULL && stream.alloc_cb == NULL);
}
