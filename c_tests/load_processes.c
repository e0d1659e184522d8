/* Forks, children and signals, while other threads keep the library busy. */
#include <stdatomic.h>

#include "child.h"
#include "job_batch.h"
#include "observe.h"
#include "traffic.h"

static atomic_int stopping;

static void ignore_signal(uv_signal_t* handle, int number) {
  (void) handle, (void) number;
}

/* Passes through the process-wide state that a fork could catch locked. */
static void keep_busy(void* batch) {
  while (!stopping) {
    uv_loop_t loop;
    uv_signal_t watcher;
    OK(uv_loop_init(&loop));
    OK(uv_signal_init(&loop, &watcher));
    OK(uv_signal_start(&watcher, ignore_signal, SIGWINCH));
    run_job_batch(&loop, batch);
    uv_close(HANDLE(&watcher), NULL);
    OK(uv_run(&loop, UV_RUN_DEFAULT));
    OK(uv_loop_close(&loop));
  }
}

static void while_busy(void (*body)(void)) {
  static struct job_batch batches[2];
  uv_thread_t threads[COUNT(batches)];
  for (size_t i = 0; i < COUNT(threads); i++) OK(uv_thread_create(&threads[i], keep_busy, &batches[i]));
  body();
  stopping = 1;
  for (size_t i = 0; i < COUNT(threads); i++) OK(uv_thread_join(&threads[i]));
}

static void stop_at_signal(uv_signal_t* watcher, int number) {
  (void) number;
  OK(uv_signal_stop(watcher));
}

static void carry_on_in_the_child(void) {
  static struct job_batch batch;
  static uv_signal_t watcher;
  OK(uv_loop_fork(test_loop()));
  OK(uv_signal_init(test_loop(), &watcher));
  OK(uv_signal_start(&watcher, stop_at_signal, SIGWINCH));
  OK(raise(SIGWINCH));
  run_job_batch(test_loop(), &batch);
  run_loop();
}

static void fork_repeatedly(void) {
  static struct job_batch batch;
  for (long left = load_size(20, 3000); left > 0; left--) {
    run_job_batch(test_loop(), &batch);
    run_forked(carry_on_in_the_child);
  }
}

TEST_DIFFERS(forks_of_a_busy_parent_can_use_the_pool_and_signals, "libuv's child may inherit a held lock") {
  while_busy(fork_repeatedly);
}

static void spawn_in_bursts(void) {
  static struct child children[10];
  for (long left = load_size(2, 100); left > 0; left--) {
    memset(children, 0, sizeof(children));
    for (size_t i = 0; i < COUNT(children); i++)
      OK(start_child(&children[i], OPTIONS(.args = SHELL("exit 7"))));
    run_loop();
    for (size_t i = 0; i < COUNT(children); i++) CHECK(children[i].exits == 1 && children[i].status == 7);
  }
}

TEST(children_that_exit_together_are_each_reported_once) {
  while_busy(spawn_in_bursts);
}

static long signals_sent, storm_callbacks, all_clears;
static atomic_int storm_is_over;

static void count_signal(uv_signal_t* watcher, int number) {
  EQ(number, watcher->signum);
  ++*(long*) watcher->data;
}

static void send_storm(void* unused) {
  (void) unused;
  for (long left = load_size(2000, 2000000); left > 0; left--, signals_sent++) OK(kill(getpid(), SIGUSR1));
  OK(kill(getpid(), SIGUSR2));
  storm_is_over = 1;
}

static void talk_through_a_storm(void) {
  static uv_signal_t storm = {.data = &storm_callbacks}, all_clear = {.data = &all_clears};
  uv_thread_t sender;
  OK(uv_signal_init(test_loop(), &storm));
  OK(uv_signal_init(test_loop(), &all_clear));
  OK(uv_signal_start(&storm, count_signal, SIGUSR1));
  OK(uv_signal_start(&all_clear, count_signal, SIGUSR2));
  start_echo_server();
  OK(uv_thread_create(&sender, send_storm, NULL));
  do run_clients(8, 32 << 10);
  while (!storm_is_over);
  OK(uv_thread_join(&sender));
  RUN_UNTIL(all_clears > 0 && storm_callbacks > 0);
  EQ(all_clears, 1);
  CHECK(storm_callbacks <= signals_sent);
  printf("  %ld signals, %ld callbacks\n", signals_sent, storm_callbacks);
}

TEST_DIFFERS(a_signal_storm_drowns_neither_traffic_nor_other_signals, "libuv drops what overflows a pipe") {
  while_busy(talk_through_a_storm);
}
