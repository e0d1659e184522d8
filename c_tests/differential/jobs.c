/* Pool jobs whose timing the sequence decides.
 *
 * The pool's one thread is always held by a gate job, so a sequence's jobs wait and can be cancelled.
 * Opening the gate lets them all run; they have finished once the next gate holds the thread. */
#include "sequence.h"

static uv_loop_t gate_loop;
static uv_sem_t gate_reached, gate_opened;
static uv_work_t* jobs[4];
/* A documented difference: cancelling again would send a job to the back of libuv's line. */
static bool cancelled[COUNT(jobs)];
static int jobs_run;

static void hold(uv_work_t* gate) {
  (void) gate;
  uv_sem_post(&gate_reached);
  uv_sem_wait(&gate_opened);
}

static void free_gate(uv_work_t* gate, int status) {
  REQUIRE(status == 0);
  free(gate);
}

static void queue_gate(void) {
  REQUIRE(uv_queue_work(&gate_loop, malloc(sizeof(uv_work_t)), hold, free_gate) == 0);
}

void hold_pool(void) {
  REQUIRE(setenv("UV_THREADPOOL_SIZE", "1", 1) == 0);
  REQUIRE(uv_loop_init(&gate_loop) == 0);
  REQUIRE(uv_sem_init(&gate_reached, 0) == 0 && uv_sem_init(&gate_opened, 0) == 0);
  queue_gate();
  uv_sem_wait(&gate_reached);
}

void release_pool(void) {
  uv_sem_post(&gate_opened);
}

void finish_jobs(void) {
  queue_gate();
  release_pool();
  uv_sem_wait(&gate_reached);
  uv_run(&gate_loop, UV_RUN_NOWAIT);
  record("%d jobs ran", jobs_run);
  jobs_run = 0;
}

static void work(uv_work_t* job) {
  (void) job;
  jobs_run++;
}

static void after_work(uv_work_t* job, int status) {
  uv_work_t** place = job->data;
  record("job %td calls back: %d", place - jobs, status);
  *place = NULL;
  free(job);
  inside_wake_up = true;
  maybe_act(NULL);
  inside_wake_up = false;
}

void act_on_jobs(void) {
  unsigned index = below(COUNT(jobs));
  if (jobs[index] == NULL) {
    jobs[index] = malloc(sizeof(uv_work_t));
    jobs[index]->data = &jobs[index];
    cancelled[index] = false;
    record("uv_queue_work of job %u = %d", index, uv_queue_work(&loop, jobs[index], work, after_work));
  } else if (below(2) == 0 && !cancelled[index]) {
    int status = uv_cancel((uv_req_t*) jobs[index]);
    cancelled[index] = status == 0;
    record("uv_cancel of job %u = %d", index, status);
  } else {
    finish_jobs();
  }
}
