/* Receiving datagrams: one by one, in batches, and from the error queue. */
#include "datagrams.h"

static struct endpoint receiver, sender;

static void set_up(unsigned receiver_flags) {
  bind_endpoint(&receiver, "127.0.0.1", receiver_flags);
  bind_endpoint(&sender, "127.0.0.1", 0);
}

static void send_many(int count) {
  while (count-- > 0) send_text(&sender, &receiver, "x");
}

static void run_once(void) {
  uv_run(test_loop(), UV_RUN_ONCE);
}

TEST(empty_and_truncated_datagrams_are_told_apart) {
  set_up(0);
  inbox.room = 4;
  start_receiving(&receiver);
  send_text(&sender, &receiver, "fits");
  send_text(&sender, &receiver, "");
  send_text(&sender, &receiver, "too long");
  await_datagrams(3);
  STREQ(trace(), "<fits> <> <too >/partial drained");
  OK(memcmp(&inbox.sender, &sender.four, sizeof(sender.four)));
}

TEST(receiving_starts_once_and_stops_any_time) {
  set_up(0);
  OK(uv_udp_recv_stop(&receiver.udp));
  EQ(uv_udp_recv_start(&receiver.udp, NULL, mark_datagram), UV_EINVAL);
  EQ(uv_udp_recv_start(&receiver.udp, lend_inbox, NULL), UV_EINVAL);
  start_receiving(&receiver);
  CHECK(uv_is_active(HANDLE(&receiver.udp)));
  EQ(uv_udp_recv_start(&receiver.udp, lend_inbox, mark_datagram), UV_EALREADY);
  send_many(1);
  OK(uv_udp_recv_stop(&receiver.udp));
  run_loop();
  STREQ(trace(), "");
  start_receiving(&receiver);
  await_datagrams(1);
}

TEST(a_declined_buffer_loses_nothing) {
  set_up(0);
  start_receiving(&receiver);
  send_many(1);
  inbox.room = 0;
  run_once();
  inbox.room = 1;
  run_once();
  STREQ(trace(), "ENOBUFS <x> drained");
}

TEST(a_flood_is_drained_32_at_a_time) {
  set_up(0);
  start_receiving(&receiver);
  send_many(70);
  run_once();
  EQ(inbox.datagrams, 32);
  run_once();
  EQ(inbox.datagrams, 64);
}

TEST(a_flood_is_drained_after_many_lone_datagrams) {
  set_up(0);
  start_receiving(&receiver);
  for (int i = 1; i <= 200; i++) {
    send_many(1);
    await_datagrams(i);
  }
  EQ(strlen(trace()), 200 * strlen("<x> drained ") - 1);
  send_many(30);
  uv_sleep(10);
  run_once();
  EQ(inbox.datagrams, 230);
}

static void mark_and_close(uv_udp_t* udp, ssize_t length, const uv_buf_t* buffer, const struct sockaddr* from,
                           unsigned flags) {
  mark_datagram(udp, length, buffer, from, flags);
  if (!uv_is_closing(HANDLE(udp))) uv_close(HANDLE(udp), NULL);
}

static void check_closing_midway(unsigned flags, const char* want) {
  set_up(flags);
  inbox.room = 4 * LARGEST_DATAGRAM;
  OK(uv_udp_recv_start(&receiver.udp, lend_inbox, mark_and_close));
  send_many(3);
  run_loop();
  STREQ(trace(), want);
}

TEST(no_datagram_follows_a_close) {
  check_closing_midway(0, "<x>");
}

#ifndef _WIN32
TEST(the_rest_of_a_batch_follows_a_close) {
  check_closing_midway(UV_UDP_RECVMMSG, "<x>/chunk <x>/chunk <x>/chunk free");
}

static void mark_and_stop(uv_udp_t* udp, ssize_t length, const uv_buf_t* buffer, const struct sockaddr* from,
                          unsigned flags) {
  mark_datagram(udp, length, buffer, from, flags);
  OK(uv_udp_recv_stop(udp));
}

TEST(nothing_of_a_batch_follows_a_stop) {
  set_up(UV_UDP_RECVMMSG);
  inbox.room = 4 * LARGEST_DATAGRAM;
  OK(uv_udp_recv_start(&receiver.udp, lend_inbox, mark_and_stop));
  send_many(3);
  run_loop();
  STREQ(trace(), "<x>/chunk");
}
#endif

static void lend_and_stop(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  lend_inbox(handle, suggested, buffer);
  OK(uv_udp_recv_stop((uv_udp_t*) handle));
}

