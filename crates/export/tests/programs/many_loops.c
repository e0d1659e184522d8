/* Runs a thousand loops once each, and keeps them open until stdin ends. */
#include <stdio.h>
#include <sys/resource.h>
#include <uv.h>

enum { LOOPS = 1000 };

static void do_nothing(uv_timer_t* timer) { (void)timer; }

int main(void) {
  static uv_loop_t loops[LOOPS];
  static uv_timer_t timers[LOOPS];
  struct rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return 1;
  files.rlim_cur = files.rlim_max;
  if (setrlimit(RLIMIT_NOFILE, &files) != 0) return 1;
  for (int i = 0; i < LOOPS; i++) {
    if (uv_loop_init(&loops[i]) != 0 || uv_timer_init(&loops[i], &timers[i]) != 0) return 1;
    if (uv_timer_start(&timers[i], do_nothing, 0, 0) != 0 || uv_run(&loops[i], UV_RUN_DEFAULT) != 0) return 1;
  }
  fputs("the loops are open\n", stderr);
  return getchar() == EOF ? 0 : 1;
}
