/* A histogram of how long operations took, exact to 1 part in 64. Loop thread only. */
#ifndef LATENCY_H
#define LATENCY_H

#include "harness.h"

/* Off unless asked for, because reading the clock costs as much as the smallest operations. */
extern int latency_wanted;

void latency_record(uint64_t ns);
uint64_t latency_percentile_ns(unsigned percent); /* Zero when nothing was recorded. */

static inline uint64_t latency_begin(void) {
  return latency_wanted ? bench_clock_ns(CLOCK_MONOTONIC) : 0;
}

static inline void latency_end(uint64_t begun) {
  if (latency_wanted) latency_record(bench_clock_ns(CLOCK_MONOTONIC) - begun);
}

#endif
