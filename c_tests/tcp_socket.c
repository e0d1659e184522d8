/* TCP sockets: making, binding, adopting and their options. */
#include "streams.h"

enum { BOUND = 0x2000, READABLE = 0x4000, WRITABLE = 0x8000 };

static uv_tcp_t tcp, other;

static int option_of(uv_tcp_t* handle, int level, int name) {
  return socket_option(descriptor_of(handle), level, name);
}

TEST(init_ex_makes_the_socket_early) {
  uv_os_fd_t descriptor;
  EQ(uv_tcp_init_ex(test_loop(), &tcp, AF_UNIX), UV_EINVAL);
  EQ(uv_tcp_init_ex(test_loop(), &tcp, 0x100 | AF_INET), UV_EINVAL);
  OK(uv_tcp_init_ex(test_loop(), &tcp, AF_INET));
#ifdef __linux__
  EQ(option_of(&tcp, SOL_SOCKET, SO_DOMAIN), AF_INET);
#endif
  OK(uv_tcp_init_ex(test_loop(), &other, AF_UNSPEC));
  EQ(uv_fileno(HANDLE(&other), &descriptor), UV_EBADF);
}

TEST(bind_refuses_bad_input) {
  struct sockaddr_in address = any_loopback_port();
  struct sockaddr unix_address = {.sa_family = AF_UNIX};
  init_tcp(&tcp, "tcp");
  EQ(uv_tcp_bind(&tcp, &unix_address, 0), UV_EINVAL);
  EQ(uv_tcp_bind(&tcp, ADDRESS(&address), UV_TCP_IPV6ONLY), UV_EINVAL);
  OK(uv_tcp_bind(&tcp, ADDRESS(&address), 0));
  EQ(option_of(&tcp, SOL_SOCKET, SO_REUSEADDR), UNIX_OR_WINDOWS(1, 0));
  EQ(uv_tcp_bind(&tcp, ADDRESS(&address), 0), UV_EINVAL);
  init_tcp(&other, "other");
  uv_close(HANDLE(&other), NULL);
  EQ(uv_tcp_bind(&other, ADDRESS(&address), 0), UV_EINVAL);
}

#ifndef _WIN32
TEST(reuseport_lets_listeners_share_a_port) {
  struct sockaddr_in address = any_loopback_port();
  int size = sizeof(address);
  uv_tcp_t* listeners[] = {&tcp, &other};
  for (size_t i = 0; i < COUNT(listeners); i++) {
    init_tcp(listeners[i], "server");
    OK(uv_tcp_bind(listeners[i], ADDRESS(&address), UV_TCP_REUSEPORT));
    OK(uv_listen(STREAM(listeners[i]), 1, mark_connection));
    OK(uv_tcp_getsockname(listeners[i], ADDRESS(&address), &size));
  }
  OK(uv_tcp_simultaneous_accepts(&tcp, 0));
}
#endif

TEST(names_need_a_socket_and_report_their_full_size) {
  struct sockaddr_storage name;
  int size = sizeof(name);
  init_tcp(&other, "other");
  EQ(uv_tcp_getsockname(&other, ADDRESS(&name), &size), UV_EBADF);
  EQ(uv_tcp_getpeername(&other, ADDRESS(&name), &size), UV_EBADF);
  bind_loopback(&tcp, "tcp");
  EQ(uv_tcp_getpeername(&tcp, ADDRESS(&name), &size), UV_ENOTCONN);
  memset(&name, 0xFF, sizeof(name));
  size = sizeof(name.ss_family);
  OK(uv_tcp_getsockname(&tcp, ADDRESS(&name), &size));
  EQ(size, sizeof(struct sockaddr_in));
  EQ(name.ss_family, AF_INET);
  EQ(((struct sockaddr_in*) &name)->sin_addr.s_addr, UINT32_MAX);
}

