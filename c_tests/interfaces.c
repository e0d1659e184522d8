/* The addresses of the network interfaces. */
#include <ifaddrs.h>
#include <net/if.h>
#include <netpacket/packet.h>
#include <sched.h>

#include "test.h"

static int is_listed(const struct ifaddrs* entry) {
  const unsigned usable = IFF_UP | IFF_RUNNING;
  return (entry->ifa_flags & usable) == usable && entry->ifa_addr != NULL &&
         entry->ifa_addr->sa_family != AF_PACKET;
}

static void check_hardware_address(const uv_interface_address_t* address, const struct ifaddrs* all) {
  for (; all != NULL; all = all->ifa_next) {
    if (all->ifa_addr == NULL || all->ifa_addr->sa_family != AF_PACKET) continue;
    if (strcmp(all->ifa_name, address->name) == 0)
      OK(memcmp(address->phys_addr, ((struct sockaddr_ll*) all->ifa_addr)->sll_addr, 6));
  }
}

TEST(running_interfaces_are_listed_in_the_systems_order) {
  uv_interface_address_t* addresses;
  struct ifaddrs* all;
  int count, seen = 0;
  OK(getifaddrs(&all));
  OK(uv_interface_addresses(&addresses, &count));
  for (const struct ifaddrs* entry = all; entry != NULL; entry = entry->ifa_next) {
    if (!is_listed(entry)) continue;
    CHECK(seen < count);
    const uv_interface_address_t* address = &addresses[seen++];
    int is_ipv4 = entry->ifa_addr->sa_family == AF_INET;
    size_t size = is_ipv4 ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    STREQ(address->name, entry->ifa_name);
    EQ(address->is_internal, (entry->ifa_flags & IFF_LOOPBACK) != 0);
    OK(memcmp(&address->address, entry->ifa_addr, size));
    OK(memcmp(&address->netmask, entry->ifa_netmask, size));
    check_hardware_address(address, all);
  }
  EQ(count, seen);
  uv_free_interface_addresses(addresses, count);
  freeifaddrs(all);
}

TEST(a_machine_without_a_network_has_no_addresses) {
  uv_interface_address_t* addresses = (void*) &addresses;
  int count = -1;
  if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) skip("a network namespace");
  OK(uv_interface_addresses(&addresses, &count));
  EQ(count, 0);
  CHECK(addresses == NULL);
  uv_free_interface_addresses(addresses, count);
}
