#include "../harness/harness.h"

static void run_as_is(void (*body)(void)) {
  body();
}

int main(int argc, char** argv) {
  return bench_main(argc, argv, run_as_is);
}
