/* IP addresses and interface names as text. */
#ifndef _WIN32
#include <net/if.h>
#endif

#include "test.h"

TEST(addresses_come_back_in_their_shortest_form) {
  static const struct {
    int family;
    const char *text, *shortest;
  } cases[] = {
      {AF_INET, "0.0.0.0", "0.0.0.0"},
      {AF_INET, "255.10.0.199", "255.10.0.199"},
      {AF_INET6, "0:0:0:0:0:0:0:0", "::"},
      {AF_INET6, "2001:0DB8::00A", "2001:db8::a"},
      {AF_INET6, "1:2:3:4:5:6:7::", "1:2:3:4:5:6:7:0"},
      {AF_INET6, "1:0:0:2:0:0:3:4", "1::2:0:0:3:4"},
      {AF_INET6, "1:0:0:2:0:0:0:3", "1:0:0:2::3"},
      {AF_INET6, "::ffff:102:304", "::ffff:1.2.3.4"},
      {AF_INET6, "::1:0", "::0.1.0.0"},
      {AF_INET6, "::0.0.255.255", "::ffff"},
      {AF_INET6, "64:ff9b::1.2.3.4", "64:ff9b::102:304"},
      {AF_INET6, "fe80::1%any%thing", "fe80::1"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    char bytes[16], text[INET6_ADDRSTRLEN];
    OK(uv_inet_pton(cases[i].family, cases[i].text, bytes));
    OK(uv_inet_ntop(cases[i].family, bytes, text, sizeof(text)));
    STREQ(text, cases[i].shortest);
  }
}

TEST(malformed_addresses_are_refused_and_write_nothing) {
  static const char* const cases[] = {
      "",     "1.2.3",   "1.2.3.4.", "01.2.3.4", "1.2.3.256", " 1.2.3.4",   "1.2.3.4%lo",       "\xff",
      ":::1", "1::2::3", "1::2:",    "00001::",  "[::1]",     "::01.2.3.4", "1:2:3:4::5:6:7:8", "%lo",
  };
  char bytes[16] = "untouched";
  for (size_t i = 0; i < COUNT(cases); i++) {
    EQ(uv_inet_pton(AF_INET, cases[i], bytes), UV_EINVAL);
    EQ(uv_inet_pton(AF_INET6, cases[i], bytes), UV_EINVAL);
  }
  EQ(uv_inet_pton(AF_INET, NULL, bytes), UV_EINVAL);
  EQ(uv_inet_pton(AF_INET, "1.2.3.4", NULL), UV_EINVAL);
  EQ(uv_inet_pton(AF_UNIX, "1.2.3.4", bytes), UV_EAFNOSUPPORT);
  EQ(uv_inet_ntop(AF_UNIX, "1234", bytes, sizeof(bytes)), UV_EAFNOSUPPORT);
  STREQ(bytes, "untouched");
}

TEST(socket_addresses_are_filled_in_whole) {
  struct sockaddr_in four, want_four = {.sin_family = AF_INET, .sin_port = htons(80)};
  struct sockaddr_in6 six, want_six = {.sin6_family = AF_INET6, .sin6_port = htons(65535)};
  want_four.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  want_six.sin6_addr = in6addr_loopback;
#ifdef SIN6_LEN
  want_four.sin_len = sizeof(want_four);
  want_six.sin6_len = sizeof(want_six);
#endif
  memset(&four, 0xff, sizeof(four));
  memset(&six, 0xff, sizeof(six));
  OK(uv_ip4_addr("127.0.0.1", 65536 + 80, &four));
  OK(uv_ip6_addr("::1", -1, &six));
  OK(memcmp(&four, &want_four, sizeof(four)));
  OK(memcmp(&six, &want_six, sizeof(six)));
}

TEST(a_bad_address_still_sets_family_and_port) {
  struct sockaddr_in four = {.sin_addr.s_addr = 1};
  struct sockaddr_in6 six = {.sin6_addr = IN6ADDR_LOOPBACK_INIT};
  EQ(uv_ip4_addr("localhost", 7, &four), UV_EINVAL);
  EQ(uv_ip6_addr("localhost", 7, &six), UV_EINVAL);
  CHECK(four.sin_family == AF_INET && four.sin_port == htons(7) && four.sin_addr.s_addr == 0);
  CHECK(six.sin6_family == AF_INET6 && six.sin6_port == htons(7) && IN6_IS_ADDR_UNSPECIFIED(&six.sin6_addr));
}

static unsigned scope_of(const char* text) {
  struct sockaddr_in6 address;
  OK(uv_ip6_addr(text, 0, &address));
  return address.sin6_scope_id;
}

#ifdef _WIN32
TEST(a_zone_is_an_interfaces_index_or_is_ignored) {
  EQ(scope_of("fe80::1%17"), 17);
  EQ(scope_of("fe80::1%"), 0);
  EQ(scope_of("fe80::1%lo"), 0);
}
#else
TEST(a_zone_names_an_interface_or_is_ignored) {
  EQ(scope_of("fe80::1%lo"), if_nametoindex("lo"));
  EQ(scope_of("fe80::1%1"), 0);
  EQ(scope_of("fe80::1%"), 0);
  EQ(scope_of("fe80::1%longer-than-any-interface-name"), 0);
}
#endif

TEST(a_long_address_keeps_its_end_before_a_zone) {
  struct sockaddr_in6 address;
  OK(uv_ip6_addr("0000:0000:0000:0000:0000:ffff:10.0.0.123%lo", 0, &address));
  EQ(address.sin6_addr.s6_addr[15], 123);
}

static int name_by_family(const struct sockaddr* address, char* text, size_t size) {
  if (address->sa_family == AF_INET) return uv_ip4_name((const struct sockaddr_in*) address, text, size);
  return uv_ip6_name((const struct sockaddr_in6*) address, text, size);
}

static void check_every_size(int (*name)(const struct sockaddr*, char*, size_t), void* address,
                             const char* want) {
  for (size_t size = 0; size < 60; size++) {
    char text[64];
    int fits = size > strlen(want);
    memset(text, '#', sizeof(text));
    EQ(name(address, text, size), fits ? 0 : UV_ENOSPC);
    if (fits) STREQ(text, want);
    for (size_t i = fits ? strlen(want) + 1 : 0; i < sizeof(text); i++) EQ(text[i], '#');
  }
}

TEST(names_are_written_whole_or_not_at_all) {
  const char* longest = "1111:2222:3333:4444:5555:6666:7777:8888";
  struct sockaddr_in four;
  struct sockaddr_in6 six;
  struct sockaddr other = {.sa_family = AF_UNIX};
  char text[64];
  OK(uv_ip4_addr("192.0.2.100", 1, &four));
  OK(uv_ip6_addr(longest, 1, &six));
  check_every_size(uv_ip_name, &four, "192.0.2.100");
  check_every_size(name_by_family, &four, "192.0.2.100");
  check_every_size(uv_ip_name, &six, longest);
  check_every_size(name_by_family, &six, longest);
  EQ(uv_ip_name(&other, text, sizeof(text)), UV_EAFNOSUPPORT);
}

#ifndef _WIN32
static void check_interface_names(int (*name)(unsigned, char*, size_t*)) {
  unsigned loopback = if_nametoindex("lo");
  char text[UV_IF_NAMESIZE];
  size_t size;
  for (size_t room = 1; room <= sizeof(text); room++) {
    strcpy(text, "####");
    size = room;
    EQ(name(loopback, text, &size), room > 2 ? 0 : UV_ENOBUFS);
    EQ(size, room > 2 ? 2 : 3);
    STREQ(text, room > 2 ? "lo" : "####");
  }
  EQ(name(0, text, &size), UV_ENXIO);
  EQ(name(loopback, NULL, &size), UV_EINVAL);
  EQ(name(loopback, text, NULL), UV_EINVAL);
  size = 0;
  EQ(name(loopback, text, &size), UV_EINVAL);
}

TEST(interfaces_are_named_by_index) {
  check_interface_names(uv_if_indextoname);
  check_interface_names(uv_if_indextoiid);
}
#endif
