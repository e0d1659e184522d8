/* A network of the test's own, from which nothing can reach another host. */
#ifndef NETWORK_H
#define NETWORK_H

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "test.h"

/* Leaves the process with loopback as its only interface. Call it before any thread starts. */
static inline void enter_private_network(void) {
#ifdef __linux__
  struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_MULTICAST};
  if (unshare(CLONE_NEWNET) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) skip("a network namespace");
  int control = socket(AF_INET, SOCK_DGRAM, 0);
  CHECK(control >= 0);
  if (ioctl(control, SIOCSIFFLAGS, &loopback) != 0) skip("the right to configure its network namespace");
  OK(close(control));
#else
  skip("a network namespace");
#endif
}

#endif