TEST_DIFFERS(stopping_while_allocating_returns_the_buffer, "libuv calls a null pointer") {
  set_up(0);
  OK(uv_udp_recv_start(&receiver.udp, lend_and_stop, mark_datagram));
  send_many(1);
  run_loop();
  start_receiving(&receiver);
  await_datagrams(1);
  STREQ(trace(), "drained <x> drained");
}

#ifndef _WIN32
TEST(recvmmsg_cuts_the_buffer_into_chunks) {
  set_up(UV_UDP_RECVMMSG);
  inbox.room = 3 * LARGEST_DATAGRAM - 1;
  start_receiving(&receiver);
  send_text(&sender, &receiver, "one");
  send_text(&sender, &receiver, "");
  send_text(&sender, &receiver, "three");
  await_datagrams(3);
  STREQ(trace(), "<one>/chunk <>/chunk free <three>/chunk free drained");
}

TEST(recvmmsg_takes_20_at_a_time) {
  set_up(UV_UDP_RECVMMSG);
  inbox.room = sizeof(inbox.bytes);
  start_receiving(&receiver);
  send_many(45);
  run_once();
  EQ(inbox.datagrams, 40);
}

static void stop_on_error(uv_udp_t* udp, ssize_t size, const uv_buf_t* buffer, const struct sockaddr* from,
                          unsigned flags) {
  (void) buffer, (void) from, (void) flags;
  mark(uv_err_name((int) size));
  OK(uv_udp_recv_stop(udp));
}

static void lend_small_buffer(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  static char room[100];
  (void) handle, (void) suggested;
  *buffer = uv_buf_init(room, sizeof(room));
}

TEST(recvmmsg_refuses_a_small_buffer_and_keeps_the_datagrams) {
  set_up(UV_UDP_RECVMMSG);
  OK(uv_udp_recv_start(&receiver.udp, lend_small_buffer, stop_on_error));
  send_many(2);
  run_loop();
  STREQ(trace(), "EINVAL");
  start_receiving(&receiver);
  await_datagrams(2);
}

/* Sends to a port where nobody listens, and runs the loop until the complaint is handled. */
static void provoke_refusal(const char* ip, unsigned flags, int connected, const char* want) {
  struct endpoint nobody;
  enter_private_network();
  set_address(&nobody, ip, 9);
  bind_endpoint(&sender, ip, flags);
  if (connected) OK(uv_udp_connect(&sender.udp, &nobody.address));
  start_receiving(&sender);
  send_text(&sender, connected ? NULL : &nobody, "x");
  await_readable(&sender);
  run_once();
  uv_run(test_loop(), UV_RUN_NOWAIT);
  STREQ(trace(), want);
}

TEST(a_connected_socket_hears_of_a_refusal) {
  provoke_refusal("127.0.0.1", 0, 1, "ECONNREFUSED drained");
}

static void mark_sent(uv_udp_send_t* request, int status) {
  (void) request;
  mark(status == 0 ? "sent" : uv_err_name(status));
}

static void send_another(uv_udp_send_t* request, int status) {
  mark_sent(request, status);
  OK(uv_udp_send(request, request->handle, &(uv_buf_t){.base = "x", .len = 1}, 1, NULL, mark_sent));
}

TEST(a_refusal_goes_to_the_receiver_rather_than_a_waiting_send) {
  struct endpoint nobody;
  uv_udp_send_t request;
  uv_buf_t text = uv_buf_init("x", 1);
  enter_private_network();
  set_address(&nobody, "127.0.0.1", 9);
  bind_endpoint(&sender, "127.0.0.1", 0);
  OK(uv_udp_connect(&sender.udp, &nobody.address));
  start_receiving(&sender);
  OK(uv_udp_send(&request, &sender.udp, &text, 1, NULL, send_another));
  await_readable(&sender);
  run_once();
  STREQ(trace(), "sent ECONNREFUSED drained sent");
}

TEST_DIFFERS(the_error_queue_names_who_complained, "libuv reports the error as a length near 2^32") {
  provoke_refusal("127.0.0.1", UV_UDP_LINUX_RECVERR, 0, "ECONNREFUSED ECONNREFUSED/report drained");
  EQ(((struct sockaddr_in*) &inbox.sender)->sin_addr.s_addr, htonl(INADDR_LOOPBACK));
}

TEST_DIFFERS(the_error_queue_is_never_read_in_chunks, "libuv reports the error as the length of a chunk") {
  provoke_refusal("::1", UV_UDP_LINUX_RECVERR | UV_UDP_RECVMMSG, 0,
                  "ECONNREFUSED ECONNREFUSED/report drained");
  CHECK(IN6_IS_ADDR_LOOPBACK(&inbox.sender.sin6_addr));
}
#endif
