/* UDP on Windows: ICMP's complaints, overlapped sends, and sockets that belong to another port. */
#include "datagrams.h"
#include "imports.h"
#include "named.h"

static struct endpoint receiver, sender;
static uv_udp_send_t requests[3];

static void set_up(void) {
  bind_endpoint(&receiver, "127.0.0.1", 0);
  bind_endpoint(&sender, "127.0.0.1", 0);
}

static void mark_sent(uv_udp_send_t* request, int status) {
  mark_status(request->data, status);
}

static void queue(int index, char* text, uv_udp_send_cb on_sent) {
  uv_buf_t buffer = uv_buf_init(text, strlen(text));
  requests[index].data = text;
  OK(uv_udp_send(&requests[index], &sender.udp, &buffer, 1, &receiver.address, on_sent));
}

static void receive(int total) {
  start_receiving(&receiver);
  await_datagrams(total);
}

TEST(a_port_cannot_be_balanced) {
  set_address(&receiver, "127.0.0.1", 0);
  OK(uv_udp_init(test_loop(), &receiver.udp));
  EQ(uv_udp_bind(&receiver.udp, &receiver.address, UV_UDP_REUSEPORT), UV_ENOTSUP);
}

TEST(an_adopted_socket_shares_its_port_on_request) {
  int socket = new_socket(AF_INET, SOCK_DGRAM);
  OK(uv_udp_init(test_loop(), &receiver.udp));
  EQ(uv_udp_open_ex(&receiver.udp, socket, UV_UDP_REUSEPORT), UV_ENOTSUP);
  OK(uv_udp_open_ex(&receiver.udp, socket, UV_UDP_REUSEADDR));
  EQ(option_of(&receiver, SOL_SOCKET, SO_REUSEADDR), 1);
}

TEST(an_idle_handle_holds_no_buffer) {
  set_up();
  start_receiving(&receiver);
  step();
  EQ(inbox.lent, 0);
  send_text(&sender, &receiver, "x");
  await_datagrams(1);
  step();
  EQ(inbox.lent, 0);
}

TEST(closing_frees_the_port_at_once) {
  set_up();
  start_receiving(&receiver);
  step();
  uv_close(HANDLE(&receiver.udp), NULL);
  int successor = new_socket(AF_INET, SOCK_DGRAM);
  OK(bind(successor, &receiver.address, sizeof(receiver.four)));
  close_socket(successor);
}

TEST(a_closed_port_does_not_end_receiving) {
  static struct endpoint gone;
  set_up();
  bind_endpoint(&gone, "127.0.0.1", 0);
  uv_close(HANDLE(&gone.udp), NULL);
  start_receiving(&receiver);
  send_text(&receiver, &gone, "lost");
  step();
  send_text(&sender, &receiver, "heard");
  await_datagrams(1);
  CHECK(strchr(trace(), 'E') == NULL);
}

static int WSAAPI receive_after_complaints(SOCKET socket, WSABUF* buffers, DWORD count, DWORD* length, DWORD* flags,
                                           struct sockaddr* from, int* from_size, OVERLAPPED* overlapped,
                                           LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  static int calls;
  if (++calls <= 2) return socket_error(calls == 1 ? WSAECONNRESET : WSAENETRESET);
  return WSARecvFrom(socket, buffers, count, length, flags, from, from_size, overlapped, routine);
}

TEST_DIFFERS(complaints_only_return_the_buffer, "it replaces a call that Gyre makes") {
  set_up();
  REPLACE_IMPORT(WSARecvFrom, receive_after_complaints);
  send_text(&sender, &receiver, "x");
  receive(1);
  STREQ(trace(), "drained drained <x> drained");
}

/* The socket is full for the first call only. */
static int WSAAPI send_when_full(SOCKET socket, WSABUF* buffers, DWORD count, DWORD* sent, DWORD flags,
                                 const struct sockaddr* to, int to_size, OVERLAPPED* overlapped,
                                 LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  static int calls;
  if (calls++ == 0) return socket_error(WSAEWOULDBLOCK);
  CHECK(overlapped != NULL);
  return WSASendTo(socket, buffers, count, sent, flags, to, to_size, overlapped, routine);
}

static void queue_on_full_socket(void) {
  REPLACE_IMPORT(WSASendTo, send_when_full);
  queue(0, "a", mark_sent);
  queue(1, "bb", mark_sent);
  queue(2, "ccc", mark_sent);
  EQ(sender.udp.send_queue_count, 3);
  EQ(sender.udp.send_queue_size, 6);
}

static void check_all_arrive_in_order(void) {
  run_loop();
  CHECK(sender.udp.send_queue_count == 0 && sender.udp.send_queue_size == 0);
  receive(3);
  STREQ(trace(), "a bb ccc <a> <bb> <ccc> drained");
}

TEST_DIFFERS(a_full_socket_keeps_requests_in_order, "it replaces a call that Gyre makes") {
  set_up();
  queue_on_full_socket();
  check_all_arrive_in_order();
}

TEST_DIFFERS(closing_waits_for_overlapped_sends, "it replaces a call that Gyre makes") {
  set_up();
  queue_on_full_socket();
  sender.udp.data = "sender";
  uv_close(HANDLE(&sender.udp), mark_closed);
  run_loop();
  STREQ(trace(), "a bb ccc sender:closed");
}

TEST_DIFFERS(a_socket_of_another_port_sends_too, "it replaces a call that Gyre makes") {
  int socket = new_socket(AF_INET, SOCK_DGRAM);
  HANDLE port = CreateIoCompletionPort((HANDLE) (intptr_t) socket, NULL, 0, 0);
  bind_endpoint(&receiver, "127.0.0.1", 0);
  OK(uv_udp_init(test_loop(), &sender.udp));
  OK(uv_udp_open(&sender.udp, socket));
  queue_on_full_socket();
  check_all_arrive_in_order();
  CHECK(CloseHandle(port));
}

TEST(closing_right_after_sending_loses_nothing) {
  set_up();
  queue(0, "a", mark_sent);
  queue(1, "bb", mark_sent);
  queue(2, "ccc", mark_sent);
  uv_close(HANDLE(&sender.udp), NULL);
  run_loop();
  receive(3);
  CHECK(strstr(trace(), "a bb ccc <a> <bb> <ccc>") == trace());
}

static void wait_for_the_next_send(uv_udp_send_t* request, int status) {
  mark_sent(request, status);
  RUN_UNTIL(strstr(trace(), "inner"));
}

TEST_DIFFERS(run_nests_in_a_send_callback, "libuv does not allow it") {
  set_up();
  queue(0, "outer", wait_for_the_next_send);
  queue(1, "inner", mark_sent);
  run_loop();
  STREQ(trace(), "outer inner");
}

static void wait_for_the_next_datagram(uv_udp_t* udp, ssize_t length, const uv_buf_t* buffer,
                                       const struct sockaddr* from, unsigned flags) {
  mark_datagram(udp, length, buffer, from, flags);
  if (strcmp(trace(), "<outer>") != 0) return;
  send_text(&sender, &receiver, "inner");
  await_datagrams(2);
}

TEST_DIFFERS(run_nests_in_a_receive_callback, "libuv does not allow it") {
  set_up();
  OK(uv_udp_recv_start(&receiver.udp, lend_inbox, wait_for_the_next_datagram));
  send_text(&sender, &receiver, "outer");
  await_datagrams(2);
  STREQ(trace(), "<outer> <inner> drained drained");
}
