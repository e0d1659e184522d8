/* Sending datagrams: at once, queued, in batches, and to a peer that cannot keep up. */
#ifndef _WIN32
#include <sys/un.h>
#endif

#include "datagrams.h"

static struct endpoint receiver, sender;
static char oversized[LARGEST_DATAGRAM];

static void set_up(void) {
  bind_endpoint(&receiver, "127.0.0.1", 0);
  bind_endpoint(&sender, "127.0.0.1", 0);
}

static void mark_sent(uv_udp_send_t* request, int status) {
  CHECK(request->handle == &sender.udp && request->type == UV_UDP_SEND);
  mark(status == 0 ? "sent" : uv_err_name(status));
  free(request);
}

static void queue(char* bytes, size_t length, uv_udp_send_cb on_sent) {
  uv_buf_t buffer = uv_buf_init(bytes, length);
  OK(uv_udp_send(malloc(sizeof(uv_udp_send_t)), &sender.udp, &buffer, 1, &receiver.address, on_sent));
}

static void receive(int total) {
  start_receiving(&receiver);
  await_datagrams(total);
}

TEST(a_request_counts_as_queued_until_its_callback) {
  uv_buf_t buffer = uv_buf_init("x", 1);
  set_up();
  queue("one", 3, mark_sent);
  await_readable(&receiver);
  queue("three", 5, mark_sent);
  EQ(uv_udp_get_send_queue_count(&sender.udp), 2);
  /* On Windows, libuv counts only the bytes that the system could not take at once. */
  size_t bytes = UNIX_OR_WINDOWS(8, 0);
  EQ(uv_udp_get_send_queue_size(&sender.udp), bytes);
  CHECK(sender.udp.send_queue_count == 2 && sender.udp.send_queue_size == bytes);
  EQ(uv_udp_try_send(&sender.udp, &buffer, 1, &receiver.address), UV_EAGAIN);
  CHECK(uv_is_active(HANDLE(&sender.udp)));
  STREQ(trace(), "");
  run_loop();
  CHECK(sender.udp.send_queue_count == 0 && sender.udp.send_queue_size == 0);
  CHECK(!uv_is_active(HANDLE(&sender.udp)));
  receive(2);
  STREQ(trace(), "sent sent <one> <three> drained");
}

TEST(many_buffers_make_one_datagram) {
  uv_udp_send_t requests[10];
  uv_buf_t buffers[COUNT(requests)];
  set_up();
  EQ(uv_udp_send(&requests[0], &sender.udp, buffers, 0, &receiver.address, NULL), UV_EINVAL);
  for (size_t count = 3; count < COUNT(requests); count += 3) {
    for (size_t i = 0; i < count; i++) buffers[i] = uv_buf_init(&"abcdefghi"[i], 1);
    OK(uv_udp_send(&requests[count], &sender.udp, buffers, count, &receiver.address, NULL));
    memset(buffers, 0, sizeof(buffers));
  }
  run_loop();
  receive(3);
  STREQ(trace(), "<abc> <abcdef> <abcdefghi> drained");
}

TEST(a_failed_datagram_fails_alone) {
  set_up();
  queue("a", 1, mark_sent);
  queue("b", 1, mark_sent);
  queue(oversized, sizeof(oversized), mark_sent);
  queue("c", 1, mark_sent);
  run_loop();
  receive(3);
  STREQ(trace(), "sent sent EMSGSIZE sent <a> <b> <c> drained");
}

TEST(bad_sends_are_refused_at_once) {
  uv_udp_send_t request;
  uv_buf_t buffer = uv_buf_init(oversized, sizeof(oversized));
  set_up();
  EQ(uv_udp_send(&request, &sender.udp, &buffer, 1, NULL, mark_sent), UV_EDESTADDRREQ);
  EQ(uv_udp_send(&request, &sender.udp, &buffer, 1, &(struct sockaddr){0}, mark_sent), UV_EINVAL);
  EQ(uv_udp_try_send(&sender.udp, &buffer, 0, &receiver.address), UV_EINVAL);
  EQ(uv_udp_try_send(&sender.udp, &buffer, 1, &receiver.address), UV_EMSGSIZE);
  OK(uv_loop_alive(test_loop()));
}

static void mark_closed(uv_handle_t* handle) {
  EQ(((uv_udp_t*) handle)->send_queue_count, 0);
  mark("closed");
}

TEST(closing_cancels_what_was_not_sent) {
  set_up();
  for (int i = 0; i < 3; i++) queue("x", 1, mark_sent);
  uv_close(HANDLE(&sender.udp), mark_closed);
  run_loop();
  STREQ(trace(), UNIX_OR_WINDOWS("sent ECANCELED ECANCELED closed", "sent sent sent closed"));
}

static void send_again_and_close(uv_udp_send_t* request, int status) {
  mark_sent(request, status);
  queue("late", 4, mark_sent);
  uv_close(HANDLE(&sender.udp), mark_closed);
}

TEST(closing_in_a_callback_leaves_each_request_one_callback) {
  set_up();
  queue("x", 1, send_again_and_close);
  queue("x", 1, mark_sent);
  run_loop();
  STREQ(trace(), UNIX_OR_WINDOWS("sent sent ECANCELED closed", "sent sent sent closed"));
}

