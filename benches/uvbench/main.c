#include "bench.h"

uv_loop_t* loop;

void bench_close(void* handle) {
  uv_close(handle, NULL);
}

void bench_run(void) {
  OK(uv_run(loop, UV_RUN_DEFAULT));
}

void bench_offer_buffer(uv_handle_t* handle, size_t hint, uv_buf_t* buf) {
  static char space[PATTERN_SPAN];
  (void) handle;
  (void) hint;
  *buf = uv_buf_init(space, sizeof(space));
}

static void run_on_default_loop(void (*body)(void)) {
  loop = uv_default_loop();
  CHECK(loop != NULL);
  body();
  OK(uv_loop_close(loop));
}

int main(int argc, char** argv) {
  return bench_main(argc, argv, run_on_default_loop);
}
