/* Streams, datagrams, terminals and polled descriptors. Nothing leaves the machine. */
#include "exercise.h"

static uv_buf_t greeting = {"hello", 5}, halves[] = {{"hel", 3}, {"lo", 2}};
static union uv_any_handle server, client, accepted;
static uv_connect_t connection;
static size_t received;

static void lend(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  static char space[2 << 16];
  (void) handle, (void) suggested;
  *buffer = uv_buf_init(space, sizeof(space));
}

static void count_bytes(uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
  (void) stream, (void) buffer;
  if (count == UV_EOF) expect(received == 10);
  else received += must(count);
}

static void on_connection(uv_stream_t* listener, int status) {
  must(status);
  must(uv_accept(listener, &accepted.stream));
  must(uv_read_start(&accepted.stream, lend, count_bytes));
  uv_unref(HANDLE(listener));
}

static void on_written(uv_write_t* write, int status) {
  (void) write;
  must(status);
}

static void on_shutdown(uv_shutdown_t* shutdown, int status) {
  (void) shutdown;
  must(status);
}

static void on_connected(uv_connect_t* connect, int status) {
  static uv_write_t writes[2];
  static uv_shutdown_t shutdown;
  static uv_tcp_t passed;
  must(status);
  must(uv_write(&writes[0], connect->handle, halves, 2, on_written));
  if (connect->handle->type == UV_NAMED_PIPE) must(uv_tcp_init_ex(loop, &passed, AF_INET));
  must(uv_write2(&writes[1], connect->handle, &greeting, 1, passed.loop ? STREAM(&passed) : NULL, on_written));
  must(uv_shutdown(&shutdown, connect->handle, on_shutdown));
}

static struct sockaddr* loopback(void) {
  static struct sockaddr_in address;
  must(uv_ip4_addr("127.0.0.1", 0, &address));
  return (struct sockaddr*) &address;
}

void use_tcp(void) {
  struct sockaddr* address = loopback();
  int size = sizeof(struct sockaddr_in);
  must(uv_tcp_init(loop, &server.tcp) | uv_tcp_init(loop, &client.tcp) | uv_tcp_init(loop, &accepted.tcp));
  must(uv_tcp_bind(&server.tcp, address, 0));
  must(uv_listen(&server.stream, 1, on_connection));
  must(uv_tcp_getsockname(&server.tcp, address, &size));
  must(uv_tcp_nodelay(&client.tcp, 1) | uv_tcp_keepalive(&client.tcp, 1, 60));
  must(uv_tcp_connect(&connection, &client.tcp, address, on_connected));
  run();
  must(uv_tcp_getpeername(&accepted.tcp, address, &size));
}

void use_pipes(void) {
  must(uv_pipe_init(loop, &server.pipe, 0) | uv_pipe_init(loop, &client.pipe, 1) |
       uv_pipe_init(loop, &accepted.pipe, 1));
  must(uv_pipe_bind(&server.pipe, "socket"));
  must(uv_pipe_chmod(&server.pipe, UV_READABLE));
  must(uv_listen(&server.stream, 1, on_connection));
  uv_pipe_connect(&connection, &client.pipe, "socket", on_connected);
  run();
  must(uv_pipe_pending_count(&accepted.pipe) - 1);
}

static void on_datagram(uv_udp_t* udp, ssize_t count, const uv_buf_t* buffer, const struct sockaddr* from,
                        unsigned flags) {
  (void) buffer, (void) from, (void) flags;
  if (must(count) > 0) uv_unref(HANDLE(udp));
}

static void on_sent(uv_udp_send_t* send, int status) {
  (void) send;
  must(status);
}

static void send_to_self(uv_udp_t* udp, unsigned flags) {
  struct sockaddr* address = loopback();
  uv_udp_send_t sends[3];
  must(uv_udp_init_ex(loop, udp, AF_INET | flags));
  must(uv_udp_bind(udp, address, UV_UDP_REUSEADDR));
  must(uv_udp_getsockname(udp, address, &(int){sizeof(struct sockaddr_in)}));
  must(uv_udp_recv_start(udp, lend, on_datagram));
  for (int i = 0; i < 3; i++) must(uv_udp_send(&sends[i], udp, &greeting, 1, address, on_sent));
  run();
  must(uv_udp_connect(udp, address));
}

void use_udp(void) {
  send_to_self(&server.udp, 0);
  send_to_self(&client.udp, UV_UDP_RECVMMSG);
}

void use_terminal(void) {
  uv_write_t write;
  must(uv_guess_handle(terminal) == UV_TTY ? 0 : -1);
  must(uv_tty_init(loop, &client.tty, terminal, 0));
  must(uv_tty_set_mode(&client.tty, UV_TTY_MODE_RAW));
  must(uv_tty_get_winsize(&client.tty, &(int){0}, &(int){0}));
  must(uv_write(&write, &client.stream, &greeting, 1, on_written));
  run();
  must(uv_tty_reset_mode());
}

static void on_ready(uv_poll_t* poll, int status, int events) {
  must(status);
  expect(events == UV_WRITABLE);
  must(uv_poll_start(poll, UV_READABLE, on_ready));
  uv_unref(HANDLE(poll));
}

void use_poll(void) {
  int ends[2];
  must(uv_socketpair(SOCK_STREAM, 0, ends, 0, 0));
  must(uv_poll_init(loop, &client.poll, ends[0]));
  must(uv_poll_start(&client.poll, UV_WRITABLE, on_ready));
  run();
  must(uv_pipe(ends, UV_NONBLOCK_PIPE, 0));
  must(uv_pipe_init(loop, &server.pipe, 0));
  must(uv_pipe_open(&server.pipe, ends[1]));
  must(uv_try_write(&server.stream, &greeting, 1));
}
