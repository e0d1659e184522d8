/* Writing to streams and shutting them down. */
#ifndef _WIN32
#include <sys/ioctl.h>
#endif

#include "load.h"
#include "streams.h"

static socket_stream_t stream, other;
static uv_write_t first, second;
static uv_shutdown_t ending = {.data = "shutdown"};
static size_t received;

static void check_flood(uv_stream_t* handle, ssize_t size, const uv_buf_t* buffer) {
  if (size < 0) mark_read(handle, size, buffer);
  if (size <= 0) return;
  CHECK(received + size <= FLOOD_SIZE);
  OK(memcmp(buffer->base, flood_buffer().base + received, size));
  received += size;
}

static void receive_flood(void) {
  OK(uv_read_start(STREAM(&other), lend_buffer, check_flood));
  RUN_UNTIL(received == FLOOD_SIZE);
  step();
}

TEST(bytes_leave_at_once_and_the_callback_comes_later) {
  int peer = open_stream_with_peer(&stream);
  OK(write_named(&first, "first", &stream, text_buffer("ab")));
  OK(write_named(&second, "second", &stream, text_buffer("cd")));
  CHECK(first.type == UV_WRITE && first.handle == STREAM(&stream) && first.cb == mark_write);
  expect_bytes(peer, "abcd");
  EQ(stream.write_queue_size, 0);
  STREQ(trace(), "");
  run_loop();
  STREQ(trace(), "first second");
  close_socket(peer);
}

TEST(empty_buffers_and_null_callbacks_are_fine) {
  uv_buf_t buffers[] = {uv_buf_init(NULL, 0), text_buffer("a"), text_buffer(""), text_buffer("b"),
                        text_buffer("")};
  int peer = open_stream_with_peer(&stream);
  OK(uv_write(&first, STREAM(&stream), buffers, COUNT(buffers), NULL));
  OK(write_named(&second, "empty", &stream, text_buffer("")));
  OK(uv_shutdown(&ending, STREAM(&stream), NULL));
  run_loop();
  expect_bytes(peer, "ab");
  STREQ(trace(), "empty");
  close_socket(peer);
}

TEST(empty_buffers_at_the_end_cause_no_delay) {
  uv_buf_t buffers[] = {text_buffer("a"), text_buffer(""), text_buffer(""), text_buffer("")};
  open_stream_pair(&stream, &other);
  OK(uv_write(&first, STREAM(&stream), buffers, COUNT(buffers), NULL));
  OK(step());
}

#ifndef _WIN32
TEST(the_queue_size_is_exactly_what_the_kernel_has_not_taken) {
  int taken;
  open_stream_pair(&stream, &other);
  write_flood(&first, "flood", &stream, mark_write);
  OK(ioctl(descriptor_of(&other), FIONREAD, &taken));
  EQ(stream.write_queue_size, FLOOD_SIZE - taken);
  OK(write_named(&second, "empty", &stream, text_buffer("")));
  EQ(uv_stream_get_write_queue_size(STREAM(&stream)), FLOOD_SIZE - taken);
  receive_flood();
  EQ(stream.write_queue_size, 0);
  STREQ(trace(), "flood empty");
}
#endif

TEST(thousands_of_buffers_arrive_in_order_though_their_list_is_gone) {
  enum { PIECES = 4096, PIECE = FLOOD_SIZE / PIECES };
  static uv_buf_t pieces[PIECES];
  open_stream_pair(&stream, &other);
  for (int i = 0; i < PIECES; i++) pieces[i] = uv_buf_init(flood_buffer().base + i * PIECE, PIECE);
  first.data = "pieces";
  OK(uv_write(&first, STREAM(&stream), pieces, PIECES, mark_write));
  memset(pieces, 0xFF, sizeof(pieces));
  receive_flood();
  STREQ(trace(), "pieces");
}

static void free_in_turn(uv_write_t* write, int status) {
  static intptr_t next;
  OK(status);
  EQ((intptr_t) write->data, next++);
  free(write);
}

TEST(writes_of_random_sizes_complete_in_order) {
  unsigned seed = 1;
  intptr_t count = 0;
  open_stream_pair(&stream, &other);
  OK(uv_read_start(STREAM(&other), lend_buffer, check_flood));
  for (size_t sent = 0; sent < FLOOD_SIZE;) {
    uv_buf_t pieces[7];
    uv_write_t* write = malloc(sizeof(*write));
    unsigned used = 1 + scrambled(seed++, COUNT(pieces));
    for (unsigned i = 0; i < used; i++) {
      size_t longest = 1 << scrambled(seed++, 18), size = scrambled(seed++, longest);
      if (size > FLOOD_SIZE - sent) size = FLOOD_SIZE - sent;
      pieces[i] = uv_buf_init(flood_buffer().base + sent, size);
      sent += size;
    }
    write->data = (void*) count++;
    OK(uv_write(write, STREAM(&stream), pieces, used, free_in_turn));
    if (count % 8 == 0) step();
  }
  OK(uv_shutdown(&ending, STREAM(&stream), mark_shutdown));
  run_loop();
  EQ(received, FLOOD_SIZE);
}

