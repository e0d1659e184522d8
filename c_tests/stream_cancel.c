/* uv_cancel on a write, and uv_write_nwritten. */
#include "streams.h"

static socket_stream_t stream;
static uv_tcp_t client, server;
static uv_write_t writes[3];
static size_t written[COUNT(writes)];

static void note_written(uv_write_t* write, int status) {
  written[write - writes] = uv_write_nwritten(write);
  mark_write(write, status);
}

static void start_write(int index, char* name, void* stream, uv_buf_t buffer) {
  writes[index].data = name;
  OK(uv_write(&writes[index], stream, &buffer, 1, note_written));
}

static int cancel(int index) {
  return uv_cancel((uv_req_t*) &writes[index]);
}

/* Takes what has arrived, which must be the start of the flood, and returns its size. */
static size_t drain_flood(int peer) {
  static char bytes[65536];
  /* TCP sends the rest only as room is made. */
  int patience = UNIX_OR_WINDOWS(0, 300);
  size_t total = 0;
  for (ssize_t count; is_readable_within(peer, patience) && (count = recv(peer, bytes, sizeof(bytes), 0)) > 0;
       total += count)
    OK(memcmp(bytes, flood_buffer().base + total, count));
  return total;
}

TEST(a_finished_write_counts_all_its_bytes_and_keeps_its_result) {
  int peer = open_stream_with_peer(&stream);
  start_write(0, "small", &stream, text_buffer("hello"));
  OK(cancel(0));
  run_loop();
  STREQ(trace(), "small");
  EQ(written[0], 5);
  expect_bytes(peer, "hello");
  close_socket(peer);
}

TEST(a_half_sent_write_counts_exactly_what_the_peer_gets) {
  int peer = open_stream_with_peer(&stream);
  write_flood(&writes[0], "flood", &stream, note_written);
  OK(cancel(0));
  OK(cancel(0));
  STREQ(trace(), "");
  run_loop();
  STREQ(trace(), "flood:ECANCELED");
  CHECK(written[0] > 0 && written[0] < FLOOD_SIZE);
  EQ(drain_flood(peer), written[0]);
  EQ(uv_stream_get_write_queue_size(STREAM(&stream)), 0);
  close_socket(peer);
}

TEST(the_writes_behind_a_cancelled_one_go_on) {
  int peer = open_stream_with_peer(&stream);
  write_flood(&writes[0], "flood", &stream, note_written);
  start_write(1, "dropped", &stream, text_buffer("dropped"));
  start_write(2, "kept", &stream, text_buffer("kept"));
  OK(cancel(1));
  RUN_UNTIL(traced("dropped"));
  OK(cancel(0));
  size_t arrived = drain_flood(peer);
  run_loop();
  STREQ(trace(), "dropped:ECANCELED flood:ECANCELED kept");
  EQ(written[0], arrived);
  EQ(written[1], 0);
  expect_bytes(peer, "kept");
  close_socket(peer);
}

TEST(a_shutdown_follows_once_the_last_write_is_cancelled) {
  uv_shutdown_t shutdown = {.data = "shutdown"};
  int peer = open_stream_with_peer(&stream);
  write_flood(&writes[0], "flood", &stream, note_written);
  OK(uv_shutdown(&shutdown, STREAM(&stream), mark_shutdown));
  OK(cancel(0));
  run_loop();
  STREQ(trace(), "flood:ECANCELED shutdown");
  close_socket(peer);
}

TEST(cancelling_after_a_close_leaves_one_callback) {
  int peer = open_stream_with_peer(&stream);
  write_flood(&writes[0], "flood", &stream, note_written);
  uv_close(HANDLE(&stream), mark_closed);
  EQ(cancel(0), UV_EBUSY);
  run_loop();
  STREQ(trace(), "flood:ECANCELED stream:closed");
  EQ(drain_flood(peer), written[0]);
  close_socket(peer);
}

TEST(a_failed_write_counts_what_went_out) {
  int peer = open_stream_with_peer(&stream);
  ignore_sigpipe();
  write_flood(&writes[0], "flood", &stream, note_written);
  size_t arrived = drain_flood(peer);
  close_socket(peer);
  run_loop();
#ifdef _WIN32
  /* TCP takes more before it hears that the peer has gone. */
  CHECK(traced("flood:ECONNRESET") || traced("flood:ECONNABORTED"));
  CHECK(written[0] >= arrived && written[0] < FLOOD_SIZE);
#else
  STREQ(trace(), "flood:EPIPE");
  EQ(written[0], arrived);
#endif
}

TEST(a_write_can_be_cancelled_while_connecting) {
  uv_connect_t connect = {.data = "connect"};
  struct sockaddr_in address = bind_loopback(&server, "server");
  OK(listen(descriptor_of(&server), 1));
  init_tcp(&client, "client");
  OK(uv_tcp_connect(&connect, &client, ADDRESS(&address), mark_connect));
  start_write(0, "dropped", &client, text_buffer("dropped"));
  start_write(1, "kept", &client, text_buffer("kept"));
  OK(cancel(0));
  run_loop();
  STREQ(trace(), "connect dropped:ECANCELED kept");
  EQ(written[0], 0);
  int peer = accept(descriptor_of(&server), NULL, NULL);
  expect_bytes(peer, "kept");
  close_socket(peer);
}

TEST(the_only_write_can_be_cancelled_while_a_connection_is_refused) {
  uv_connect_t connect = {.data = "connect"};
  struct sockaddr_in address = bind_loopback(&server, "server");
  init_tcp(&client, "client");
  OK(uv_tcp_connect(&connect, &client, ADDRESS(&address), mark_connect));
  start_write(0, "dropped", &client, text_buffer("dropped"));
  OK(cancel(0));
  run_loop();
  STREQ(trace(), "connect:ECONNREFUSED dropped:ECANCELED");
}

TEST_DIFFERS(the_only_write_can_be_cancelled_while_connecting, "libuv hangs") {
  uv_connect_t connect = {.data = "connect"};
  struct sockaddr_in address = bind_loopback(&server, "server");
  OK(listen(descriptor_of(&server), 1));
  init_tcp(&client, "client");
  OK(uv_tcp_connect(&connect, &client, ADDRESS(&address), mark_connect));
  start_write(0, "dropped", &client, text_buffer("dropped"));
  OK(cancel(0));
  run_loop();
  STREQ(trace(), "connect dropped:ECANCELED");
}
