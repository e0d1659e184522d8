/* uv_udp_open takes any datagram socket, not only UDP's. */
#include <linux/netlink.h>

#include "datagrams.h"

static struct endpoint near;

static void adopt(int fd, unsigned flags) {
  OK(uv_udp_init_ex(test_loop(), &near.udp, flags));
  OK(uv_udp_open(&near.udp, fd));
}

static void exchange_over_a_pair(int type, unsigned flags, const char* marks) {
  char reply[8] = "";
  int ends[2];
  OK(socketpair(AF_UNIX, type, 0, ends));
  adopt(ends[0], flags);
  inbox.room = 2 * LARGEST_DATAGRAM;
  start_receiving(&near);
  EQ(write(ends[1], "one", 3), 3);
  uv_run(test_loop(), UV_RUN_ONCE);
  STREQ(trace(), marks);
  send_text(&near, NULL, "two");
  EQ(read(ends[1], reply, sizeof(reply)), 3);
  STREQ(reply, "two");
  uv_close(HANDLE(&near.udp), NULL);
  OK(close(ends[1]));
}

TEST(an_unnamed_local_sender_still_has_an_address) {
  exchange_over_a_pair(SOCK_DGRAM, 0, "<one> drained");
}

TEST(a_local_packet_socket_works) {
  exchange_over_a_pair(SOCK_SEQPACKET, 0, "<one> drained");
}

TEST(an_unnamed_sender_in_a_batch_is_null) {
  exchange_over_a_pair(SOCK_DGRAM, UV_UDP_RECVMMSG, "drained/chunk free drained");
}

static void expect_hop_limit(int family, int type, int protocol) {
  enter_private_network();
  int fd = socket(family, type, protocol);
  if (fd < 0) skip("that kind of socket");
  adopt(fd, 0);
  OK(uv_udp_set_ttl(&near.udp, 9));
  EQ(family == AF_INET ? option_of(&near, IPPROTO_IP, IP_TTL) : option_of(&near, IPPROTO_IPV6, IPV6_UNICAST_HOPS), 9);
}

TEST(a_raw_socket_takes_a_hop_limit) {
  expect_hop_limit(AF_INET, SOCK_RAW, IPPROTO_ICMP);
}

TEST_DIFFERS(a_raw_ipv6_socket_takes_a_hop_limit, "libuv sets the IPv4 option") {
  expect_hop_limit(AF_INET6, SOCK_RAW, IPPROTO_ICMPV6);
}

TEST(an_ipv6_socket_takes_the_hop_limit_for_ipv4_too) {
  int fd = socket(AF_INET6, SOCK_DGRAM, 0);
  if (fd < 0) skip("IPv6");
  adopt(fd, 0);
  OK(uv_udp_set_ttl(&near.udp, 9));
  EQ(option_of(&near, IPPROTO_IP, IP_TTL), 9);
}

TEST(a_netlink_socket_hears_the_kernel) {
  struct nlmsghdr nothing = {.nlmsg_len = sizeof(nothing), .nlmsg_type = NLMSG_NOOP,
                             .nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK};
  enter_private_network();
  int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
  if (fd < 0) skip("netlink");
  adopt(fd, 0);
  start_receiving(&near);
  EQ(send(fd, &nothing, sizeof(nothing), 0), sizeof(nothing));
  await_datagrams(1);
  EQ(inbox.sender.sin6_family, AF_NETLINK);
}
