/* Creating, binding, adopting and connecting UDP sockets, and their options. */
#include "datagrams.h"

static struct endpoint a, b, c;

TEST(the_socket_is_made_late_unless_a_family_is_given) {
  uv_os_fd_t fd;
  int size = sizeof(a.six);
  EQ(uv_udp_init_ex(test_loop(), &a.udp, AF_UNIX), UV_EINVAL);
  EQ(uv_udp_init_ex(test_loop(), &a.udp, 512), UV_EINVAL);
  OK(uv_udp_init(test_loop(), &a.udp));
  EQ(uv_fileno(HANDLE(&a.udp), &fd), UV_EBADF);
  EQ(uv_udp_getsockname(&a.udp, &a.address, &size), UV_EBADF);
  EQ(uv_udp_set_ttl(&a.udp, 1), UV_EBADF);
  EQ(uv_udp_set_broadcast(&a.udp, 1), UV_EBADF);
  EQ(uv_udp_using_recvmmsg(&a.udp), 0);

  OK(uv_udp_init_ex(test_loop(), &b.udp, AF_INET | UV_UDP_RECVMMSG));
  EQ(uv_udp_using_recvmmsg(&b.udp), UNIX_OR_WINDOWS(1, 0));
#ifdef __linux__
  EQ(option_of(&b, SOL_SOCKET, SO_DOMAIN), AF_INET);
#endif
  set_address(&b, "127.0.0.1", 0);
  OK(uv_udp_bind(&b.udp, &b.address, 0));
  CHECK(is_nonblocking(socket_of(&b)));
  CHECK(!is_inherited(socket_of(&b)));
}

TEST(receiving_and_sending_bind_an_unbound_handle) {
  enter_private_network();
  OK(uv_udp_init(test_loop(), &a.udp));
  OK(uv_udp_init(test_loop(), &b.udp));
  start_receiving(&a);
  learn_address(&a);
  CHECK(a.four.sin_addr.s_addr == INADDR_ANY && a.four.sin_port != 0);
  set_address(&a, "127.0.0.1", ntohs(a.four.sin_port));
  send_text(&b, &a, "x");
  await_datagrams(1);
  learn_address(&b);
  EQ(inbox.sender.sin6_port, b.four.sin_port);
}

TEST(binding_checks_its_arguments) {
  bind_endpoint(&a, "127.0.0.1", 0);
  CHECK(a.udp.flags & 0x2000);
  EQ(uv_udp_bind(&a.udp, &a.address, 0), UNIX_OR_WINDOWS(UV_EINVAL, 0));
  OK(uv_udp_init(test_loop(), &b.udp));
  EQ(uv_udp_bind(&b.udp, &(struct sockaddr){.sa_family = AF_UNIX}, 0), UV_EINVAL);
  EQ(uv_udp_bind(&b.udp, &a.address, UV_UDP_PARTIAL), UNIX_OR_WINDOWS(UV_EINVAL, UV_EADDRINUSE));
  EQ(uv_udp_bind(&b.udp, &a.address, UV_UDP_IPV6ONLY), UV_EINVAL);
  EQ(uv_udp_bind(&b.udp, &a.address, 0), UV_EADDRINUSE);
}

static void check_sharing(unsigned flag, int option) {
  bind_endpoint(&a, "127.0.0.1", flag);
  OK(uv_udp_init(test_loop(), &b.udp));
  OK(uv_udp_bind(&b.udp, &a.address, flag));
  EQ(option_of(&b, SOL_SOCKET, option), 1);
}

TEST(reuseaddr_shares_a_port) {
  check_sharing(UV_UDP_REUSEADDR, SO_REUSEADDR);
#ifndef _WIN32
  EQ(option_of(&b, SOL_SOCKET, SO_REUSEPORT), 0);
#endif
}

#ifndef _WIN32
TEST(reuseport_shares_a_port) {
  check_sharing(UV_UDP_REUSEPORT, SO_REUSEPORT);
  EQ(option_of(&b, SOL_SOCKET, SO_REUSEADDR), 0);
}
#endif

TEST(an_ipv6_socket_hears_ipv4_unless_told_otherwise) {
  enter_private_network();
  bind_endpoint(&a, "::", UV_UDP_IPV6ONLY);
  EQ(option_of(&a, IPPROTO_IPV6, IPV6_V6ONLY), 1);
  bind_endpoint(&b, "::", 0);
  bind_endpoint(&c, "127.0.0.1", 0);
  set_address(&b, "127.0.0.1", ntohs(b.six.sin6_port));
  start_receiving(&b);
  send_text(&c, &b, "x");
  await_datagrams(1);
  CHECK(IN6_IS_ADDR_V4MAPPED(&inbox.sender.sin6_addr));
}

