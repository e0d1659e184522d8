/* pthread_cancel ends a thread where the library blocks, and never where it closes. */
#include <pthread.h>

#include "files.h"
#include "observe.h"
#include "streams.h"

static uv_fs_t req;
static int ends[2];
static void (*action)(void);

static void* act_with_a_cancel_pending(void* unused) {
  OK(pthread_cancel(pthread_self()));
  action();
  mark("returned");
  pthread_testcancel();
  return unused;
}

static void expect(void (*body)(void), const char* marks) {
  pthread_t thread;
  void* result;
  action = body;
  OK(pthread_create(&thread, NULL, act_with_a_cancel_pending, NULL));
  OK(pthread_join(thread, &result));
  CHECK(result == PTHREAD_CANCELED);
  STREQ(trace(), marks);
}

static void close_file(void) {
  OK(uv_fs_close(NULL, &req, ends[0], NULL));
}

TEST(closing_a_file_gets_through) {
  ends[0] = open_file("/dev/null", O_RDONLY);
  expect(close_file, "returned");
}

static uv_tcp_t tcp;
static uv_udp_t udp;
static uv_pipe_t stream;
static uv_loop_t loop;

static void close_handles(void) {
  uv_close(HANDLE(&tcp), NULL);
  uv_close(HANDLE(&udp), NULL);
  uv_close(HANDLE(&stream), NULL);
}

TEST(closing_a_handle_gets_through) {
  OK(uv_tcp_init_ex(test_loop(), &tcp, AF_INET));
  OK(uv_udp_init_ex(test_loop(), &udp, AF_INET));
  init_pipe(&stream, "pipe", 0);
  OK(uv_pipe_bind(&stream, "socket"));
  expect(close_handles, "returned");
}

static void close_loop(void) {
  OK(uv_loop_close(&loop));
}

TEST(closing_a_loop_gets_through) {
  OK(uv_loop_init(&loop));
  expect(close_loop, "returned");
}

static void read_pipe(void) {
  static char byte;
  static uv_buf_t buffer = {&byte, 1};
  uv_fs_read(NULL, &req, ends[0], &buffer, 1, -1, NULL);
}

static void flood_pipe(void) {
  static uv_buf_t buffer;
  buffer = flood_buffer();
  uv_fs_write(NULL, &req, ends[1], &buffer, 1, -1, NULL);
}

TEST(reading_and_writing_a_file_are_cancelled) {
  OK(pipe(ends));
  expect(read_pipe, "");
  expect(flood_pipe, "");
  close(ends[0]), close(ends[1]);
}

static void open_fifo(void) {
  uv_fs_open(NULL, &req, "fifo", O_RDONLY, 0, NULL);
}

static void copy_fifo(void) {
  uv_fs_copyfile(NULL, &req, "fifo", "copy", 0, NULL);
}

TEST(opening_a_file_is_cancelled) {
  OK(mkfifo("fifo", 0600));
  expect(open_fifo, "");
  expect(copy_fifo, "");
}

static void try_flood(void) {
  static uv_buf_t buffer;
  buffer = flood_buffer();
  uv_try_write(STREAM(&stream), &buffer, 1);
}

static void block_in_write(void) {
  static uv_write_t write;
  static uv_buf_t buffer;
  buffer = flood_buffer();
  uv_write(&write, STREAM(&stream), &buffer, 1, NULL);
}

TEST(a_blocking_write_is_cancelled) {
  int peer = open_with_peer(&stream, 0);
  OK(uv_stream_set_blocking(STREAM(&stream), 1));
  expect(try_flood, "");
  expect(block_in_write, "");
  close(peer);
}

static void run(void) {
  uv_run(test_loop(), UV_RUN_DEFAULT);
}

TEST(a_waiting_loop_is_cancelled_and_can_run_again) {
  static uv_async_t async;
  start_async(&async, "woken", mark_async);
  expect(run, "");
  OK(uv_async_send(&async));
  RUN_UNTIL(traced("woken"));
}

/* The list of services is a file, so nothing is asked of the network. */
static void look_up(void) {
  static uv_getaddrinfo_t lookup;
  static const struct addrinfo numeric = {.ai_flags = AI_NUMERICHOST};
  if (uv_getaddrinfo(&loop, &lookup, NULL, "127.0.0.1", "echo", &numeric) == 0) uv_freeaddrinfo(lookup.addrinfo);
  pthread_testcancel();
}

static void cancel_a_lookup(void) {
  OK(uv_loop_init(&loop));
  expect(look_up, "");
  OK(uv_loop_close(&loop));
}

/* In a fork, because the C library leaks a descriptor. */
TEST_DIFFERS(a_lookup_with_a_cancel_pending_ends_only_its_thread, "libuv leaves the loop busy") {
  run_forked(cancel_a_lookup);
}
