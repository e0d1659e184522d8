/* What on_node.cjs does, through gyre.h. */
#include <gyre.h>

#include "../../examples/support/require.h"

static char* nesting;

/* Returns what follows the callback's closing bracket. */
static char* skip(char* callback) {
  char* next = callback + 2;
  while (*next != ')') next = skip(next);
  return next + 1;
}

static void queue(char* callback);

static void run(char* callback) {
  printf(" %c%td", *callback, callback - nesting);
  for (char* child = callback + 2; *child != ')'; child = skip(child)) queue(child);
}

static void run_task(gyre_task_t* task) {
  run(task->data);
  free(task);
}

static void free_timer(uv_handle_t* timer) {
  free(timer);
}

static void run_timer(uv_timer_t* timer) {
  run(timer->data);
  uv_close((uv_handle_t*) timer, free_timer);
}

static void start_due_timer(char* callback) {
  uv_timer_t* timer = malloc(sizeof(*timer));
  REQUIRE(timer != NULL);
  timer->data = callback;
  MUST(uv_timer_init(uv_default_loop(), timer));
  MUST(uv_timer_start(timer, run_timer, 0, 0));
}

static gyre_task_t* new_task(char* callback) {
  gyre_task_t* task = malloc(sizeof(*task));
  REQUIRE(task != NULL);
  task->data = callback;
  MUST(gyre_task_init(uv_default_loop(), task));
  return task;
}

static void queue(char* callback) {
  switch (*callback) {
    case 't': MUST(gyre_next_tick(new_task(callback), run_task)); break;
    case 'm': MUST(gyre_queue_microtask(new_task(callback), run_task)); break;
    case 'i': MUST(gyre_set_immediate(new_task(callback), run_task)); break;
    default: start_due_timer(callback);
  }
}

int main(void) {
  size_t capacity = 0;
  for (int line = 0; getline(&nesting, &capacity, stdin) > 0; line++) {
    /* What is queued ahead of uv_run must run as it does after a check phase. */
    (line % 2 == 0 ? queue : run)(nesting);
    MUST(uv_run(uv_default_loop(), UV_RUN_DEFAULT));
    putchar('\n');
  }
  free(nesting);
  MUST(uv_loop_close(uv_default_loop()));
  return 0;
}
