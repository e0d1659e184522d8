/* Listening, accepting and connecting over TCP. */
#include <errno.h>

#ifdef __linux__
#include "interpose.h"
#endif
#include "network.h"
#include "streams.h"

static uv_tcp_t server, client, accepted;
static uv_connect_t connecting = {.data = "connect"};
static uv_shutdown_t ending = {.data = "shutdown"};
static uv_write_t writing;

static void accept_and_read(uv_stream_t* listener, int status) {
  OK(status);
  init_tcp(&accepted, "accepted");
  OK(uv_accept(listener, STREAM(&accepted)));
  OK(uv_read_start(STREAM(&accepted), lend_buffer, mark_read));
  uv_close(HANDLE(listener), NULL);
}

static void connect_client(struct sockaddr_in address) {
  init_tcp(&client, "client");
  OK(uv_tcp_connect(&connecting, &client, ADDRESS(&address), mark_connect));
}

TEST(both_ends_agree_on_their_names) {
  struct sockaddr_storage own, seen;
  int own_size = sizeof(own), seen_size = sizeof(seen);
  connect_client(listen_on_loopback(&server, accept_and_read));
  CHECK(connecting.type == UV_CONNECT && connecting.handle == STREAM(&client));
  RUN_UNTIL(traced("connect") && uv_is_closing(HANDLE(&server)));
  STREQ(trace(), "connect");
  OK(uv_tcp_getsockname(&client, ADDRESS(&own), &own_size));
  OK(uv_tcp_getpeername(&accepted, ADDRESS(&seen), &seen_size));
  EQ(own_size, sizeof(struct sockaddr_in));
  EQ(seen_size, own_size);
  OK(memcmp(&own, &seen, own_size));
  uv_tcp_t* ends[] = {&client, &accepted};
  for (size_t i = 0; i < COUNT(ends); i++) {
    CHECK(uv_is_readable(STREAM(ends[i])) && uv_is_writable(STREAM(ends[i])));
    CHECK(!is_inherited(descriptor_of(ends[i])));
    CHECK(is_nonblocking(descriptor_of(ends[i])));
  }
}

TEST(writes_and_shutdown_wait_for_the_connection) {
  uv_buf_t text = text_buffer("early");
  connect_client(listen_on_loopback(&server, accept_and_read));
  EQ(uv_try_write(STREAM(&client), &text, 1), UNIX_OR_WINDOWS(UV_EAGAIN, UV_EPIPE));
  OK(uv_write(&writing, STREAM(&client), &text, 1, NULL));
  EQ(client.write_queue_size, text.len);
  OK(uv_shutdown(&ending, STREAM(&client), NULL));
  run_loop();
  STREQ(trace(), "connect early read:EOF");
}

TEST(reading_may_start_while_connecting) {
  connect_client(listen_on_loopback(&server, accept_and_read));
  OK(uv_read_start(STREAM(&client), lend_buffer, mark_read));
  RUN_UNTIL(uv_is_closing(HANDLE(&server)));
  uv_close(HANDLE(&accepted), NULL);
  run_loop();
  STREQ(trace(), "connect read:EOF");
}

TEST(a_refused_connection_cancels_its_writes) {
  connect_client(bind_loopback(&server, "deaf"));
  OK(write_named(&writing, "write", &client, text_buffer("x")));
  run_loop();
  STREQ(trace(), "connect:ECONNREFUSED write:ECANCELED");
  EQ(client.write_queue_size, 0);
}

TEST_DIFFERS(a_refused_connection_ends_its_shutdown, "libuv holds the request until the handle closes") {
  connect_client(bind_loopback(&server, "deaf"));
  OK(write_named(&writing, "write", &client, text_buffer("x")));
  OK(uv_shutdown(&ending, STREAM(&client), mark_shutdown));
  run_loop();
  STREQ(trace(), "connect:ECONNREFUSED write:ECANCELED shutdown:ENOTCONN");
}

