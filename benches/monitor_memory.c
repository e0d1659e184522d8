/* Prints how many bytes of resident memory each of many loops adds, after it has run a slow callback. */
#include <stdio.h>
#include <uv.h>

enum { LOOPS = 256, SLOW_MS = 2 };

static void on_due(uv_timer_t* timer) {
  (void)timer;
  uv_sleep(SLOW_MS);
}

int main(void) {
  static uv_loop_t loops[LOOPS];
  static uv_timer_t timers[LOOPS];
  size_t before, after;

  if (uv_resident_set_memory(&before) != 0) return 1;
  for (int i = 0; i < LOOPS; i++) {
    if (uv_loop_init(&loops[i]) != 0 || uv_timer_init(&loops[i], &timers[i]) != 0 ||
        uv_timer_start(&timers[i], on_due, 0, 0) != 0 || uv_run(&loops[i], UV_RUN_DEFAULT) != 0) {
      return 1;
    }
  }
  if (uv_resident_set_memory(&after) != 0) return 1;
  printf("%zu\n", (after - before) / LOOPS);
  return 0;
}