static void write_again(uv_write_t* write, int status) {
  uv_buf_t nothing = text_buffer("");
  OK(status);
  if (uv_is_writable(write->handle)) OK(uv_write(write, write->handle, &nothing, 1, write_again));
}

TEST(writing_from_write_callbacks_does_not_starve_timers) {
  static uv_timer_t timer;
  open_stream_pair(&stream, &other);
  first.handle = STREAM(&stream);
  write_again(&first, 0);
  start_timer(&timer, "timer", mark_timer, 1);
  RUN_UNTIL(traced("timer"));
}

TEST(try_write_takes_what_fits_and_never_overtakes) {
  uv_buf_t rest = flood_buffer(), nothing = text_buffer("");
  int taken;
  open_stream_pair(&stream, &other);
  EQ(uv_try_write(STREAM(&stream), &nothing, 1), 0);
  while ((taken = uv_try_write(STREAM(&stream), &rest, 1)) > 0) rest.base += taken, rest.len -= taken;
  EQ(taken, UV_EAGAIN);
  OK(uv_loop_alive(test_loop()));
  OK(write_named(&first, "rest", &stream, rest));
  EQ(uv_try_write(STREAM(&stream), &nothing, 1), UV_EAGAIN);
  receive_flood();
}

TEST(shutdown_waits_for_queued_writes) {
  uv_shutdown_t again;
  open_stream_pair(&stream, &other);
  write_flood(&first, "flood", &stream, mark_write);
  OK(uv_shutdown(&ending, STREAM(&stream), mark_shutdown));
  CHECK(ending.type == UV_SHUTDOWN && ending.handle == STREAM(&stream));
  OK(uv_is_writable(STREAM(&stream)));
  EQ(uv_shutdown(&again, STREAM(&stream), mark_shutdown), UV_ENOTCONN);
  EQ(write_named(&second, "late", &stream, text_buffer("x")), UV_EPIPE);
  receive_flood();
  run_loop();
  STREQ(trace(), "flood shutdown read:EOF");
  EQ(uv_shutdown(&again, STREAM(&stream), mark_shutdown), UV_ENOTCONN);
}

static void write_again_and_shut_down(uv_write_t* write, int status) {
  mark_write(write, status);
  OK(write_named(&second, "second", &stream, text_buffer("y")));
  OK(uv_shutdown(&ending, STREAM(&stream), mark_shutdown));
}

TEST_DIFFERS(shutdown_follows_a_write_from_a_write_callback, "libuv reports the shutdown first") {
  int peer = open_stream_with_peer(&stream);
  uv_buf_t text = text_buffer("x");
  first.data = "first";
  OK(uv_write(&first, STREAM(&stream), &text, 1, write_again_and_shut_down));
  run_loop();
  STREQ(trace(), "first second shutdown");
  close_socket(peer);
}

TEST(closing_gives_every_request_one_callback_first) {
  uv_write_t done;
  open_stream_pair(&stream, &other);
  OK(write_named(&done, "done", &stream, text_buffer("x")));
  write_flood(&first, "partial", &stream, mark_write);
  OK(write_named(&second, "queued", &stream, text_buffer("x")));
  OK(uv_shutdown(&ending, STREAM(&stream), mark_shutdown));
  uv_close(HANDLE(&stream), mark_closed);
  STREQ(trace(), "");
  run_loop();
  STREQ(trace(), "done partial:ECANCELED queued:ECANCELED shutdown:ECANCELED stream:closed");
  EQ(stream.write_queue_size, 0);
}

static void close_after_write(uv_write_t* write, int status) {
  mark_write(write, status);
  uv_close(HANDLE(write->handle), mark_closed);
}

TEST(closing_in_a_write_callback_still_reports_the_next) {
  uv_buf_t text = text_buffer("x");
  open_stream_pair(&stream, &other);
  first.data = "first";
  OK(uv_write(&first, STREAM(&stream), &text, 1, close_after_write));
  OK(write_named(&second, "second", &stream, text));
  OK(uv_shutdown(&ending, STREAM(&stream), mark_shutdown));
  run_loop();
  STREQ(trace(), "first second shutdown:ECANCELED stream:closed");
}

TEST(closing_in_the_last_write_callback_cancels_the_shutdown_at_once) {
  static uv_check_t check;
  uv_buf_t text = text_buffer("x");
  open_stream_pair(&stream, &other);
  start_check(&check, "check", mark_check);
  first.data = "first";
  OK(uv_write(&first, STREAM(&stream), &text, 1, close_after_write));
  OK(uv_shutdown(&ending, STREAM(&stream), mark_shutdown));
  step();
  STREQ(trace(), "first shutdown:ECANCELED check stream:closed");
}

