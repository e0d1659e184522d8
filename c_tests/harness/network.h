/* A network of the test's own, from which nothing can reach another host. */
#ifndef NETWORK_H
#define NETWORK_H

#ifndef _WIN32
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#endif

#include "test.h"

#ifdef _WIN32
static int outside_interfaces;

/* It runs before the test's handles are counted, since the system keeps one open afterwards. */
__attribute__((constructor)) static void count_outside_interfaces(void) {
  uv_interface_address_t* interfaces;
  int count;
  OK(uv_interface_addresses(&interfaces, &count));
  for (int i = 0; i < count; i++) outside_interfaces += !interfaces[i].is_internal;
  uv_free_interface_addresses(interfaces, count);
}
#endif

/* Leaves the process with loopback as its only interface. Call it before any thread starts. */
static inline void enter_private_network(void) {
#ifdef __linux__
  struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_MULTICAST};
  if (unshare(CLONE_NEWNET) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) skip("a network namespace");
  int control = socket(AF_INET, SOCK_DGRAM, 0);
  CHECK(control >= 0);
  if (ioctl(control, SIOCSIFFLAGS, &loopback) != 0) skip("the right to configure its network namespace");
  OK(close(control));
#elif defined(_WIN32)
  /* Windows cannot make one, but Wine is started in one. */
  if (outside_interfaces > 0) skip("loopback as the only interface");
#else
  skip("a network namespace");
#endif
}

#endif
