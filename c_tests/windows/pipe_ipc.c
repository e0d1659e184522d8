/* The bytes on an IPC pipe, which must be libuv's, and sockets that go to another process. */
#include "named_pipes.h"

#include "child.h"

enum { HAS_DATA = 1, HAS_SOCKET = 2, IS_CONNECTION = 4 };

struct header {
  uint32_t flags, ignored, data_length, zero;
};

struct socket_frame {
  struct header header;
  WSAPROTOCOL_INFOW description;
  uint32_t bind_error;
};

static uv_pipe_t channel, far_end;
static uv_tcp_t sent, rival, received;
static uv_write_t writes[2];

static void send_socket(uv_write_t* write, uv_tcp_t* tcp, char* text) {
  uv_buf_t buffer = text_buffer(text);
  write->data = "sent";
  OK(uv_write2(write, STREAM(&channel), &buffer, 1, STREAM(tcp), mark_write));
}

static void accept_socket(uv_pipe_t* from) {
  EQ(uv_pipe_pending_count(from), 1);
  EQ(uv_pipe_pending_type(from), UV_TCP);
  init_tcp(&received, "received");
  OK(uv_accept(STREAM(from), STREAM(&received)));
  EQ(uv_pipe_pending_type(from), UV_UNKNOWN_HANDLE);
}

static void expect_socket_frame(HANDLE peer, uint32_t flags, uint32_t bind_error) {
  struct socket_frame frame;
  take_bytes(peer, &frame, sizeof(frame));
  OK(memcmp(&frame.header, &(struct header){flags, 0, 1, 0}, sizeof(frame.header)));
  EQ(frame.bind_error, bind_error);
  expect_text(peer, "x");
  OK(closesocket(WSASocketW(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, &frame.description, 0, 0)));
  run_loop();
}

TEST(frames_go_out_in_libuvs_format) {
  static uv_tcp_t connection;
  HANDLE peer = open_with_server(&channel, FILE_FLAG_OVERLAPPED, 1);
  char frame[21];
  OK(write_named(&writes[1], "write", &channel, text_buffer("hello")));
  take_bytes(peer, frame, sizeof(frame));
  OK(memcmp(frame, "\1\0\0\0\0\0\0\0\5\0\0\0\0\0\0\0hello", sizeof(frame)));

  struct sockaddr_in address = bind_loopback(&sent, "server");
  send_socket(&writes[0], &sent, "x");
  expect_socket_frame(peer, HAS_DATA | HAS_SOCKET, 0);

  init_tcp(&rival, "rival");
  OK(uv_tcp_bind(&rival, ADDRESS(&address), 0));
  send_socket(&writes[0], &rival, "x");
  expect_socket_frame(peer, HAS_DATA | HAS_SOCKET, WSAEADDRINUSE);

  int remote = open_tcp_with_peer(&connection);
  send_socket(&writes[0], &connection, "x");
  expect_socket_frame(peer, HAS_DATA | HAS_SOCKET | IS_CONNECTION, 0);
  closesocket(remote);
  CloseHandle(peer);
}

TEST_DIFFERS(a_frame_may_come_a_little_at_a_time, "libuv aborts on an IPC pipe that is not overlapped") {
  struct socket_frame frame = {.header = {HAS_DATA | HAS_SOCKET | IS_CONNECTION, 0, 4, 0}};
  HANDLE peer = open_with_server(&channel, 0, 1);
  int ends[2];
  connect_tcp_pair(ends);
  OK(WSADuplicateSocketW(ends[0], GetCurrentProcessId(), &frame.description));
  start_marking_reads(&channel);
  put_bytes(peer, &(struct header){0}, sizeof(struct header));
  for (size_t at = 0; at < sizeof(frame); at += 12) {
    put_bytes(peer, (char*) &frame + at, 12);
    run_for(1);
  }
  put_text(peer, "ab");
  RUN_UNTIL(traced("ab"));
  accept_socket(&channel);
  put_text(peer, "cd");
  send_bytes(ends[1], "tcp");
  RUN_UNTIL(traced("cd"));
  OK(uv_read_start(STREAM(&received), lend_buffer, mark_read));
  RUN_UNTIL(traced("tcp"));
  STREQ(trace(), "ab cd tcp");
  for (int i = 0; i < 2; i++) closesocket(ends[i]);
  CloseHandle(peer);
}

/* Returns what the reader makes of these bytes and then the end. */
static const char* reading_of(const void* bytes, size_t size) {
  size_t before = strlen(trace());
  HANDLE peer = open_with_server(&channel, FILE_FLAG_OVERLAPPED, 1);
  put_bytes(peer, bytes, size);
  CloseHandle(peer);
  start_marking_reads(&channel);
  run_loop();
  EQ(uv_pipe_pending_count(&channel), 0);
  uv_close(HANDLE(&channel), NULL);
  run_loop();
  return trace() + before + (before > 0);
}

