/* Pool jobs, some of them cancelled, each checked to run or be cancelled exactly once. */
#ifndef JOB_BATCH_H
#define JOB_BATCH_H

#include "load.h"

struct job {
  uv_work_t work;
  struct job_batch* batch;
  int runs, callbacks, was_cancelled;
};

struct job_batch {
  struct job jobs[256];
  long submitted, finished, cancelled;
};

static inline void run_job(uv_work_t* work) {
  ((struct job*) work)->runs++;
}

static inline void finish_job(uv_work_t* work, int status) {
  struct job* job = (struct job*) work;
  EQ(++job->callbacks, 1);
  EQ(status, job->was_cancelled ? UV_ECANCELED : 0);
  EQ(job->runs, !job->was_cancelled);
  job->batch->finished++;
}

static inline void try_to_cancel(struct job* job) {
  if (job->was_cancelled) return;
  int status = uv_cancel((uv_req_t*) &job->work);
  CHECK(status == 0 || status == UV_EBUSY);
  job->was_cancelled = status == 0;
  job->batch->cancelled += job->was_cancelled;
}

/* The requests are reused, so a worker that touched a finished one would upset the next batch. */
static inline void run_job_batch(uv_loop_t* loop, struct job_batch* batch) {
  for (size_t i = 0; i < COUNT(batch->jobs); i++) {
    batch->jobs[i] = (struct job){.batch = batch};
    OK(uv_queue_work(loop, &batch->jobs[i].work, run_job, finish_job));
    uint32_t victim = scrambled(batch->submitted++, 4 * (i + 1));
    if (victim <= i) try_to_cancel(&batch->jobs[victim]);
  }
  while (batch->finished < batch->submitted) uv_run(loop, UV_RUN_ONCE);
}

#endif
