/* A mixed workload, repeated: memory, descriptors and threads must stay flat. */
#include <limits.h>
#include <malloc.h>
#include <stdatomic.h>

#include "child.h"
#include "files.h"
#include "job_batch.h"
#include "observe.h"
#include "traffic.h"

static atomic_long heap_bytes;

static void* counted(void* block) {
  heap_bytes += malloc_usable_size(block);
  return block;
}

static void* counted_malloc(size_t size) {
  return counted(malloc(size));
}

static void* counted_calloc(size_t count, size_t size) {
  return counted(calloc(count, size));
}

static void* counted_realloc(void* block, size_t size) {
  heap_bytes -= malloc_usable_size(block);
  return counted(realloc(block, size));
}

static void counted_free(void* block) {
  heap_bytes -= malloc_usable_size(block);
  free(block);
}

static void close_timer(uv_timer_t* timer) {
  uv_close(HANDLE(timer), NULL);
}

static void close_watcher(uv_fs_event_t* watcher, const char* name, int events, int status) {
  (void) name, (void) events;
  OK(status);
  uv_close(HANDLE(watcher), NULL);
}

static void close_signal(uv_signal_t* watcher, int number) {
  (void) number;
  uv_close(HANDLE(watcher), NULL);
}

static void expect_success(uv_fs_t* request) {
  CHECK(request->result >= 0);
  uv_fs_req_cleanup(request);
}

static void use_files_signals_and_a_timer(uint64_t pause) {
  uv_fs_event_t watcher;
  uv_fs_t copy, listing, path;
  uv_signal_t signal;
  uv_timer_t timer;
  OK(uv_fs_event_init(test_loop(), &watcher));
  OK(uv_fs_event_start(&watcher, close_watcher, ".", 0));
  OK(uv_fs_copyfile(test_loop(), &copy, "original", "copy", 0, expect_success));
  OK(uv_fs_scandir(test_loop(), &listing, ".", 0, expect_success));
  OK(uv_fs_realpath(test_loop(), &path, ".", expect_success));
  OK(uv_signal_init(test_loop(), &signal));
  OK(uv_signal_start(&signal, close_signal, SIGUSR1));
  OK(raise(SIGUSR1));
  start_timer(&timer, "pause", close_timer, pause);
  run_loop();
}

static void run_round(uint64_t pause) {
  static struct job_batch batch;
  run_clients(16, 4096);
  run_job_batch(test_loop(), &batch);
  STREQ(output_of(OPTIONS(.args = SHELL("echo hello"))), "hello\n");
  use_files_signals_and_a_timer(pause);
}

struct footprint {
  long heap, resident, descriptors, threads;
};

/* The pool frees its queues' blocks lazily, so the heap's figure is the least of any round. */
static struct footprint run_rounds(long rounds, uint64_t pause) {
  long least_heap = LONG_MAX;
  size_t resident;
  while (rounds-- > 0) {
    run_round(pause);
    if (heap_bytes < least_heap) least_heap = heap_bytes;
  }
  OK(uv_resident_set_memory(&resident));
  return (struct footprint){least_heap, resident, descriptor_count(), thread_count()};
}

TEST(memory_descriptors_and_threads_stay_flat) {
  /* In the long form, the heap's allowance is less than the smallest block leaked once a round. */
  enum { PERIODS = 10, HEAP_ALLOWANCE = 64 << 10, RESIDENT_ALLOWANCE = 2 << 20 };
  long rounds = load_size(2, 600), pause = load_size(1, 100);
  long resident_allowance = load_size(LONG_MAX, RESIDENT_ALLOWANCE);
  OK(uv_replace_allocator(counted_malloc, counted_realloc, counted_calloc, counted_free));
  write_file("original", "content");
  start_echo_server();
  uv_unref(HANDLE(&traffic.server));
  struct footprint first = run_rounds(rounds, pause), last = first;
  for (int period = 1; period < PERIODS; period++) {
    last = run_rounds(rounds, pause);
    EQ(last.descriptors, first.descriptors);
    EQ(last.threads, first.threads);
    CHECK(last.heap - first.heap < HEAP_ALLOWANCE);
    CHECK(last.resident - first.resident < resident_allowance);
  }
  printf("  %ld rounds: heap %ld to %ld KiB, resident %ld to %ld KiB, %ld descriptors, %ld threads\n",
         PERIODS * rounds, first.heap >> 10, last.heap >> 10, first.resident >> 10, last.resident >> 10,
         last.descriptors, last.threads);
}
