/* What every benchmark program shares, whichever event library it uses.
 *
 *   PROGRAM --list   names the cases
 *   PROGRAM CASE     prints one line of JSON: the figures of measure.py's Sample
 *
 * CPU is user + system time of all threads, so busy-waiting shows up in it.
 *
 *   BENCH_MS        the measured period (default 600)
 *   BENCH_SCALE     multiplies the number of timers, async handles or connections (default 1)
 *   BENCH_LATENCY   1 also times each operation, in the cases that can (default 0)
 */
#ifndef HARNESS_H
#define HARNESS_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef _WIN32
#include <pthread.h> /* Where mingw has clock_gettime(). */
#endif

/* Always on: a library that gives wrong answers must not get a score. */
#define CHECK(cond) ((cond) ? (void) 0 : bench_fail(__FILE__, __LINE__, #cond))
#define OK(call) CHECK((call) == 0)

_Noreturn void bench_fail(const char* file, int line, const char* what);

/* A case sets up, calls bench_start(), works until bench_expired(), calls bench_stop(), then
 * verifies and closes everything it opened. */
#define BENCH(name)                                                \
  static void case_##name(void);                                   \
  __attribute__((constructor)) static void register_##name(void) { \
    bench_register(#name, case_##name);                            \
  }                                                                \
  static void case_##name(void)

void bench_register(const char* name, void (*run)(void));
void bench_start(void);
int bench_expired(void);
void bench_stop(uint64_t ops);

/* As bench_expired(), but reads the clock only when `count` is a multiple of 64. Once true it stays
 * true. Loop thread only. */
int bench_expired_at(uint64_t count);

/* The whole of main(). `run_case` must call its argument, with the library set up around it. */
int bench_main(int argc, char** argv, void (*run_case)(void (*body)(void)));

uint32_t bench_scaled(uint32_t usual_count);
void* bench_alloc(size_t count, size_t size); /* Zeroed, never NULL. */

/* Independent of the library under test. */
uint64_t bench_clock_ns(clockid_t clock);

/* Reference bytes of an endless stream; valid for PATTERN_SPAN from `offset`. */
enum { PATTERN_SPAN = 65536 };
char* pattern_at(uint64_t offset);

static inline uint64_t xorshift(uint64_t x) {
  x ^= x << 13;
  x ^= x >> 7;
  return x ^ (x << 17);
}

/* Uniform in [0, n), the same sequence on every run. Loop thread only. */
static inline uint32_t random_below(uint32_t n) {
  static uint64_t state = 0x9e3779b97f4a7c15u;
  state = xorshift(state);
  return (uint32_t) (((state >> 32) * n) >> 32);
}

#endif