TEST(a_malformed_header_ends_the_connection) {
  struct header headers[] = {{8, 0, 0, 0}, {HAS_DATA, 0, 1, 7}, {0, 0, 1, 0}, {IS_CONNECTION, 0, 0, 0}};
  for (size_t i = 0; i < COUNT(headers); i++) STREQ(reading_of(&headers[i], sizeof(*headers)), "read:ECONNABORTED");
}

TEST_DIFFERS(a_frame_is_not_trusted, "libuv spins on data that never comes, and takes any socket") {
  struct socket_frame frame = {.header = {HAS_SOCKET, 0, 0, 0}};
  STREQ(reading_of(&frame, sizeof(frame)), "read:ECONNABORTED");
  STREQ(reading_of(&frame, 7), "read:EOF");
  STREQ(reading_of(&frame, 100), "read:EOF");
  STREQ(reading_of("\1\0\0\0\0\0\0\0\xff\xff\xff\xff\0\0\0\0short", 21), "short read:EOF");
}

TEST(only_a_bound_tcp_socket_can_be_sent_and_only_over_ipc) {
  static uv_pipe_t plain, plain_peer;
  uv_buf_t buffer = text_buffer("x");
  open_pipe_pair(&channel, &far_end, 1);
  open_pipe_pair(&plain, &plain_peer, 0);
  init_tcp(&rival, "unbound");
  bind_loopback(&sent, "server");
  EQ(uv_write2(&writes[0], STREAM(&channel), &buffer, 1, STREAM(&rival), NULL), UV_ENOTSUP);
  EQ(uv_write2(&writes[0], STREAM(&channel), &buffer, 1, STREAM(&plain), NULL), UV_ENOTSUP);
  EQ(uv_write2(&writes[0], STREAM(&plain), &buffer, 1, STREAM(&sent), NULL), UV_EINVAL);
  EQ(uv_accept(STREAM(&channel), STREAM(&rival)), UV_EAGAIN);
}

static void mark_if_with_socket(uv_stream_t* pipe, ssize_t size, const uv_buf_t* buffer) {
  if (size < 0 || uv_pipe_pending_count((uv_pipe_t*) pipe) > 0) mark_read(pipe, size, buffer);
}

TEST(a_socket_may_be_closed_while_its_write_waits) {
  open_pipe_pair(&channel, &far_end, 1);
  int remote = open_tcp_with_peer(&sent);
  OK(write_named(&writes[0], "flood", &channel, uv_buf_init(flood_buffer().base, 1 << 20)));
  send_socket(&writes[1], &sent, "socket");
  uv_close(HANDLE(&sent), mark_closed);
  RUN_UNTIL(traced("closed"));
  OK(uv_read_start(STREAM(&far_end), lend_buffer, mark_if_with_socket));
  RUN_UNTIL(traced("socket"));
  accept_socket(&far_end);
  OK(write_named(&writes[0], "reply", &received, text_buffer("still open")));
  expect_bytes(remote, "still open");
  closesocket(remote);
}

TEST(a_socket_that_is_never_accepted_closes_with_the_pipe) {
  char byte;
  open_pipe_pair(&channel, &far_end, 1);
  int remote = open_tcp_with_peer(&sent);
  send_socket(&writes[0], &sent, "socket");
  start_marking_reads(&far_end);
  RUN_UNTIL(traced("socket"));
  uv_close(HANDLE(&sent), NULL);
  uv_close(HANDLE(&far_end), NULL);
  run_loop();
  CHECK(recv(remote, &byte, 1, 0) <= 0);
  closesocket(remote);
}

HELPER(return_socket) {
  init_pipe(&channel, "channel", 1);
  OK(uv_pipe_open(&channel, 3));
  start_marking_reads(&channel);
  RUN_UNTIL(traced("there"));
  accept_socket(&channel);
  OK(write_named(&writes[0], "greeting", &received, text_buffer("child")));
  send_socket(&writes[1], &received, "back");
  RUN_UNTIL(traced("sent") && traced("greeting"));
  return 0;
}

TEST(a_socket_goes_to_a_child_and_back) {
  static struct child child;
  int remote = open_tcp_with_peer(&sent);
  init_pipe(&channel, "channel", 1);
  uv_stdio_container_t stdio[] = {{UV_IGNORE, {0}}, inherit_fd(1), inherit_fd(2),
                                  {UV_CREATE_PIPE | UV_READABLE_PIPE | UV_WRITABLE_PIPE, {.stream = STREAM(&channel)}}};
  OK(start_child(&child, OPTIONS(.args = SELF("return_socket"), WITH(stdio))));
  send_socket(&writes[0], &sent, "there");
  start_marking_reads(&channel);
  run_loop();
  STREQ(trace(), "sent back read:EOF");
  EQ(child.status, 0);
  accept_socket(&channel);
  OK(write_named(&writes[0], "greeting", &received, text_buffer(" parent")));
  expect_bytes(remote, "child parent");
  closesocket(remote);
}
