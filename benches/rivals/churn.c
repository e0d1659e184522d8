#include "churn.h"

#include <stdbool.h>

enum { RESTARTS_PER_ITERATION = 1024, FAR_MS = 120000, SAMPLE = 1000 };

static uint32_t heartbeat; /* The index after those of the timers that churn. */
static uint64_t beats, fired;
static bool pulled_forward[SAMPLE];

void churn_on_timer(uint32_t index) {
  if (index == heartbeat) {
    beats++;
    rival_restart_timer(heartbeat, 1);
    return;
  }
  CHECK(index < SAMPLE && pulled_forward[index]);
  pulled_forward[index] = false;
  fired++;
}

static void restart_far(uint32_t index) {
  rival_restart_timer(index, FAR_MS + random_below(FAR_MS));
}

BENCH(timer_churn) {
  uint32_t count = heartbeat = bench_scaled(1000000);
  uint64_t restarts = 0;

  rival_create_timers(count + 1);
  for (uint32_t i = 0; i < count; i++) restart_far(i);
  rival_restart_timer(heartbeat, 1);

  bench_start();
  do {
    for (int i = 0; i < RESTARTS_PER_ITERATION; i++) restart_far(random_below(count));
    restarts += RESTARTS_PER_ITERATION;
    rival_iterate_without_waiting();
  } while (!bench_expired());
  bench_stop(restarts);
  CHECK(beats > 0);

  /* Pull a sample forward: exactly those must fire. */
  for (uint32_t i = 0; i < SAMPLE; i++) {
    pulled_forward[i] = true;
    rival_restart_timer(i, 1 + random_below(5));
  }
  while (fired < SAMPLE) rival_iterate_without_waiting();
}