TEST(a_connected_socket_has_one_peer) {
  uv_buf_t buffer = uv_buf_init("x", 1);
  int size = sizeof(c.six);
  bind_endpoint(&a, "127.0.0.1", 0);
  start_receiving(&a);
  OK(uv_udp_init(test_loop(), &b.udp));
  EQ(uv_udp_getpeername(&b.udp, &c.address, &size), UV_EBADF);
  EQ(uv_udp_connect(&b.udp, NULL), UV_ENOTCONN);
  OK(uv_udp_connect(&b.udp, &a.address));
  EQ(uv_udp_connect(&b.udp, &a.address), UV_EISCONN);
  OK(uv_udp_getpeername(&b.udp, &c.address, &size));
  EQ(size, sizeof(c.four));
  OK(memcmp(&c.four, &a.four, size));
  EQ(uv_udp_try_send(&b.udp, &buffer, 1, &a.address), UV_EISCONN);
  send_text(&b, NULL, "connected");
  await_datagrams(1);

  OK(uv_udp_connect(&b.udp, NULL));
  EQ(uv_udp_getpeername(&b.udp, &c.address, &size), UV_ENOTCONN);
  EQ(uv_udp_try_send(&b.udp, &buffer, 1, NULL), UV_EDESTADDRREQ);
  send_text(&b, &a, "free");
  await_datagrams(2);
  STREQ(trace(), "<connected> drained <free> drained");
}

TEST(a_socket_is_adopted_as_it_is) {
  int fd = new_socket(AF_INET, SOCK_DGRAM);
  bind_endpoint(&a, "127.0.0.1", 0);
  OK(connect(fd, &a.address, sizeof(a.four)));
  OK(uv_udp_init(test_loop(), &b.udp));
  EQ(uv_udp_open(&b.udp, -1), UNIX_OR_WINDOWS(UV_EBADF, UV_ENOTSOCK));
  EQ(uv_udp_open(&a.udp, fd), UV_EBUSY);
  OK(uv_udp_open(&b.udp, fd));
  CHECK(is_nonblocking(fd));
  EQ(option_of(&b, SOL_SOCKET, SO_REUSEADDR), UNIX_OR_WINDOWS(1, 0));
  start_receiving(&a);
  start_receiving(&b);
  send_text(&b, NULL, "x");
  await_datagrams(1);
#ifndef _WIN32
  OK(uv_udp_init(test_loop(), &c.udp));
  EQ(uv_udp_open(&c.udp, fd), UV_EEXIST);
#endif
}

#ifndef _WIN32
TEST(adopting_sets_only_the_options_asked_for) {
  int fd = new_socket(AF_INET, SOCK_DGRAM);
  OK(uv_udp_init(test_loop(), &a.udp));
  EQ(uv_udp_open_ex(&a.udp, fd, UV_UDP_IPV6ONLY), UV_EINVAL);
  OK(uv_udp_open_ex(&a.udp, fd, UV_UDP_REUSEPORT));
  EQ(option_of(&a, SOL_SOCKET, SO_REUSEPORT), 1);
  EQ(option_of(&a, SOL_SOCKET, SO_REUSEADDR), 0);
}
#endif

/* BIND binds one handle, and gives the others duplicates of its socket and a copy of its flags. */
TEST(the_flags_word_can_be_copied_to_another_handle) {
  bind_endpoint(&a, "127.0.0.1", UV_UDP_RECVMMSG);
  bind_endpoint(&c, "127.0.0.1", 0);
  OK(uv_udp_init(test_loop(), &b.udp));
  OK(uv_udp_open(&b.udp, copy_socket(socket_of(&a))));
  b.udp.flags = a.udp.flags;
  start_receiving(&b);
  send_text(&c, &a, "x");
  await_datagrams(1);
  STREQ(trace(), UNIX_OR_WINDOWS("<x>/chunk free drained", "<x> drained"));
}

static void check_hop_options(int level, int unicast, int multicast, int looping) {
  OK(uv_udp_set_ttl(&a.udp, 255));
  OK(uv_udp_set_multicast_ttl(&a.udp, 0));
  OK(uv_udp_set_multicast_loop(&a.udp, 0));
  EQ(uv_udp_set_ttl(&a.udp, 0), UV_EINVAL);
  EQ(uv_udp_set_ttl(&a.udp, 256), UV_EINVAL);
  EQ(uv_udp_set_multicast_ttl(&a.udp, UNIX_OR_WINDOWS(-1, -2)), UV_EINVAL);
  EQ(uv_udp_set_multicast_ttl(&a.udp, 256), UV_EINVAL);
#ifndef _WIN32
  EQ(uv_udp_set_multicast_loop(&a.udp, 256), UV_EINVAL);
#endif
  EQ(option_of(&a, level, unicast), 255);
  EQ(option_of(&a, level, multicast), 0);
  EQ(option_of(&a, level, looping), 0);
}