#ifndef _WIN32
TEST(a_vanished_peer_fails_writes_through_their_callbacks) {
  uv_buf_t text = text_buffer("x");
  ignore_sigpipe();
  close_socket(open_stream_with_peer(&stream));
  EQ(uv_try_write(STREAM(&stream), &text, 1), UV_EPIPE);
  OK(write_named(&first, "first", &stream, text));
  run_loop();
  STREQ(trace(), "first:EPIPE");
  EQ(stream.write_queue_size, 0);
}
#endif

TEST(a_peer_that_vanishes_midway_fails_every_queued_write) {
  ignore_sigpipe();
  int peer = open_stream_with_peer(&stream);
  write_flood(&first, "first", &stream, mark_write);
  OK(write_named(&second, "second", &stream, text_buffer("x")));
  close_socket(peer);
  RUN_UNTIL(traced("first"));
  uv_close(HANDLE(&stream), NULL);
  run_loop();
  CHECK(traced(UNIX_OR_WINDOWS("first:EPIPE second:E", "first:ECONNRESET second:E")));
  EQ(stream.write_queue_size, 0);
}

#ifndef _WIN32
static void drain(void* peer) {
  static char bytes[FLOOD_SIZE];
  EQ(recv(*(int*) peer, bytes, FLOOD_SIZE, MSG_WAITALL), FLOOD_SIZE);
  OK(memcmp(bytes, flood_buffer().base, FLOOD_SIZE));
}

TEST(a_blocking_write_is_whole_when_it_returns) {
  uv_buf_t flood = flood_buffer();
  uv_thread_t reader;
  int peer = open_stream_with_peer(&stream);
  OK(uv_stream_set_blocking(STREAM(&stream), 1));
  OK(fcntl(descriptor_of(&stream), F_GETFL) & O_NONBLOCK);
  OK(uv_thread_create(&reader, drain, &peer));
  OK(write_named(&first, "flood", &stream, flood));
  EQ(stream.write_queue_size, 0);
  OK(uv_thread_join(&reader));
  STREQ(trace(), "");
  run_loop();
  STREQ(trace(), "flood");
  OK(uv_stream_set_blocking(STREAM(&stream), 0));
  CHECK(is_nonblocking(descriptor_of(&stream)));
  close_socket(peer);
}

TEST(the_blocking_writes_flag_finishes_a_write_on_a_nonblocking_descriptor) {
  uv_buf_t flood = flood_buffer();
  uv_thread_t reader;
  int peer = open_stream_with_peer(&stream);
  stream.flags |= 0x100000;
  OK(uv_thread_create(&reader, drain, &peer));
  OK(write_named(&first, "flood", &stream, flood));
  EQ(stream.write_queue_size, 0);
  OK(uv_thread_join(&reader));
  close_socket(peer);
}

TEST(a_stream_without_a_descriptor_refuses_everything) {
  uv_buf_t text = text_buffer("x");
  init_pipe(&stream, "pipe", 0);
  EQ(write_named(&first, "first", &stream, text), UV_EBADF);
  EQ(uv_try_write(STREAM(&stream), &text, 1), UV_EBADF);
  EQ(uv_shutdown(&ending, STREAM(&stream), mark_shutdown), UV_ENOTCONN);
  EQ(uv_stream_set_blocking(STREAM(&stream), 1), UV_EBADF);
  close_socket(open_stream_with_peer(&other));
  uv_close(HANDLE(&other), NULL);
  EQ(write_named(&first, "first", &other, text), UV_EBADF);
  EQ(uv_shutdown(&ending, STREAM(&other), mark_shutdown), UV_ENOTCONN);
  run_loop();
  STREQ(trace(), "");
}
#endif

TEST(sizes_and_counts_that_look_negative_are_refused) {
  static socket_stream_t stream;
  uv_write_t write;
  uv_buf_t huge[] = {uv_buf_init("x", 1u << 30), uv_buf_init("x", 1u << 30)};
  int peer = open_stream_with_peer(&stream);
  EQ(uv_write(&write, STREAM(&stream), huge, COUNT(huge), NULL), UV_EINVAL);
  EQ(uv_try_write(STREAM(&stream), huge, COUNT(huge)), UV_EINVAL);
  EQ(uv_write(&write, STREAM(&stream), huge, -1, NULL), UV_EINVAL);
  EQ(uv_write(&write, STREAM(&stream), huge, 0, NULL), UV_EINVAL);
  EQ(uv_stream_get_write_queue_size(STREAM(&stream)), 0);
  close_socket(peer);
}
