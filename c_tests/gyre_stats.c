/* Utilisation, time per phase, and the times of pool jobs. */
#include "held_pool.h"
#include "tasks.h"

static gyre_loop_stats_t stats(void) {
  gyre_loop_stats_t totals;
  memset(&totals, 0xff, sizeof(totals));
  OK(gyre_loop_stats(test_loop(), &totals));
  return totals;
}

static uint64_t total_time(gyre_loop_stats_t totals) {
  uint64_t sum = 0;
  for (size_t i = 0; i < COUNT(totals.phase_time); i++) sum += totals.phase_time[i];
  return sum;
}

static void slow_timer(uv_timer_t* timer) {
  (void) timer;
  block_for(30);
}

TEST(nothing_is_measured_before_enable_or_after_disable) {
  gyre_loop_stats_t zeros = {0};
  idle_for(5);
  gyre_loop_stats_t totals = stats();
  OK(memcmp(&totals, &zeros, sizeof(totals)));
  for (int round = 1; round <= 2; round++) {
    OK(gyre_stats_enable(test_loop()));
    immediate("counted");
    run_loop();
    OK(gyre_stats_disable(test_loop()));
    totals = stats();
    idle_for(5);
    EQ(stats().iterations, round);
    EQ(stats().callbacks, round);
    EQ(total_time(stats()), total_time(totals));
  }
}

TEST(active_idle_and_outside_time_add_up) {
  static uv_timer_t timer;
  uint64_t before = uv_hrtime();
  OK(gyre_stats_enable(test_loop()));
  block_for(30);
  start_timer(&timer, "timer", slow_timer, 0);
  run_loop();
  EQ(stats().idle_time, 0);
  while (stats().idle_time < MS(30)) idle_for(30);
  gyre_loop_stats_t totals = stats();
  uint64_t outside = totals.phase_time[GYRE_PHASE_OUTSIDE];
  CHECK(totals.active_time >= MS(30) && outside >= MS(30));
  EQ(totals.idle_time, totals.phase_time[GYRE_PHASE_WAITING]);
  EQ(totals.active_time + totals.idle_time + outside, total_time(totals));
  CHECK(total_time(totals) <= uv_hrtime() - before);
}

/* Time spent now must show at once, in that phase and no other. */
static void expect_phase(gyre_phase phase) {
  gyre_loop_stats_t before = stats();
  block_for(5);
  gyre_loop_stats_t after = stats();
  CHECK(after.phase_time[phase] - before.phase_time[phase] >= MS(5));
  EQ(total_time(after) - total_time(before), after.phase_time[phase] - before.phase_time[phase]);
  mark("seen");
}

static void in_first_tick(gyre_task_t* task) {
  (void) task;
  expect_phase(GYRE_PHASE_PENDING);
}

static void in_timer(uv_timer_t* timer) {
  (void) timer;
  expect_phase(GYRE_PHASE_TIMERS);
}

static void in_idle(uv_idle_t* idle) {
  expect_phase(GYRE_PHASE_IDLE);
  OK(uv_idle_stop(idle));
}

static void in_prepare(uv_prepare_t* prepare) {
  expect_phase(GYRE_PHASE_PREPARE);
  OK(uv_prepare_stop(prepare));
}

static void in_close(uv_handle_t* handle) {
  (void) handle;
  expect_phase(GYRE_PHASE_CLOSE);
}

static void in_async(uv_async_t* async) {
  expect_phase(GYRE_PHASE_POLL);
  uv_close(HANDLE(async), in_close);
}

static void in_immediate(gyre_task_t* task) {
  (void) task;
  expect_phase(GYRE_PHASE_CHECK);
}

TEST(time_goes_to_the_phase_that_spent_it) {
  static uv_timer_t timer;
  static uv_idle_t idle;
  static uv_prepare_t prepare;
  static uv_async_t async;
  OK(gyre_stats_enable(test_loop()));
  OK(gyre_next_tick(new_task(NULL), in_first_tick));
  start_timer(&timer, NULL, in_timer, 0);
  start_idle(&idle, NULL, in_idle);
  start_prepare(&prepare, NULL, in_prepare);
  start_async(&async, NULL, in_async);
  OK(uv_async_send(&async));
  OK(gyre_set_immediate(new_task(NULL), in_immediate));
  run_loop();
  EQ(stats().callbacks, 7);
  expect_phase(GYRE_PHASE_OUTSIDE);
  STREQ(trace(), "seen seen seen seen seen seen seen seen");
}

static void clean_up_stat(uv_fs_t* request) {
  uv_fs_req_cleanup(request);
}

static void ignore_random(uv_random_t* request, int status, void* bytes, size_t size) {
  (void) request, (void) bytes, (void) size;
  OK(status);
}

static void ignore_name(uv_getnameinfo_t* request, int status, const char* host, const char* service) {
  (void) request, (void) host, (void) service;
  OK(status);
}

TEST(jobs_are_timed_by_kind) {
  uv_fs_t stat, cancelled;
  uv_random_t random;
  uv_getnameinfo_t lookup;
  struct sockaddr_in address;
  char bytes[8];
  OK(gyre_stats_enable(test_loop()));
  hold_pool();
  OK(uv_ip4_addr("127.0.0.1", 80, &address));
  OK(uv_fs_stat(test_loop(), &stat, ".", clean_up_stat));
  OK(uv_fs_stat(test_loop(), &cancelled, ".", clean_up_stat));
  OK(uv_random(test_loop(), &random, bytes, sizeof(bytes), 0, ignore_random));
  OK(uv_getnameinfo(test_loop(), &lookup, ignore_name, (struct sockaddr*) &address,
                    NI_NUMERICHOST | NI_NUMERICSERV));
  while (stats().jobs[GYRE_JOB_WORK].running == 0) uv_sleep(1);
  EQ(stats().jobs[GYRE_JOB_FILE].queued, 2);
  OK(uv_cancel((uv_req_t*) &cancelled));
  block_for(30);
  release_pool();

  for (int kind = GYRE_JOB_WORK; kind <= GYRE_JOB_RANDOM; kind++) {
    gyre_job_stats_t jobs = stats().jobs[kind];
    EQ(jobs.queued + jobs.running, 0);
    EQ(jobs.finished, 1);
    EQ(jobs.longest_wait, jobs.wait_time);
    EQ(jobs.longest_run, jobs.run_time);
    CHECK((kind == GYRE_JOB_WORK ? jobs.run_time : jobs.wait_time) >= MS(30));
  }
}

TEST(a_job_may_outlast_the_measuring) {
  OK(gyre_stats_enable(test_loop()));
  hold_pool();
  OK(gyre_stats_disable(test_loop()));
  release_pool();
  EQ(stats().jobs[GYRE_JOB_WORK].finished, 1);
}

TEST(bad_arguments_are_refused) {
  uv_loop_t closed;
  gyre_loop_stats_t totals;
  OK(uv_loop_init(&closed));
  OK(gyre_stats_enable(&closed));
  OK(uv_loop_close(&closed));
  EQ(gyre_stats_enable(&closed), UV_EINVAL);
  EQ(gyre_stats_disable(NULL), UV_EINVAL);
  EQ(gyre_loop_stats(&closed, &totals), UV_EINVAL);
  EQ(gyre_loop_stats(test_loop(), NULL), UV_EINVAL);
}
