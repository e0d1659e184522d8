/* A clock that stands still until the test moves it, as under libfaketime. */
#ifndef FAKE_CLOCK_H
#define FAKE_CLOCK_H

#include <stdatomic.h>
#include <time.h>

#include "test.h"

/* Zero leaves the real clock in place. */
static _Atomic uint64_t fake_nanos;

int clock_gettime(clockid_t clock, struct timespec* time) {
  uint64_t nanos = fake_nanos;
  if (nanos == 0) return syscall(SYS_clock_gettime, clock, time);
  *time = (struct timespec){nanos / 1000000000, nanos % 1000000000};
  return 0;
}

static inline void set_clock(uint64_t millis, uint64_t micros) {
  fake_nanos = millis * 1000000 + micros * 1000;
}

#endif