TEST_DIFFERS(shutdown_does_not_hurry_a_connection, "libuv reports success before there is an answer") {
  struct sockaddr_in address = bind_loopback(&server, "full");
  OK(listen(descriptor_of(&server), 0));
  int filler = dial(address);
  connect_client(address);
  OK(uv_shutdown(&ending, STREAM(&client), mark_shutdown));
  step();
  STREQ(trace(), "");
  close_socket(filler);
}

TEST(closing_while_connecting_cancels_every_request) {
  connect_client(listen_on_loopback(&server, mark_connection));
  uv_close(HANDLE(&server), NULL);
  OK(write_named(&writing, "write", &client, text_buffer("x")));
  OK(uv_shutdown(&ending, STREAM(&client), mark_shutdown));
  uv_close(HANDLE(&client), mark_closed);
  run_loop();
  STREQ(trace(), "connect:ECANCELED write:ECANCELED shutdown:ECANCELED client:closed");
}

TEST(closing_ends_a_connection_that_gets_no_answer) {
  struct sockaddr_in address = bind_loopback(&server, "full");
  OK(listen(descriptor_of(&server), 0));
  int filler = dial(address);
  connect_client(address);
  step();
  uv_close(HANDLE(&client), mark_closed);
  run_loop();
  STREQ(trace(), "connect:ECANCELED client:closed");
  close_socket(filler);
}

static void try_writing(uv_connect_t* request, int status) {
  uv_buf_t text = text_buffer("x");
  mark_connect(request, status);
  mark_status("try", uv_try_write(request->handle, &text, 1));
}

TEST_DIFFERS(a_cancelled_connection_has_no_descriptor_to_try, "libuv gives UV_EAGAIN") {
  struct sockaddr_in address = bind_loopback(&server, "deaf");
  init_tcp(&client, "client");
  OK(uv_tcp_connect(&connecting, &client, ADDRESS(&address), try_writing));
  uv_close(HANDLE(&client), NULL);
  run_loop();
  STREQ(trace(), UNIX_OR_WINDOWS("connect:ECANCELED try:EBADF", "connect:ECANCELED try:EPIPE"));
}

static void close_when_connected(uv_connect_t* request, int status) {
  mark_connect(request, status);
  uv_close(HANDLE(request->handle), mark_closed);
}

TEST(closing_in_the_connect_callback_cancels_waiting_writes) {
  struct sockaddr_in address = bind_loopback(&server, "server");
  OK(listen(descriptor_of(&server), 1));
  init_tcp(&client, "client");
  OK(uv_tcp_connect(&connecting, &client, ADDRESS(&address), close_when_connected));
  OK(write_named(&writing, "write", &client, text_buffer("x")));
  run_loop();
  STREQ(trace(), "connect write:ECANCELED client:closed");
}

TEST(connect_refuses_a_second_attempt_and_other_families) {
  struct sockaddr_in address = bind_loopback(&server, "deaf");
  struct sockaddr other = {.sa_family = AF_UNIX};
  uv_connect_t again;
  EQ(uv_tcp_connect(&again, &server, &other, mark_connect), UV_EINVAL);
  connect_client(address);
  EQ(uv_tcp_connect(&again, &client, ADDRESS(&address), mark_connect), UV_EALREADY);
  run_loop();
  STREQ(trace(), "connect:ECONNREFUSED");
}

TEST(a_taken_port_is_reported_by_the_next_call) {
  struct sockaddr_in address = listen_on_loopback(&server, mark_connection), name;
  int size = sizeof(name);
  init_tcp(&client, "client");
  OK(uv_tcp_bind(&client, ADDRESS(&address), 0));
  EQ(uv_listen(STREAM(&client), 1, mark_connection), UV_EADDRINUSE);
  EQ(uv_tcp_getsockname(&client, ADDRESS(&name), &size), UV_EADDRINUSE);
  OK(uv_tcp_connect(&connecting, &client, ADDRESS(&address), mark_connect));
  RUN_UNTIL(traced("connect"));
  STREQ(trace(), "connect:EADDRINUSE");
}