static int chained;

static void send_again(uv_udp_send_t* request, int status) {
  OK(status);
  if (++chained < 50) queue("x", 1, send_again);
  free(request);
}

TEST(a_chain_of_sends_lets_the_loop_turn) {
  set_up();
  queue("x", 1, send_again);
  uv_run(test_loop(), UV_RUN_NOWAIT);
  CHECK(chained < 50);
  run_loop();
  receive(50);
}

enum { BATCH = 50 };
static uv_buf_t* batch_buffers[BATCH];
static unsigned batch_counts[BATCH];
static struct sockaddr* batch_addresses[BATCH];

static void prepare_batch(void) {
  static uv_buf_t tiny = {.base = "x", .len = 1};
  for (int i = 0; i < BATCH; i++) {
    batch_buffers[i] = &tiny;
    batch_counts[i] = 1;
    batch_addresses[i] = &receiver.address;
  }
}

static int send_batch(unsigned count, unsigned flags) {
  return uv_udp_try_send2(&sender.udp, count, batch_buffers, batch_counts, batch_addresses, flags);
}

TEST(a_batch_is_sent_up_to_its_first_failure) {
  uv_buf_t large = uv_buf_init(oversized, sizeof(oversized));
  prepare_batch();
  bind_endpoint(&receiver, "127.0.0.1", 0);
  OK(uv_udp_init(test_loop(), &sender.udp));
#ifndef _WIN32
  EQ(send_batch(1, 0), UV_EINVAL);
#endif
  send_text(&sender, &receiver, "binds");
  EQ(send_batch(0, 0), UV_EINVAL);
  EQ(send_batch(1, 1), UV_EINVAL);
  EQ(send_batch(10, 0), 10);
  batch_buffers[3] = &large;
  EQ(send_batch(10, 0), 3);
  batch_buffers[0] = &large;
  EQ(send_batch(10, 0), UV_EMSGSIZE);
  prepare_batch();
  batch_addresses[0] = NULL;
  EQ(send_batch(2, 0), UV_EDESTADDRREQ);
  receive(1 + 10 + 3);
}

TEST_DIFFERS(a_long_batch_is_sent_whole, "libuv skips datagrams after the twentieth") {
  set_up();
  prepare_batch();
  EQ(send_batch(BATCH, 0), BATCH);
  receive(BATCH);
}

#ifndef _WIN32
static void count_sent(uv_udp_send_t* request, int status) {
  OK(status);
  EQ((intptr_t) request->data, chained++);
}

/* Loopback drops what does not fit, but a Unix socket makes the sender wait. */
TEST(a_full_socket_keeps_requests_in_order) {
  enum { TOTAL = 2000 };
  static uv_udp_send_t requests[TOTAL];
  int pair[2];
  OK(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
  OK(setsockopt(pair[0], SOL_SOCKET, SO_SNDBUF, &(int){16384}, sizeof(int)));
  OK(uv_udp_init(test_loop(), &sender.udp));
  OK(uv_udp_open(&sender.udp, pair[0]));
  for (intptr_t i = 0; i < TOTAL; i++) {
    uv_buf_t buffer = uv_buf_init((char*) &requests[i].data, sizeof(i));
    requests[i].data = (void*) i;
    OK(uv_udp_send(&requests[i], &sender.udp, &buffer, 1, NULL, count_sent));
  }
  uv_run(test_loop(), UV_RUN_NOWAIT);
  CHECK(chained > 0 && chained < TOTAL);
  for (intptr_t i = 0, got; i < TOTAL; i++) {
    while (recv(pair[1], &got, sizeof(got), MSG_DONTWAIT) < 0) uv_run(test_loop(), UV_RUN_ONCE);
    EQ(got, i);
  }
  run_loop();
  EQ(chained, TOTAL);
  OK(close(pair[1]));
}

TEST(an_adopted_unix_socket_sends_to_a_path) {
  struct sockaddr_un path = {.sun_family = AF_UNIX, .sun_path = "socket"};
  uv_buf_t buffer = uv_buf_init("x", 1);
  int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
  OK(bind(fd, (struct sockaddr*) &path, sizeof(path)));
  OK(uv_udp_init(test_loop(), &sender.udp));
  OK(uv_udp_open(&sender.udp, fd));
  OK(uv_udp_send(malloc(sizeof(uv_udp_send_t)), &sender.udp, &buffer, 1, (void*) &path, mark_sent));
  start_receiving(&sender);
  await_datagrams(1);
  STREQ(trace(), "sent <x> drained");
}
#endif

TEST(sizes_and_counts_that_look_negative_are_refused) {
  uv_udp_send_t request;
  uv_buf_t huge[] = {uv_buf_init("x", 1u << 30), uv_buf_init("x", 1u << 30)};
  set_up();
  EQ(uv_udp_send(&request, &sender.udp, huge, -1, &receiver.address, NULL), UV_EINVAL);
  EQ(uv_udp_try_send(&sender.udp, huge, -1, &receiver.address), UV_EINVAL);
  EQ(uv_udp_try_send(&sender.udp, huge, COUNT(huge), &receiver.address), UV_EINVAL);
  EQ(sender.udp.send_queue_count, 0);
}
