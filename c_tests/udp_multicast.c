/* Multicast, on the loopback interface of a private network. */
#include "datagrams.h"

#define LOOPBACK_ZONE UNIX_OR_WINDOWS("::%lo", "::%1")

static struct endpoint member, group, sender, stranger;

static void set_up(const char* group_ip) {
  enter_private_network();
  bind_endpoint(&member, "0.0.0.0", 0);
  set_address(&group, group_ip, ntohs(member.four.sin_port));
  set_address(&member, "127.0.0.1", ntohs(member.four.sin_port));
  bind_endpoint(&sender, "127.0.0.1", 0);
  OK(uv_udp_set_multicast_interface(&sender.udp, "127.0.0.1"));
  start_receiving(&member);
}

/* Wine has a code of its own for it. */
static void expect_no_member(int status) {
  CHECK(status == UV_EADDRNOTAVAIL || status == UNIX_OR_WINDOWS(UV_EADDRNOTAVAIL, UV_EINVAL));
}

TEST(a_member_hears_the_group_until_it_leaves) {
  set_up("239.1.2.3");
  OK(uv_udp_set_membership(&member.udp, "239.1.2.3", "127.0.0.1", UV_JOIN_GROUP));
  send_text(&sender, &group, "joined");
  await_datagrams(1);
  OK(uv_udp_set_membership(&member.udp, "239.1.2.3", "127.0.0.1", UV_LEAVE_GROUP));
  send_text(&sender, &group, "left");
  send_text(&sender, &member, "direct");
  await_datagrams(2);
  STREQ(trace(), "<joined> drained <direct> drained");
}

TEST(a_source_member_hears_only_its_source) {
  set_up("232.1.2.3");
  bind_endpoint(&stranger, "127.0.0.2", 0);
  OK(uv_udp_set_multicast_interface(&stranger.udp, "127.0.0.1"));
  OK(uv_udp_set_source_membership(&member.udp, "232.1.2.3", "127.0.0.1", "127.0.0.1", UV_JOIN_GROUP));
  send_text(&stranger, &group, "stranger");
  send_text(&sender, &group, "source");
  await_datagrams(1);
  STREQ(trace(), "<source> drained");
  OK(uv_udp_set_source_membership(&member.udp, "232.1.2.3", "127.0.0.1", "127.0.0.1", UV_LEAVE_GROUP));
  expect_no_member(uv_udp_set_membership(&member.udp, "232.1.2.3", "127.0.0.1", UV_LEAVE_GROUP));
}

TEST(ipv6_groups_are_joined_on_the_interface_of_the_zone) {
  uv_udp_t* udp = &member.udp;
  enter_private_network();
  OK(uv_udp_init(test_loop(), udp));
  OK(uv_udp_set_membership(udp, "ff02::123", LOOPBACK_ZONE, UV_JOIN_GROUP));
  EQ(option_of(&member, SOL_SOCKET, SO_REUSEADDR), 1);
  EQ(uv_udp_set_membership(udp, "ff02::123", LOOPBACK_ZONE, UV_JOIN_GROUP), UV_EADDRINUSE);
  OK(uv_udp_set_membership(udp, "ff02::123", LOOPBACK_ZONE, UV_LEAVE_GROUP));
  expect_no_member(uv_udp_set_membership(udp, "ff02::123", LOOPBACK_ZONE, UV_LEAVE_GROUP));
#ifndef _WIN32
  EQ(uv_udp_set_membership(udp, "ff02::123", NULL, UV_JOIN_GROUP), UV_ENODEV);
#endif

  OK(uv_udp_set_multicast_interface(udp, LOOPBACK_ZONE));
  EQ(option_of(&member, IPPROTO_IPV6, IPV6_MULTICAST_IF), UNIX_OR_WINDOWS(if_nametoindex("lo"), 1));
  OK(uv_udp_set_multicast_interface(udp, NULL));
  EQ(option_of(&member, IPPROTO_IPV6, IPV6_MULTICAST_IF), 0);
}

TEST(an_ipv6_source_is_joined_and_left) {
  uv_udp_t* udp = &member.udp;
  enter_private_network();
  OK(uv_udp_init(test_loop(), udp));
  int status = uv_udp_set_source_membership(udp, "ff32::123", LOOPBACK_ZONE, "::1", UV_JOIN_GROUP);
#ifdef _WIN32
  if (status == UV_UNKNOWN) skip("MCAST_JOIN_SOURCE_GROUP, which Wine lacks");
#endif
  OK(status);
  expect_no_member(uv_udp_set_source_membership(udp, "ff32::123", LOOPBACK_ZONE, "::2", UV_LEAVE_GROUP));
  OK(uv_udp_set_source_membership(udp, "ff32::123", LOOPBACK_ZONE, "::1", UV_LEAVE_GROUP));
}

TEST(bad_memberships_are_refused) {
  uv_udp_t* udp = &member.udp;
  set_up("239.1.2.3");
  EQ(uv_udp_set_membership(udp, "group", NULL, UV_JOIN_GROUP), UV_EINVAL);
  EQ(uv_udp_set_membership(udp, "127.0.0.1", "127.0.0.1", UV_JOIN_GROUP), UV_EINVAL);
  EQ(uv_udp_set_membership(udp, "239.1.2.3", LOOPBACK_ZONE, UV_JOIN_GROUP), UV_EINVAL);
  EQ(uv_udp_set_membership(udp, "239.1.2.3", "127.0.0.1", (uv_membership) 2), UV_EINVAL);
  EQ(uv_udp_set_source_membership(udp, "232.1.2.3", NULL, "::1", UV_JOIN_GROUP), UV_EINVAL);
  EQ(uv_udp_set_source_membership(udp, "232.1.2.3", NULL, NULL, UV_JOIN_GROUP), UV_EINVAL);
  EQ(uv_udp_set_multicast_interface(udp, "lo"), UV_EINVAL);
}