/* Windows has several accepts under way unless it is told not to. */
static struct sockaddr_in listen_one_at_a_time(uv_connection_cb on_connection) {
  struct sockaddr_in address = bind_loopback(&server, "server");
  OK(uv_tcp_simultaneous_accepts(&server, 0));
  OK(uv_listen(STREAM(&server), 1024, on_connection));
  return address;
}

TEST(an_unaccepted_client_holds_back_the_next) {
  struct sockaddr_in address = listen_one_at_a_time(mark_connection);
  init_tcp(&accepted, "accepted");
  EQ(uv_accept(STREAM(&server), STREAM(&accepted)), UV_EAGAIN);
  int early = dial(address), late = dial(address);
  RUN_UNTIL(traced("server"));
  step();
  STREQ(trace(), "server");
  OK(uv_accept(STREAM(&server), STREAM(&accepted)));
  RUN_UNTIL(traced("server server"));
  uv_close(HANDLE(&server), NULL);
  char byte;
  EQ(recv(late, &byte, 1, 0), 0);
  close_socket(early);
  close_socket(late);
}

static void run_before_accepting(uv_stream_t* listener, int status) {
  mark("arrived");
  uv_run(test_loop(), UV_RUN_NOWAIT);
  accept_and_read(listener, status);
}

TEST_DIFFERS(a_nested_run_spares_the_unaccepted_client, "libuv loses it") {
  struct sockaddr_in address = listen_one_at_a_time(run_before_accepting);
  int early = dial(address), late = dial(address);
  send_bytes(early, "early");
  RUN_UNTIL(traced("early"));
  STREQ(trace(), "arrived early");
  close_socket(early);
  close_socket(late);
}

TEST(a_failed_accept_keeps_listening) {
  struct sockaddr_in address = listen_on_loopback(&server, mark_connection);
  OK(uv_tcp_init_ex(test_loop(), &accepted, AF_INET));
  int early = dial(address);
  RUN_UNTIL(traced("server"));
  EQ(uv_accept(STREAM(&server), STREAM(&accepted)), UV_EBUSY);
  int late = dial(address);
  RUN_UNTIL(traced("server server"));
  close_socket(early);
  close_socket(late);
}

#ifdef __linux__
static int accept_error;

INTERPOSE(int, accept4, int listener, __SOCKADDR_ARG address, socklen_t* size, int flags) {
  if (accept_error == 0) return real_accept4(listener, address, size, flags);
  errno = accept_error;
  accept_error = 0;
  return -1;
}

TEST(a_moment_without_memory_costs_no_client) {
  int peer = dial(listen_on_loopback(&server, accept_and_read));
  send_bytes(peer, "served");
  accept_error = ENOMEM;
  RUN_UNTIL(traced("served"));
  OK(accept_error);
  close_socket(peer);
}
#endif

#ifndef _WIN32
TEST_DIFFERS(a_client_that_gets_a_standard_number_is_closed_too, "libuv leaves it connected") {
  int peer = dial(listen_on_loopback(&server, accept_and_read)), input = dup(STDIN_FILENO);
  OK(close(STDIN_FILENO));
  RUN_UNTIL(uv_is_closing(HANDLE(&server)));
  EQ(descriptor_of(&accepted), STDIN_FILENO);
  uv_close(HANDLE(&accepted), NULL);
  EQ(dup(input), STDIN_FILENO);
  close(input);
  close_socket(peer);
}
#endif

