/* Sliced jobs. */
#include "tasks.h"

static gyre_sliced_job_t job = {.data = "job"};
static int steps, last_step = 3, last_result = GYRE_STEP_DONE;

static int mark_step(gyre_sliced_job_t* stepping) {
  mark(stepping->data);
  return ++steps < last_step ? GYRE_STEP_MORE : last_result;
}

static void mark_done(gyre_sliced_job_t* done, int status) {
  CHECK(done->loop == test_loop());
  mark_status("done", status);
}

static void mark_iterations(void) {
  static uv_prepare_t prepare;
  start_prepare(&prepare, "|", mark_prepare);
  uv_unref(HANDLE(&prepare));
}

TEST(a_slice_has_at_least_one_step_and_then_yields) {
  mark_iterations();
  OK(gyre_sliced_job_start(test_loop(), &job, 0, mark_step, mark_done));
  STREQ(trace(), "");
  run_loop();
  STREQ(trace(), "| job | job | job done");
}

TEST(a_long_slice_holds_many_steps) {
  mark_iterations();
  OK(gyre_sliced_job_start(test_loop(), &job, UINT64_MAX, mark_step, NULL));
  run_loop();
  STREQ(trace(), "| job job job");
}

static int endless_step(gyre_sliced_job_t* stepping) {
  (void) stepping;
  return GYRE_STEP_MORE;
}

static void cancel_job(uv_timer_t* timer) {
  mark(timer->data);
  OK(gyre_sliced_job_cancel(&job));
  mark("cancelled");
}

TEST(a_slice_lasts_its_time_and_timers_run_between_slices) {
  static uv_timer_t timer;
  OK(gyre_sliced_job_start(test_loop(), &job, MS(20), endless_step, mark_done));
  uint64_t before = uv_hrtime();
  EQ(step(), 1);
  CHECK(uv_hrtime() - before >= MS(20));
  start_timer(&timer, "timer", cancel_job, 30);
  run_loop();
  STREQ(trace(), "timer cancelled done:ECANCELED");
}

TEST(two_jobs_take_turns) {
  gyre_sliced_job_t other = {.data = "other"};
  OK(gyre_sliced_job_start(test_loop(), &job, 0, mark_step, mark_done));
  OK(gyre_sliced_job_start(test_loop(), &other, 0, mark_step, mark_done));
  run_loop();
  STREQ(trace(), "job other job done other done");
}

TEST(an_error_from_a_step_ends_the_job) {
  last_result = UV_EIO;
  OK(gyre_sliced_job_start(test_loop(), &job, MS(1), mark_step, mark_done));
  run_loop();
  STREQ(trace(), "job job job done:EIO");
}

TEST(a_job_cancelled_at_once_runs_no_step) {
  EQ(gyre_sliced_job_cancel(&job), UV_EINVAL);
  OK(gyre_sliced_job_start(test_loop(), &job, MS(1), mark_step, mark_done));
  for (int i = 0; i < 2; i++) OK(gyre_sliced_job_cancel(&job));
  EQ(uv_loop_close(test_loop()), UV_EBUSY);
  run_loop();
  STREQ(trace(), "done:ECANCELED");
  EQ(gyre_sliced_job_cancel(&job), UV_EINVAL);
}

static int cancel_itself(gyre_sliced_job_t* stepping) {
  OK(gyre_sliced_job_cancel(stepping));
  return mark_step(stepping);
}

TEST(a_step_may_cancel_its_job_whatever_it_returns) {
  for (last_step = 3; last_step > 1; last_step--) {
    OK(gyre_sliced_job_start(test_loop(), &job, UINT64_MAX, cancel_itself, mark_done));
    run_loop();
  }
  STREQ(trace(), "job done:ECANCELED job done:ECANCELED");
}

static void free_job(gyre_sliced_job_t* done, int status) {
  mark_status("freed", status);
  explicit_bzero(done, sizeof(*done));
  free(done);
  tick("tick");
}

static void restart_job(gyre_sliced_job_t* done, int status) {
  mark_status("restarted", status);
  OK(gyre_sliced_job_start(done->loop, done, 0, mark_step, free_job));
}

TEST(a_job_may_be_restarted_or_freed_when_done) {
  gyre_sliced_job_t* allocated = malloc(gyre_sliced_job_size());
  EQ(gyre_sliced_job_size(), sizeof(*allocated));
  allocated->data = "job";
  last_step = 1;
  OK(gyre_sliced_job_start(test_loop(), allocated, 0, mark_step, restart_job));
  run_loop();
  STREQ(trace(), "job restarted job freed tick");
}

TEST(bad_arguments_start_nothing) {
  uv_loop_t closed;
  OK(uv_loop_init(&closed));
  OK(uv_loop_close(&closed));
  EQ(gyre_sliced_job_start(&closed, &job, 0, mark_step, mark_done), UV_EINVAL);
  EQ(gyre_sliced_job_start(NULL, &job, 0, mark_step, mark_done), UV_EINVAL);
  EQ(gyre_sliced_job_start(test_loop(), NULL, 0, mark_step, mark_done), UV_EINVAL);
  EQ(gyre_sliced_job_start(test_loop(), &job, 0, NULL, mark_done), UV_EINVAL);
  EQ(gyre_sliced_job_cancel(NULL), UV_EINVAL);
  EQ(uv_loop_alive(test_loop()), 0);
}