TEST(options_reach_the_socket) {
  OK(uv_tcp_init_ex(test_loop(), &tcp, AF_INET));
  for (int on = 1; on >= 0; on--) {
    OK(uv_tcp_nodelay(&tcp, on));
    OK(uv_tcp_keepalive(&tcp, on, 45));
    EQ(option_of(&tcp, IPPROTO_TCP, TCP_NODELAY), on);
    EQ(option_of(&tcp, SOL_SOCKET, SO_KEEPALIVE), on);
  }
  EQ(option_of(&tcp, IPPROTO_TCP, TCP_KEEPIDLE), 45);
  EQ(option_of(&tcp, IPPROTO_TCP, TCP_KEEPINTVL), 1);
  EQ(option_of(&tcp, IPPROTO_TCP, TCP_KEEPCNT), 10);
  OK(uv_tcp_keepalive_ex(&tcp, 1, 30, 5, 3));
  EQ(option_of(&tcp, IPPROTO_TCP, TCP_KEEPIDLE), 30);
  EQ(option_of(&tcp, IPPROTO_TCP, TCP_KEEPINTVL), 5);
  EQ(option_of(&tcp, IPPROTO_TCP, TCP_KEEPCNT), 3);
}

TEST(options_set_before_the_socket_exists_are_applied_to_it) {
  struct sockaddr_in address = any_loopback_port();
  init_tcp(&tcp, "tcp");
  OK(uv_tcp_nodelay(&tcp, 1));
  OK(uv_tcp_keepalive(&tcp, 1, 60));
  OK(uv_tcp_bind(&tcp, ADDRESS(&address), 0));
  EQ(option_of(&tcp, IPPROTO_TCP, TCP_NODELAY), 1);
  EQ(option_of(&tcp, SOL_SOCKET, SO_KEEPALIVE), 1);
  EQ(option_of(&tcp, IPPROTO_TCP, TCP_KEEPIDLE), 60);
}

TEST(keepalive_refuses_zeros_unless_it_is_off) {
  OK(uv_tcp_init_ex(test_loop(), &tcp, AF_INET));
  EQ(uv_tcp_keepalive(&tcp, 1, 0), UV_EINVAL);
  EQ(uv_tcp_keepalive_ex(&tcp, 1, 1, 0, 1), UV_EINVAL);
  EQ(uv_tcp_keepalive_ex(&tcp, 1, 1, 1, 0), UV_EINVAL);
  EQ(uv_tcp_keepalive(&tcp, 1, UINT32_MAX), UV_EINVAL);
  OK(uv_tcp_keepalive_ex(&tcp, 0, 0, 0, 0));
}

TEST(open_refuses_bad_and_busy_descriptors_and_leaves_them_open) {
  int peer = open_tcp_with_peer(&tcp);
  CHECK(is_nonblocking(descriptor_of(&tcp)));
  EQ(uv_tcp_open(&tcp, peer), UV_EBUSY);
  OK(uv_read_start(STREAM(&tcp), lend_buffer, mark_read));
  init_tcp(&other, "other");
#ifndef _WIN32
  EQ(uv_tcp_open(&other, descriptor_of(&tcp)), UV_EEXIST);
#endif
  EQ(uv_tcp_open(&other, 9999), UNIX_OR_WINDOWS(UV_EBADF, UV_ENOTSOCK));
  send_bytes(peer, "alive");
  RUN_UNTIL(traced("alive"));
  OK(close_socket(peer));
}

TEST(flags_show_bound_readable_and_writable) {
  static uv_tcp_t connected;
  init_tcp(&other, "other");
  EQ(other.flags & (BOUND | READABLE | WRITABLE), 0);
  bind_loopback(&tcp, "tcp");
  EQ(tcp.flags & (BOUND | READABLE | WRITABLE), BOUND);
  close_socket(open_tcp_with_peer(&connected));
  EQ(connected.flags & (READABLE | WRITABLE), READABLE | WRITABLE);
}

/* BIND binds once, then gives each thread's handle a copy of the descriptor and of the flags. */
TEST(flags_may_be_copied_between_handles) {
  struct sockaddr_in address = bind_loopback(&tcp, "first");
  init_tcp(&other, "copy");
  OK(uv_tcp_open(&other, copy_socket(descriptor_of(&tcp))));
  other.flags = tcp.flags;
  OK(uv_listen(STREAM(&other), 1, mark_connection));
  int client = dial(address);
  RUN_UNTIL(traced("copy"));
  close_socket(client);
}

TEST_DIFFERS(a_keepalive_delay_set_before_the_socket_exists_is_kept, "libuv takes a minute instead") {
  static uv_tcp_t early;
  struct sockaddr_in address = any_loopback_port();
  init_tcp(&early, "early");
  OK(uv_tcp_keepalive(&early, 1, 7));
  OK(uv_tcp_bind(&early, ADDRESS(&address), 0));
  EQ(option_of(&early, IPPROTO_TCP, TCP_KEEPIDLE), 7);
}
