/* Every family of handle, short of each resource in turn. */
#include "child.h"
#include "files.h"
#include "streams.h"
#include "sweep.h"

/* More than a request holds inline. */
enum { PIECES = 8 };

static int events;
static size_t bytes_read;
static uv_buf_t pieces[PIECES];

static void on_written(uv_write_t* write, int status) {
  (void) write;
  answered(status);
}

static void on_connected(uv_connect_t* connect, int status) {
  (void) connect;
  answered(status);
}

static void on_shut_down(uv_shutdown_t* shutdown, int status) {
  (void) shutdown;
  answered(status);
}

static void on_connection(uv_stream_t* server, int status) {
  (void) server;
  report(status);
  events++;
}

static void on_read(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  (void) stream;
  report(size == UV_EOF ? 0 : size);
  for (ssize_t i = 0; i < size; i++) EQ(buffer->base[i], 'a' + bytes_read++ % PIECES);
}

static const uv_buf_t* alphabet(void) {
  for (int i = 0; i < PIECES; i++) pieces[i] = uv_buf_init(&"abcdefgh"[i], 1);
  return pieces;
}

static int converse(void* speaker, void* listener) {
  static uv_write_t write;
  static uv_shutdown_t shutdown;
  bytes_read = 0;
  TRY(uv_read_start(listener, lend_buffer, on_read));
  SUBMIT(uv_write(&write, speaker, alphabet(), PIECES, on_written));
  COMPLETE(uv_shutdown(&shutdown, speaker, on_shut_down));
  AWAIT(!uv_is_active(listener));
  EQ(bytes_read, PIECES);
  return 0;
}

static int accept_and_converse(void* server, void* client, void* accepted) {
  events = 0;
  AWAIT(events > 0 && unanswered == 0);
  TRY(uv_accept(server, accepted));
  return converse(client, accepted);
}

SWEEP(loops) {
  uv_loop_t loop;
  TRY(uv_loop_init(&loop));
  int status = uv_loop_fork(&loop);
  OK(uv_loop_close(&loop));
  return status;
}

SWEEP(tcp) {
  static uv_tcp_t server, client, accepted;
  static uv_connect_t connect;
  struct sockaddr_in address = any_loopback_port();
  int size = sizeof(address);
  TRY(uv_tcp_init_ex(test_loop(), &server, AF_INET));
  TRY(uv_tcp_bind(&server, ADDRESS(&address), 0));
  TRY(uv_listen(STREAM(&server), 1, on_connection));
  OK(uv_tcp_getsockname(&server, ADDRESS(&address), &size));
  init_tcp(&client, "client");
  init_tcp(&accepted, "accepted");
  SUBMIT(uv_tcp_connect(&connect, &client, ADDRESS(&address), on_connected));
  return accept_and_converse(&server, &client, &accepted);
}

TEST_DIFFERS(a_refused_watch_does_not_pass_for_a_connection, "libuv aborts") {
  static uv_tcp_t full_server, client;
  static uv_connect_t connect = {.data = "connect"};
  struct sockaddr_in address = bind_loopback(&full_server, "server");
  OK(listen(descriptor_of(&full_server), 0));
  int only_client = dial(address);
  init_tcp(&client, "client");
  OK(uv_tcp_connect(&connect, &client, ADDRESS(&address), mark_connect));
  refuse_nth(WATCH, 0);
  step();
  CHECK(has_refused);
  STREQ(trace(), "");
  OK(close(only_client));
}

SWEEP(named_pipes) {
  static uv_pipe_t server, client, accepted;
  static uv_connect_t connect;
  init_pipe(&server, "server", 0);
  init_pipe(&client, "client", 0);
  init_pipe(&accepted, "accepted", 0);
  TRY(uv_pipe_bind(&server, "socket"));
  TRY(uv_pipe_chmod(&server, UV_READABLE));
  TRY(uv_listen(STREAM(&server), 1, on_connection));
  SUBMIT(uv_pipe_connect2(&connect, &client, "socket", strlen("socket"), 0, on_connected));
  return accept_and_converse(&server, &client, &accepted);
}

/* A descriptor that a handle refuses is still the caller's. */
static int open_pair(uv_pipe_t pipes[2], int ipc) {
  int ends[2], status = 0;
  TRY(uv_socketpair(SOCK_STREAM, 0, ends, 0, 0));
  for (int i = 0; i < 2; i++) {
    init_pipe(&pipes[i], "pipe", ipc);
    if (status == 0) status = uv_pipe_open(&pipes[i], ends[i]);
    if (status != 0) OK(close(ends[i]));
  }
  return status;
}

SWEEP(passed_handles) {
  static uv_pipe_t channel[2], passed[2], arrived[3];
  static uv_write_t writes[COUNT(arrived)];
  TRY(open_pair(channel, 1));
  TRY(open_pair(passed, 0));
  bytes_read = 0;
  TRY(uv_read_start(STREAM(&channel[1]), lend_buffer, on_read));
  for (size_t i = 0; i < COUNT(writes); i++)
    SUBMIT(uv_write2(&writes[i], STREAM(&channel[0]), alphabet(), PIECES, STREAM(&passed[0]), on_written));
  AWAIT(bytes_read == COUNT(writes) * PIECES);
  EQ(uv_pipe_pending_count(&channel[1]), COUNT(arrived));
  for (size_t i = 0; i < COUNT(arrived); i++) {
    init_pipe(&arrived[i], "arrived", 0);
    TRY(uv_accept(STREAM(&channel[1]), STREAM(&arrived[i])));
  }
  return converse(&arrived[0], &passed[1]);
}

