/* Keeping two threads on different cores, since each spins only for one that is elsewhere. */
#ifndef CORES_H
#define CORES_H

#include "test.h"

static inline void find_two_cores(cpu_set_t* allowed) {
  OK(sched_getaffinity(0, sizeof(*allowed), allowed));
  if (CPU_COUNT(allowed) < 2) skip("two cores");
}

static inline void move_to_core(const cpu_set_t* allowed, int nth) {
  cpu_set_t one;
  int cpu = 0;
  while (!CPU_ISSET(cpu, allowed) || nth--) cpu++;
  CPU_ZERO(&one);
  CPU_SET(cpu, &one);
  OK(sched_setaffinity(0, sizeof(one), &one));
}

#endif
