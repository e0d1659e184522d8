#include "latency.h"

enum { STEP_BITS = 6, STEPS = 1 << STEP_BITS, OCTAVES = 64 - STEP_BITS };

int latency_wanted;

/* counts[shift][top] holds the values whose leading bits, `value >> shift`, are `top`. */
static uint64_t counts[OCTAVES][2 * STEPS], total;

void latency_record(uint64_t ns) {
  int shift = 63 - __builtin_clzll(ns | STEPS) - STEP_BITS;
  counts[shift][ns >> shift]++;
  total++;
}

uint64_t latency_percentile_ns(unsigned percent) {
  uint64_t seen = 0;
  for (int shift = 0; shift < OCTAVES; shift++) {
    for (uint64_t top = 0; top < 2 * STEPS; top++) {
      seen += counts[shift][top];
      if (seen * 100 >= total * percent) return top << shift;
    }
  }
  abort();
}