SWEEP(terminals) {
  static uv_tty_t tty;
  int master = posix_openpt(O_RDWR | O_NOCTTY), fd;
  if (master < 0) skip("a pseudo-terminal");
  OK(unlockpt(master));
  int slave = real_open(ptsname(master), O_RDWR | O_NOCTTY);
  int status = uv_tty_init(test_loop(), &tty, slave, 0);
  /* The handle owns the descriptor only if it could not open the terminal again. */
  if (status != 0 || (OK(uv_fileno(HANDLE(&tty), &fd)), fd != slave)) OK(close(slave));
  OK(close(master));
  return status;
}

static void on_sent(uv_udp_send_t* send, int status) {
  (void) send;
  answered(status);
}

static void on_datagram(uv_udp_t* udp, ssize_t size, const uv_buf_t* buffer, const struct sockaddr* from,
                        unsigned flags) {
  (void) udp, (void) from, (void) flags;
  on_read(NULL, size, buffer);
}

static void lend_batch_buffer(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  static char room[64 << 10];
  (void) handle, (void) suggested;
  *buffer = uv_buf_init(room, sizeof(room));
}

SWEEP(udp) {
  static uv_udp_t sender, receiver;
  static uv_udp_send_t send;
  struct sockaddr_in address = any_loopback_port();
  int size = sizeof(address);
  TRY(uv_udp_init_ex(test_loop(), &receiver, AF_INET | UV_UDP_RECVMMSG));
  TRY(uv_udp_bind(&receiver, ADDRESS(&address), 0));
  OK(uv_udp_getsockname(&receiver, ADDRESS(&address), &size));
  TRY(uv_udp_recv_start(&receiver, lend_batch_buffer, on_datagram));
  OK(uv_udp_init(test_loop(), &sender));
  bytes_read = 0;
  COMPLETE(uv_udp_send(&send, &sender, alphabet(), PIECES, ADDRESS(&address), on_sent));
  AWAIT(bytes_read == PIECES);
  return 0;
}

static void on_ready(uv_poll_t* poll, int status, int ready) {
  char byte;
  report(status);
  if (status != 0) return;
  EQ(ready, UV_READABLE);
  EQ(read(descriptor_of(poll), &byte, 1), 1);
  events++;
}

static int poll_for_a_byte(int ends[2]) {
  static uv_poll_t poll;
  events = 0;
  TRY(uv_poll_init(test_loop(), &poll, ends[0]));
  TRY(uv_poll_start(&poll, UV_READABLE, on_ready));
  step();
  TRY(reported_error);
  send_bytes(ends[1], "x");
  AWAIT(events > 0);
  return 0;
}

SWEEP(polls) {
  int ends[2];
  TRY(uv_pipe(ends, 0, 0));
  int status = poll_for_a_byte(ends);
  uv_walk(test_loop(), close_unless_closing, NULL);
  for (int i = 0; i < 2; i++) OK(close(ends[i]));
  return status;
}

static void on_signal(uv_signal_t* signal, int number) {
  (void) signal, (void) number;
  events++;
}

static void on_wake(uv_async_t* async) {
  (void) async;
  events++;
}

SWEEP(signals_and_wake_ups) {
  static uv_signal_t signal;
  static uv_async_t async;
  events = 0;
  TRY(uv_async_init(test_loop(), &async, on_wake));
  TRY(uv_signal_init(test_loop(), &signal));
  TRY(uv_signal_start(&signal, on_signal, SIGUSR1));
  OK(raise(SIGUSR1));
  OK(uv_async_send(&async));
  AWAIT(events == 2);
  return 0;
}

static void on_exited(uv_process_t* process, int64_t status, int signal) {
  (void) process;
  CHECK(status == 0 && signal == 0);
  answered(0);
}

SWEEP(children) {
  static uv_process_t process;
  static uv_pipe_t input, output;
  uv_stdio_container_t stdio[] = {create_pipe(&input, UV_READABLE_PIPE),
                                  create_pipe(&output, UV_WRITABLE_PIPE), inherit_fd(2)};
  uv_process_options_t options = {on_exited, "sh", ARGS("sh", "-c", "printf $TEXT"), ARGS("TEXT=abcdefgh"),
                                  .cwd = ".", .stdio_count = COUNT(stdio), .stdio = stdio};
  bytes_read = 0;
  COMPLETE(uv_spawn(test_loop(), &process, &options));
  TRY(uv_read_start(STREAM(&output), lend_buffer, on_read));
  AWAIT(bytes_read == PIECES);
  return 0;
}

static void on_change(uv_fs_event_t* watcher, const char* name, int kinds, int status) {
  (void) watcher, (void) kinds;
  report(status);
  int were_some_lost = name == NULL;
  events += were_some_lost || strcmp(name, "old/new/newer") == 0;
}

SWEEP(directory_watchers) {
  static uv_fs_event_t watcher;
  events = 0;
  rmdir("old/new/newer");
  rmdir("old/new");
  mkdir("old", 0700);
  OK(uv_fs_event_init(test_loop(), &watcher));
  TRY(uv_fs_event_start(&watcher, on_change, ".", UV_FS_EVENT_RECURSIVE));
  OK(mkdir("old/new", 0700));
  OK(mkdir("old/new/newer", 0700));
  AWAIT(events > 0);
  return 0;
}

static void on_polled(uv_fs_poll_t* watcher, int status, const uv_stat_t* before, const uv_stat_t* after) {
  (void) watcher, (void) before, (void) after;
  report(status == UV_ENOENT ? 0 : status);
  events++;
}

SWEEP(file_pollers) {
  static uv_fs_poll_t watcher;
  events = 0;
  rmdir("watched");
  OK(uv_fs_poll_init(test_loop(), &watcher));
  TRY(uv_fs_poll_start(&watcher, on_polled, "watched", 1));
  AWAIT(events == 1);
  OK(mkdir("watched", 0700));
  AWAIT(events == 2);
  return 0;
}