TEST(ipv4_options_reach_the_socket) {
  bind_endpoint(&a, "127.0.0.1", 0);
  check_hop_options(IPPROTO_IP, IP_TTL, IP_MULTICAST_TTL, IP_MULTICAST_LOOP);
  OK(uv_udp_set_broadcast(&a.udp, 1));
  EQ(option_of(&a, SOL_SOCKET, SO_BROADCAST), 1);
}

TEST(ipv6_options_reach_the_socket) {
  enter_private_network();
  bind_endpoint(&a, "::1", 0);
  check_hop_options(IPPROTO_IPV6, IPV6_UNICAST_HOPS, IPV6_MULTICAST_HOPS, IPV6_MULTICAST_LOOP);
}

TEST_DIFFERS(ipv6_options_need_no_bind, "libuv sets the IPv4 options unless it bound the socket itself") {
  OK(uv_udp_init_ex(test_loop(), &a.udp, AF_INET6));
  check_hop_options(IPPROTO_IPV6, IPV6_UNICAST_HOPS, IPV6_MULTICAST_HOPS, IPV6_MULTICAST_LOOP);
}

TEST_DIFFERS(a_closing_handle_gets_no_new_socket, "libuv makes one and leaks it") {
  uv_buf_t buffer = uv_buf_init("x", 1);
  uv_udp_send_t request;
  bind_endpoint(&a, "127.0.0.1", 0);
  uv_close(HANDLE(&a.udp), NULL);
  EQ(uv_udp_bind(&a.udp, &a.address, 0), UV_EINVAL);
  EQ(uv_udp_connect(&a.udp, &a.address), UV_EINVAL);
  EQ(uv_udp_open(&a.udp, 0), UV_EINVAL);
  EQ(uv_udp_recv_start(&a.udp, lend_inbox, mark_datagram), UV_EINVAL);
  EQ(uv_udp_send(&request, &a.udp, &buffer, 1, &a.address, NULL), UV_EINVAL);
  EQ(uv_udp_set_membership(&a.udp, "239.0.0.1", "127.0.0.1", UV_JOIN_GROUP), UV_EINVAL);
}

#ifndef _WIN32
static void accept_udp(uv_stream_t* pipe, ssize_t length, const uv_buf_t* buffer) {
  (void) buffer;
  inbox.lent--;
  EQ(length, 1);
  EQ(uv_pipe_pending_type((uv_pipe_t*) pipe), UV_UDP);
  OK(uv_udp_init(test_loop(), &b.udp));
  OK(uv_accept(pipe, STREAM(&b.udp)));
  OK(uv_read_stop(pipe));
}

TEST(a_socket_travels_through_an_ipc_pipe) {
  static uv_pipe_t pipes[2];
  uv_buf_t buffer = uv_buf_init("x", 1);
  uv_write_t request;
  int pair[2];
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
  for (int i = 0; i < 2; i++) {
    OK(uv_pipe_init(test_loop(), &pipes[i], 1));
    OK(uv_pipe_open(&pipes[i], pair[i]));
  }
  bind_endpoint(&a, "127.0.0.1", 0);
  OK(uv_write2(&request, STREAM(&pipes[0]), &buffer, 1, STREAM(&a.udp), NULL));
  OK(uv_read_start(STREAM(&pipes[1]), lend_inbox, accept_udp));
  run_loop();
  start_receiving(&b);
  send_text(&a, &a, "shared");
  await_datagrams(1);
  STREQ(trace(), "<shared> drained");
}
#endif

#ifndef _WIN32
TEST_DIFFERS(closing_does_not_spare_a_standard_descriptor, "libuv aborts if it was built with assertions") {
  int input = dup(STDIN_FILENO);
  OK(uv_udp_init(test_loop(), &a.udp));
  OK(close(STDIN_FILENO));
  set_address(&a, "127.0.0.1", 0);
  OK(uv_udp_bind(&a.udp, &a.address, 0));
  EQ(socket_of(&a), STDIN_FILENO);
  uv_close(HANDLE(&a.udp), NULL);
  EQ(dup(input), STDIN_FILENO);
  close(input);
}
#endif
