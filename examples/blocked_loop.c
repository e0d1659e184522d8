/* Blocks its loop in two ways, for `gyre run` to name. The program knows nothing of the monitor. */
#include <stdio.h>
#include <uv.h>

/* A real program's functions are big enough to stay functions. */
#define REAL_SIZE __attribute__((noinline))

enum { MILLISECOND = 1000000, SLOW_MS = 400 };

static int requests_served;

static REAL_SIZE int query_database(void) {
  uv_sleep(SLOW_MS);
  return uv_hrtime() != 0;
}

static REAL_SIZE int rank_results(void) {
  uint64_t end = uv_hrtime() + (uint64_t) SLOW_MS * MILLISECOND;
  while (uv_hrtime() < end) continue;
  return end != 0;
}

static void on_login(uv_timer_t* timer) {
  requests_served += query_database();
  uv_close((uv_handle_t*) timer, NULL);
}

static void on_search(uv_timer_t* timer) {
  requests_served += rank_results();
  uv_close((uv_handle_t*) timer, NULL);
}

int main(void) {
  uv_loop_t* loop = uv_default_loop();
  uv_timer_t login, search;
  uv_timer_init(loop, &login);
  uv_timer_init(loop, &search);
  uv_timer_start(&login, on_login, 100, 0);
  uv_timer_start(&search, on_search, 700, 0);
  uv_run(loop, UV_RUN_DEFAULT);
  printf("served %d requests\n", requests_served);
  return requests_served != 2 || uv_loop_close(loop) != 0;
}
