#include "harness.h"

#include <inttypes.h>
#include <stdio.h>

#include "latency.h"
#include "system.h"

enum { DEFAULT_MS = 600, WATCHDOG_S = 60, PATTERN_PERIOD = 65521, MAX_CASES = 64, MAX_SETTING = 1000000 };

struct sample {
  uint64_t wall, cpu; /* Nanoseconds. */
};

static struct {
  const char* name;
  void (*run)(void);
} cases[MAX_CASES];
static int case_count;

static char pattern[PATTERN_PERIOD + PATTERN_SPAN];
static struct sample first, last;
static uint64_t period_ms, scale, deadline, total_ops;

void bench_fail(const char* file, int line, const char* what) {
  fprintf(stderr, "%s:%d: check failed: %s\n", file, line, what);
  abort();
}

void bench_register(const char* name, void (*run)(void)) {
  CHECK(case_count < MAX_CASES);
  cases[case_count].name = name;
  cases[case_count++].run = run;
}

uint64_t bench_clock_ns(clockid_t clock) {
  struct timespec t;
  OK(clock_gettime(clock, &t));
  return t.tv_sec * UINT64_C(1000000000) + t.tv_nsec;
}

static struct sample take_sample(void) {
  uint64_t cpu = cpu_time_ns();
  return (struct sample){bench_clock_ns(CLOCK_MONOTONIC), cpu};
}

void bench_start(void) {
  first = take_sample();
  deadline = first.wall + period_ms * 1000000;
}

int bench_expired(void) {
  return bench_clock_ns(CLOCK_MONOTONIC) >= deadline;
}

int bench_expired_at(uint64_t count) {
  static int expired;
  if (!expired && count % 64 == 0) expired = bench_expired();
  return expired;
}

void bench_stop(uint64_t ops) {
  last = take_sample();
  total_ops = ops;
  CHECK(last.wall >= deadline); /* The loop must not give up early. */
}

uint32_t bench_scaled(uint32_t usual_count) {
  CHECK(usual_count * scale <= UINT32_MAX);
  return usual_count * scale;
}

void* bench_alloc(size_t count, size_t size) {
  void* p = calloc(count, size);
  CHECK(p != NULL);
  return p;
}

char* pattern_at(uint64_t offset) {
  return pattern + offset % PATTERN_PERIOD;
}

static uint64_t setting(const char* name, long least, long usual) {
  const char* text = getenv(name);
  long value;
  char excess;

  if (text == NULL) return usual;
  if (sscanf(text, "%9ld %c", &value, &excess) == 1 && value >= least && value <= MAX_SETTING) return value;
  fprintf(stderr, "%s must be a whole number from %ld to %d\n", name, least, MAX_SETTING);
  exit(2);
}

static void prepare_process(void) {
  period_ms = setting("BENCH_MS", 1, DEFAULT_MS);
  scale = setting("BENCH_SCALE", 1, 1);
  latency_wanted = setting("BENCH_LATENCY", 0, 0);
  for (size_t i = 0; i < sizeof(pattern); i++)
    pattern[i] = i < PATTERN_PERIOD ? (char) random_below(256) : pattern[i - PATTERN_PERIOD];

  lift_limits();
  start_watchdog(WATCHDOG_S + period_ms / 1000); /* A lost callback fails, not hangs. */
}

static void report(uint64_t memory_bytes) {
  double cpu = last.cpu - first.cpu;

  CHECK(total_ops > 0);
  printf("{\"ops\": %" PRIu64 ", \"seconds\": %.6f, \"cpu_seconds\": %.6f, \"memory_bytes\": %" PRIu64
         ", \"p99_us\": %.3f}\n",
         total_ops, (last.wall - first.wall) / 1e9, cpu / 1e9, memory_bytes, latency_percentile_ns(99) / 1e3);
}

int bench_main(int argc, char** argv, void (*run_case)(void (*body)(void))) {
  const char* arg = argc == 2 ? argv[1] : "";
  int list = strcmp(arg, "--list") == 0;

  for (int i = 0; i < case_count; i++) {
    if (list) {
      puts(cases[i].name);
    } else if (strcmp(arg, cases[i].name) == 0) {
      prepare_process();
      uint64_t resident_before = peak_resident_bytes();
      run_case(cases[i].run);
      uint64_t peak = peak_resident_bytes();
      report(peak > resident_before ? peak - resident_before : 0);
      return 0;
    }
  }
  if (list) return 0;
  fprintf(stderr, "usage: %s --list | CASE\n", argv[0]);
  return 2;
}
