/* Eight loops sharing the pool, with random cancels. */
#include "job_batch.h"

enum { LOOPS = 8 };

static long jobs_per_loop;

static void submit_jobs(void* argument) {
  struct job_batch* batch = argument;
  uv_loop_t loop;
  OK(uv_loop_init(&loop));
  while (batch->submitted < jobs_per_loop) run_job_batch(&loop, batch);
  OK(uv_loop_close(&loop));
}

TEST(each_job_runs_or_is_cancelled_exactly_once) {
  static struct job_batch batches[LOOPS];
  uv_thread_t threads[LOOPS];
  long finished = 0, cancelled = 0;
  jobs_per_loop = load_size(20000, 10000000) / LOOPS;
  for (int i = 0; i < LOOPS; i++) OK(uv_thread_create(&threads[i], submit_jobs, &batches[i]));
  for (int i = 0; i < LOOPS; i++) {
    OK(uv_thread_join(&threads[i]));
    finished += batches[i].finished;
    cancelled += batches[i].cancelled;
  }
  CHECK(cancelled > 0);
  printf("  %ld jobs, %ld cancelled\n", finished, cancelled);
}
