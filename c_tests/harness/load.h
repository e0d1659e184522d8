/* Sizes and seeded choices for the load and fault tests. */
#ifndef LOAD_H
#define LOAD_H

#include "test.h"

enum { FULL_LOAD_WATCHDOG_SECONDS = 1800 };

/* `full` under `make load` and `make soak`, which also get a longer watchdog. */
static inline long load_size(long quick, long full) {
  if (getenv("FULL_LOAD") == NULL) return quick;
  alarm(FULL_LOAD_WATCHDOG_SECONDS);
  return full;
}

/* A number below `limit` that looks random, and depends only on `seed`. */
static inline uint32_t scrambled(uint64_t seed, uint32_t limit) {
  seed = (seed + 1) * 0x9e3779b97f4a7c15;
  seed = (seed ^ seed >> 29) * 0xbf58476d1ce4e5b9;
  return (seed >> 32) % limit;
}

#endif