TEST(listening_is_refused_while_closing_and_listeners_carry_no_data) {
  listen_on_loopback(&server, mark_connection);
  CHECK(uv_is_active(HANDLE(&server)));
  OK(uv_listen(STREAM(&server), 5, mark_connection));
  EQ(uv_read_start(STREAM(&server), lend_buffer, mark_read), UV_ENOTCONN);
  EQ(write_named(&writing, "write", &server, text_buffer("x")), UV_EPIPE);
  uv_close(HANDLE(&server), NULL);
  EQ(uv_listen(STREAM(&server), 5, mark_connection), UV_EINVAL);
}

TEST(a_reset_reaches_the_reader_and_ends_both_directions) {
  OK(uv_tcp_init(test_loop(), &accepted));
  OK(uv_tcp_open(&accepted, open_tcp_with_peer(&client)));
  OK(uv_read_start(STREAM(&accepted), lend_buffer, mark_read));
  OK(uv_tcp_close_reset(&client, mark_closed));
  run_loop();
  CHECK(traced("read:ECONNRESET") && traced("tcp:closed"));
  CHECK(!uv_is_readable(STREAM(&accepted)) && !uv_is_writable(STREAM(&accepted)));
  EQ(uv_read_start(STREAM(&accepted), lend_buffer, mark_read), UV_ENOTCONN);
}

TEST(reset_is_refused_during_a_shutdown) {
  int peer = open_tcp_with_peer(&client);
  OK(uv_shutdown(&ending, STREAM(&client), mark_shutdown));
  EQ(uv_tcp_close_reset(&client, mark_closed), UV_EINVAL);
  run_loop();
  OK(uv_tcp_close_reset(&client, mark_closed));
  run_loop();
  STREQ(trace(), "shutdown tcp:closed");
  close_socket(peer);
}

TEST(ipv6_carries_data) {
  struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
  int size = sizeof(address);
  init_tcp(&server, "server");
  int status = uv_tcp_bind(&server, ADDRESS(&address), UV_TCP_IPV6ONLY);
  if (status == UV_EADDRNOTAVAIL || status == UV_EAFNOSUPPORT) skip("IPv6 on loopback");
  OK(status);
  OK(uv_listen(STREAM(&server), 1, accept_and_read));
  OK(uv_tcp_getsockname(&server, ADDRESS(&address), &size));
  init_tcp(&client, "client");
  OK(uv_tcp_connect(&connecting, &client, ADDRESS(&address), NULL));
  OK(write_named(&writing, "write", &client, text_buffer("six")));
  RUN_UNTIL(traced("six"));
}

#ifndef _WIN32
/* From <linux/ipv6.h>, which clashes with the C library's headers. */
struct interface_address {
  struct in6_addr address;
  uint32_t prefix_length;
  int interface;
};

TEST(a_link_local_address_without_a_zone_gets_an_interface) {
  struct sockaddr_in6 address, peer;
  int size = sizeof(address);
  enter_private_network();
  OK(uv_ip6_addr("fe80::1%lo", 0, &address));
  struct interface_address own = {address.sin6_addr, 64, address.sin6_scope_id};
  int control = socket(AF_INET6, SOCK_DGRAM, 0);
  if (ioctl(control, SIOCSIFADDR, &own) != 0) skip("IPv6 on loopback");
  /* The address is tentative for a moment. */
  while (bind(control, ADDRESS(&address), size) != 0) uv_sleep(1);
  close(control);
  init_tcp(&server, "server");
  OK(uv_tcp_bind(&server, ADDRESS(&address), 0));
  OK(uv_listen(STREAM(&server), 1, accept_and_read));
  OK(uv_tcp_getsockname(&server, ADDRESS(&address), &size));

  address.sin6_scope_id = 0;
  init_tcp(&client, "client");
  OK(uv_tcp_connect(&connecting, &client, ADDRESS(&address), mark_connect));
  RUN_UNTIL(traced("connect"));
  STREQ(trace(), "connect");
  OK(uv_tcp_getpeername(&client, ADDRESS(&peer), &size));
  EQ(peer.sin6_scope_id, own.interface);
  EQ(address.sin6_scope_id, 0);
}
#endif
