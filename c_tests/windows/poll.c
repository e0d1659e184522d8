/* Poll handles on Windows: sockets of every origin, and changes while a wait is under way. */
#include <fcntl.h>
#include <io.h>

#include "imports.h"
#include "streams.h"

static uv_poll_t watcher, other;
static int ends[2];

/* Marks the events as letters, or the error, and stops. */
static void mark_once(uv_poll_t* poll, int status, int events) {
  char letters[5] = "";
  for (int bit = 0; bit < 4; bit++)
    if (events & 1 << bit) letters[strlen(letters)] = "rwdp"[bit];
  mark_status(letters, status);
  OK(uv_poll_stop(poll));
}

static void watch(int socket, int events) {
  OK(uv_poll_init_socket(test_loop(), &watcher, socket));
  OK(uv_poll_start(&watcher, events, mark_once));
}

static void close_ends(void) {
  OK(close_socket(ends[0]));
  OK(close_socket(ends[1]));
}

/* Expects no event while the socket is empty, and one when it is not. */
static void check_readable(void) {
  step();
  STREQ(trace(), "");
  send_bytes(ends[1], "x");
  run_loop();
  STREQ(trace(), "r");
}

TEST(a_descriptor_of_the_c_runtime_may_hold_a_socket) {
  connect_pair(ends);
  int descriptor = _open_osfhandle(ends[0], 0);
  OK(uv_poll_init(test_loop(), &watcher, descriptor));
  EQ(descriptor_of(&watcher), ends[0]);
  OK(uv_poll_start(&watcher, UV_READABLE, mark_once));
  check_readable();
  OK(_close(descriptor));
  OK(close_socket(ends[1]));
}

TEST(only_sockets_can_be_polled) {
  int file = _open("file", O_CREAT | O_RDWR, 0600);
  CHECK(uv_poll_init(test_loop(), &watcher, file) < 0);
  OK(_close(file));
  EQ(uv_poll_init(test_loop(), &watcher, file), UV_ENOTSOCK);
  EQ(uv_poll_init(test_loop(), &watcher, -1), UV_ENOTSOCK);
  EQ(uv_poll_init_socket(test_loop(), &watcher, INVALID_SOCKET), UV_ENOTSOCK);
}

TEST(a_socket_of_another_port_can_be_polled) {
  connect_pair(ends);
  HANDLE port = CreateIoCompletionPort((HANDLE) (intptr_t) ends[0], NULL, 0, 0);
  watch(ends[0], UV_READABLE);
  check_readable();
  CHECK(CloseHandle(port));
  close_ends();
}

TEST(a_listener_is_readable_when_a_client_waits) {
  static uv_tcp_t server;
  struct sockaddr_in address = bind_loopback(&server, "server");
  OK(listen(descriptor_of(&server), 1));
  watch(descriptor_of(&server), UV_READABLE);
  int client = dial(address);
  run_loop();
  STREQ(trace(), "r");
  close_socket(client);
}

TEST(a_refused_connection_is_writable) {
  static uv_tcp_t deaf;
  struct sockaddr_in address = bind_loopback(&deaf, "deaf");
  int client = new_socket(AF_INET, SOCK_STREAM);
  OK(uv_poll_init_socket(test_loop(), &watcher, client));
  EQ(connect(client, ADDRESS(&address), sizeof(address)), SOCKET_ERROR);
  OK(uv_poll_start(&watcher, UV_WRITABLE, mark_once));
  run_loop();
  STREQ(trace(), "w");
  EQ(socket_option(client, SOL_SOCKET, SO_ERROR), WSAECONNREFUSED);
  close_socket(client);
}

TEST(the_events_can_change_during_a_wait) {
  connect_pair(ends);
  watch(ends[0], UV_READABLE);
  step();
  OK(uv_poll_start(&watcher, UV_WRITABLE, mark_once));
  run_loop();
  STREQ(trace(), "w");
  close_ends();
}

