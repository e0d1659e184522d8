/* Passing handles over IPC pipes. */
#include <fcntl.h>
#include "openpty.h"

#include "streams.h"

static uv_pipe_t sender, receiver;
static uv_tcp_t tcp, received;
static uv_write_t writing = {.data = "write"};

static void open_channel(void) {
  open_pipe_pair(&sender, &receiver, 1);
  OK(uv_read_start(STREAM(&receiver), lend_buffer, mark_read));
}

static int send_handle(uv_write_t* request, void* handle, uv_buf_t buffer) {
  return uv_write2(request, STREAM(&sender), &buffer, 1, handle, NULL);
}

TEST(a_connection_moves_to_the_other_end) {
  open_channel();
  EQ(sender.ipc, 1);
  EQ(uv_pipe_pending_type(&receiver), UV_UNKNOWN_HANDLE);
  int peer = open_tcp_with_peer(&tcp);
  OK(send_handle(&writing, &tcp, text_buffer("handle")));
  uv_close(HANDLE(&tcp), NULL);
  RUN_UNTIL(traced("handle"));
  EQ(uv_pipe_pending_count(&receiver), 1);
  EQ(uv_pipe_pending_type(&receiver), UV_TCP);
  init_tcp(&received, "received");
  OK(uv_accept(STREAM(&receiver), STREAM(&received)));
  EQ(uv_pipe_pending_count(&receiver), 0);
  CHECK(fcntl(descriptor_of(&received), F_GETFD) & FD_CLOEXEC);
  OK(write_named(&writing, "write", &received, text_buffer("moved")));
  expect_bytes(peer, "moved");
  close(peer);
}

TEST(a_bound_socket_can_listen_at_the_other_end) {
  uv_buf_t text = text_buffer("handle");
  open_channel();
  struct sockaddr_in address = bind_loopback(&tcp, "tcp");
  EQ(uv_try_write2(STREAM(&sender), &text, 1, STREAM(&tcp)), text.len);
  RUN_UNTIL(traced("handle"));
  init_tcp(&received, "server");
  OK(uv_accept(STREAM(&receiver), STREAM(&received)));
  OK(uv_listen(STREAM(&received), 1, mark_connection));
  int client = dial(address);
  RUN_UNTIL(traced("server"));
  close(client);
}

TEST(handles_of_each_kind_wait_in_order) {
  static union uv_any_handle sent[3], taken[30];
  static uv_write_t requests[COUNT(taken)];
  open_channel();
  OK(uv_tcp_init_ex(test_loop(), &sent[0].tcp, AF_INET));
  OK(uv_udp_init_ex(test_loop(), &sent[1].udp, AF_INET));
  close(open_with_peer(&sent[2].pipe, 0));
  for (size_t i = 0; i < COUNT(taken); i++) OK(send_handle(&requests[i], &sent[i % 3], text_buffer("x")));
  RUN_UNTIL(uv_pipe_pending_count(&receiver) == COUNT(taken));
  for (size_t i = 0; i < COUNT(taken); i++) {
    uv_handle_type type = uv_pipe_pending_type(&receiver);
    EQ(type, sent[i % 3].handle.type);
    if (type == UV_TCP) init_tcp(&taken[i].tcp, "tcp");
    if (type == UV_UDP) OK(uv_udp_init(test_loop(), &taken[i].udp));
    if (type == UV_NAMED_PIPE) init_pipe(&taken[i].pipe, "pipe", 0);
    OK(uv_accept(STREAM(&receiver), &taken[i].stream));
  }
  init_tcp(&received, "extra");
  EQ(uv_accept(STREAM(&receiver), STREAM(&received)), UV_EAGAIN);
}

static size_t bytes_read;

static void count_bytes(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  (void) stream, (void) buffer;
  CHECK(size >= 0);
  bytes_read += size;
}

/* The harness also checks that the two handles left waiting are closed with the pipe. */
TEST(a_long_write_sends_its_handle_once) {
  static uv_write_t queued;
  open_pipe_pair(&sender, &receiver, 1);
  OK(uv_tcp_init_ex(test_loop(), &tcp, AF_INET));
  OK(send_handle(&writing, &tcp, flood_buffer()));
  OK(send_handle(&queued, &tcp, text_buffer("x")));
  OK(uv_read_start(STREAM(&receiver), lend_buffer, count_bytes));
  RUN_UNTIL(bytes_read == FLOOD_SIZE + 1);
  EQ(uv_pipe_pending_count(&receiver), 2);
}

TEST(a_handle_closed_while_its_write_waits_fails_that_write) {
  static uv_write_t flood;
  uv_buf_t text = text_buffer("x");
  open_pipe_pair(&sender, &receiver, 1);
  OK(uv_tcp_init_ex(test_loop(), &tcp, AF_INET));
  OK(write_named(&flood, "flood", &sender, flood_buffer()));
  OK(uv_write2(&writing, STREAM(&sender), &text, 1, STREAM(&tcp), mark_write));
  uv_close(HANDLE(&tcp), NULL);
  OK(uv_read_start(STREAM(&receiver), lend_buffer, count_bytes));
  RUN_UNTIL(traced("write"));
  STREQ(trace(), "flood write:EBADF");
}

TEST(sending_needs_an_ipc_pipe_and_a_descriptor) {
  static uv_pipe_t plain;
  uv_buf_t text = text_buffer("x");
  open_channel();
  init_tcp(&tcp, "unopened");
  EQ(send_handle(&writing, &tcp, text), UV_EBADF);
  close(open_with_peer(&plain, 0));
  EQ(uv_write2(&writing, STREAM(&plain), &text, 1, STREAM(&sender), NULL), UV_EINVAL);
  EQ(uv_pipe_pending_count(&plain), 0);
  EQ(uv_pipe_pending_type(&plain), UV_UNKNOWN_HANDLE);
}

TEST(terminals_and_poll_handles_cannot_be_sent) {
  static uv_tty_t tty;
  static uv_poll_t watcher;
  int master, slave;
  if (openpty(&master, &slave, NULL, NULL, NULL) != 0) skip("a pseudo-terminal");
  open_channel();
  OK(uv_tty_init(test_loop(), &tty, slave, 0));
  OK(uv_poll_init(test_loop(), &watcher, master));
  EQ(send_handle(&writing, &tty, text_buffer("x")), UV_EBADF);
  EQ(send_handle(&writing, &watcher, text_buffer("x")), UV_EBADF);
  uv_close(HANDLE(&watcher), NULL);
  OK(close(slave));
  OK(close(master));
}

TEST(trying_to_send_needs_an_ipc_pipe_too) {
  static uv_pipe_t plain;
  uv_buf_t text = text_buffer("x");
  open_channel();
  int peer = open_with_peer(&plain, 0);
  EQ(uv_try_write2(STREAM(&plain), &text, 1, STREAM(&sender)), UV_EINVAL);
  close(peer);
}
