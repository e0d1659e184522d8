/* Usage: sequences library           prints the path of the libuv that is loaded
 *        sequences digests FIRST N   prints a digest of the trace of each of N seeds
 *        sequences trace SEED        prints one whole trace
 */
#include <dlfcn.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>

#include "sequence.h"

enum { WATCHDOG_SECONDS = 30 };

static uint64_t random_state, digest;
static bool printing;

/* SplitMix64. */
unsigned below(unsigned limit) {
  uint64_t bits = random_state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return (bits ^ bits >> 31) % limit;
}

void record(const char* format, ...) {
  char line[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof(line), format, arguments);
  va_end(arguments);
  if (printing) puts(line);
  for (char* letter = line; *letter; letter++) digest = (digest ^ *letter) * 0x100000001b3; /* FNV-1a */
}

void give_up(const char* file, int line, const char* condition) {
  fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
  _exit(1);
}

static void run_seeds(uint64_t first, uint64_t count) {
  /* By line, so that a crash leaves everything before it. */
  setvbuf(stdout, NULL, _IOLBF, 0);
  signal(SIGPIPE, SIG_IGN);
  hold_pool();
  for (uint64_t seed = first; seed < first + count; seed++) {
    random_state = digest = seed;
    alarm(WATCHDOG_SECONDS);
    run_sequence();
    printf("%" PRIu64 " %016" PRIx64 "\n", seed, digest);
  }
  release_pool();
}

int main(int argc, char** argv) {
  if (argc == 2 && strcmp(argv[1], "library") == 0) {
    Dl_info library;
    REQUIRE(dladdr(uv_version_string(), &library) != 0);
    puts(library.dli_fname);
  } else if (argc == 4 && strcmp(argv[1], "digests") == 0) {
    run_seeds(strtoull(argv[2], NULL, 10), strtoull(argv[3], NULL, 10));
  } else if (argc == 3 && strcmp(argv[1], "trace") == 0) {
    printing = true;
    run_seeds(strtoull(argv[2], NULL, 10), 1);
  } else {
    fputs("usage: sequences library | digests FIRST COUNT | trace SEED\n", stderr);
    return 2;
  }
  return 0;
}