TEST(an_event_that_is_no_longer_wanted_is_dropped) {
  connect_pair(ends);
  watch(ends[0], UV_WRITABLE);
  OK(uv_poll_start(&watcher, UV_READABLE, mark_once));
  check_readable();
  close_ends();
}

TEST_DIFFERS(a_handle_that_restarts_in_every_iteration_gets_its_events, "libuv does not promise it") {
  connect_pair(ends);
  watch(ends[0], UV_READABLE);
  send_bytes(ends[1], "x");
  while (!traced("r")) {
    for (int i = 0; i < 3; i++) {
      OK(uv_poll_stop(&watcher));
      OK(uv_poll_start(&watcher, UV_READABLE, mark_once));
    }
    step();
  }
  close_ends();
}

TEST(a_second_handle_takes_over_a_socket) {
  connect_pair(ends);
  OK(uv_poll_init_socket(test_loop(), &other, ends[0]));
  OK(uv_poll_start(&other, UV_READABLE, mark_once));
  step();
  uv_close(HANDLE(&other), NULL);
  watch(ends[0], UV_READABLE);
  check_readable();
  close_ends();
}

TEST(the_socket_may_be_closed_right_after_a_stop) {
  char byte;
  connect_pair(ends);
  watch(ends[0], UV_READABLE);
  step();
  OK(uv_poll_stop(&watcher));
  OK(close_socket(ends[0]));
  EQ(recv(ends[1], &byte, 1, 0), 0);
  uv_close(HANDLE(&watcher), NULL);
  run_loop();
  STREQ(trace(), "");
  close_socket(ends[1]);
}

TEST(closing_the_socket_stops_the_handle) {
  connect_pair(ends);
  watch(ends[0], UV_READABLE);
  step();
  close_ends();
  run_loop();
  STREQ(trace(), "");
  OK(uv_poll_start(&watcher, UV_READABLE, mark_once));
  run_loop();
  STREQ(trace(), ":ENOTSOCK");
}

static void wait_for_the_next(uv_poll_t* poll, int status, int events) {
  static int calls;
  if (calls++ > 0) return mark_once(poll, status, events);
  RUN_UNTIL(traced("w"));
}

TEST_DIFFERS(run_nests_in_a_poll_callback, "libuv waits again only after the callback") {
  connect_pair(ends);
  OK(uv_poll_init_socket(test_loop(), &watcher, ends[0]));
  OK(uv_poll_start(&watcher, UV_WRITABLE, wait_for_the_next));
  run_loop();
  STREQ(trace(), "w");
  close_ends();
}

static SOCKET upper_layer;

/* A layered provider that hides the base socket, but names the one to poll. */
static int WSAAPI control_layered(SOCKET socket, DWORD code, void* input, DWORD input_size, void* output,
                                  DWORD output_size, DWORD* written, OVERLAPPED* overlapped,
                                  LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  if (socket != upper_layer)
    return WSAIoctl(socket, code, input, input_size, output, output_size, written, overlapped, routine);
  if (code != SIO_BSP_HANDLE_POLL) return socket_error(WSAEINVAL);
  *(SOCKET*) output = ends[0];
  *written = sizeof(SOCKET);
  return 0;
}

TEST_DIFFERS(a_layered_socket_is_polled_through_its_base, "it replaces a call that Gyre makes") {
  connect_pair(ends);
  upper_layer = new_socket(AF_INET, SOCK_DGRAM);
  REPLACE_IMPORT(WSAIoctl, control_layered);
  watch(upper_layer, UV_READABLE);
  check_readable();
  close_socket(upper_layer);
  close_ends();
}

static BOOL WINAPI refuse_socket(void) {
  SetLastError(ERROR_INVALID_HANDLE);
  return FALSE;
}

TEST_DIFFERS(a_socket_that_the_driver_does_not_know_is_polled_too, "it replaces a call that Gyre makes") {
  connect_pair(ends);
  REPLACE_IMPORT(DeviceIoControl, refuse_socket);
  watch(ends[0], UV_PRIORITIZED);
  uv_sleep(30);
  OK(uv_poll_start(&watcher, UV_READABLE, mark_once));
  check_readable();
  close_ends();
}
