/* Resizing the pool, reading its state, and the lane for file requests. */
#include <stdatomic.h>

#ifndef _WIN32
#include <glob.h>
#endif

#include "held_pool.h"
#include "observe.h"
#include "stderr.h"
#include "tasks.h"

/* What never comes true trips the watchdog. */
#define AWAIT(condition) \
  while (!(condition)) uv_sleep(1)

static gyre_pool_stats_t pool(void) {
  gyre_pool_stats_t stats;
  OK(gyre_pool_stats(&stats));
  return stats;
}

static gyre_pool_stats_t file_lane(void) {
  gyre_pool_stats_t stats;
  OK(gyre_fs_lane_stats(&stats));
  return stats;
}

static uv_work_t jobs[20000];
static atomic_int started;
static int finished;

__attribute__((constructor)) static void prepare(void) {
  OK(unsetenv("UV_THREADPOOL_SIZE"));
  OK(unsetenv("GYRE_FS_THREADS"));
  OK(sem_init(&pool_released, 0, 0));
}

#ifdef _WIN32
static int workers(void) {
  return thread_count() - 1;
}
#else
/* Counted by name, because sanitizers and emulators run threads of their own. */
static int workers(void) {
  glob_t names;
  int count = 0;
  OK(glob("/proc/self/task/*/comm", 0, NULL, &names));
  for (size_t i = 0; i < names.gl_pathc; i++) {
    char name[32];
    FILE* file = fopen(names.gl_pathv[i], "r");
    if (file == NULL) continue; /* The thread has just ended. */
    count += fgets(name, sizeof(name), file) != NULL && strstr(name, "-worker") != NULL;
    fclose(file);
  }
  globfree(&names);
  return count;
}
#endif

static void start_and_wait(uv_work_t* work) {
  started++;
  wait_for_release(work);
}

static void count_finished(uv_work_t* work, int status) {
  CHECK(status == 0 || (status == UV_ECANCELED && work->data != NULL));
  finished++;
}

static void queue_jobs(int count, uv_work_cb work) {
  started = finished = 0;
  for (int i = 0; i < count; i++) OK(uv_queue_work(test_loop(), &jobs[i], work, count_finished));
}

static void finish_jobs(int count) {
  for (int i = 0; i < count; i++) OK(sem_post(&pool_released));
  run_loop();
}

TEST(the_size_is_read_and_set_without_starting_threads) {
  OK(setenv("UV_THREADPOOL_SIZE", "6", 1));
  EQ(gyre_pool_size(), 6);
  OK(gyre_pool_set_size(1024));
  EQ(gyre_pool_set_size(0), UV_EINVAL);
  EQ(gyre_pool_set_size(1025), UV_EINVAL);
  EQ(gyre_fs_lane_set_size(1025), UV_EINVAL);
  EQ(gyre_pool_stats(NULL), UV_EINVAL);
  EQ(gyre_fs_lane_stats(NULL), UV_EINVAL);
  EQ(gyre_pool_size(), 1024);
  EQ(pool().threads, 1024);
  EQ(pool().busy + pool().queued + pool().steals + file_lane().threads, 0);
  EQ(workers(), 0);
}

TEST(growing_starts_queued_jobs_and_shrinking_lets_running_ones_end) {
  OK(gyre_pool_set_size(2));
  queue_jobs(10, start_and_wait);
  AWAIT(started == 2 && pool().busy == 2 && pool().queued == 8);
  OK(gyre_pool_set_size(7));
  AWAIT(started == 7 && pool().busy == 7 && pool().queued == 3);
  OK(gyre_pool_set_size(1));
  EQ(gyre_pool_size(), 1);
  EQ(workers(), 7);
  finish_jobs(10);
  EQ(finished, 10);
  AWAIT(workers() == 1 && pool().busy == 0);
  EQ(pool().queued, 0);
}

TEST(a_cancelled_job_is_not_counted_as_queued) {
  OK(gyre_pool_set_size(1));
  queue_jobs(3, start_and_wait);
  AWAIT(started == 1);
  jobs[1].data = "cancelled";
  OK(uv_cancel((uv_req_t*) &jobs[1]));
  EQ(pool().queued, 1);
  finish_jobs(2);
  EQ(pool().queued, 0);
}

TEST(jobs_behind_a_busy_worker_are_stolen) {
  OK(gyre_pool_set_size(1));
  queue_jobs(16, start_and_wait);
  /* With the rest all queued, the worker's next visit takes several of them into its deque. */
  OK(sem_post(&pool_released));
  AWAIT(started == 2);
  EQ(pool().steals, 0);
  OK(gyre_pool_set_size(15));
  AWAIT(started == 16);
  CHECK(pool().steals > 0 && pool().steals <= 14);
  finish_jobs(15);
}

static atomic_int stop_resizing;

static void keep_resizing(void* seed) {
  while (!stop_resizing) OK(gyre_pool_set_size(1 + rand_r(seed) % 8));
}

static void resize_now_and_then(uv_work_t* work) {
  if (++started % 500 == 0) OK(gyre_pool_set_size(1 + (work - jobs) % 5));
}

TEST(no_job_is_lost_or_repeated_while_threads_and_jobs_resize_the_pool) {
  uv_thread_t threads[2];
  unsigned seeds[] = {1, 2};
  for (size_t i = 0; i < COUNT(threads); i++) OK(uv_thread_create(&threads[i], keep_resizing, &seeds[i]));
  queue_jobs(COUNT(jobs), resize_now_and_then);
  run_loop();
  stop_resizing = 1;
  for (size_t i = 0; i < COUNT(threads); i++) OK(uv_thread_join(&threads[i]));
  EQ(started, COUNT(jobs));
  EQ(finished, COUNT(jobs));
  OK(gyre_pool_set_size(3));
  AWAIT(workers() == 3);
}

#ifndef _WIN32
static void use_three_threads_then_five(void) {
  OK(uv_loop_fork(test_loop()));
  EQ(gyre_pool_size(), 3);
  EQ(file_lane().threads, 2);
  queue_jobs(6, start_and_wait);
  AWAIT(started == 3);
  OK(gyre_pool_set_size(5));
  AWAIT(started == 5);
  finish_jobs(6);
  EQ(finished, 6);
}

TEST(a_forked_child_keeps_the_sizes_and_can_change_its_own) {
  queue_jobs(8, do_no_work);
  run_loop();
  OK(gyre_pool_set_size(3));
  OK(gyre_fs_lane_set_size(2));
  run_forked(use_three_threads_then_five);
  EQ(gyre_pool_size(), 3);
}
#endif

static void mark_stat(uv_fs_t* request) {
  mark_status("stat", request->result);
  uv_fs_req_cleanup(request);
}

static void queue_stat_behind_a_full_pool(void) {
  static uv_fs_t request;
  queue_jobs(4, start_and_wait);
  AWAIT(started == 4);
  OK(uv_fs_stat(test_loop(), &request, ".", mark_stat));
}

static void expect_stat_to_overtake(void) {
  queue_stat_behind_a_full_pool();
  RUN_UNTIL(trace()[0] != '\0');
  STREQ(trace(), "stat");
  EQ(finished, 0);
  finish_jobs(4);
}

static void expect_stat_to_wait(void) {
  size_t traced_before = strlen(trace());
  queue_stat_behind_a_full_pool();
  idle_for(20);
  EQ(strlen(trace()), traced_before);
  EQ(pool().queued, 1);
  EQ(file_lane().threads, 0);
  finish_jobs(4);
  CHECK(strlen(trace()) > traced_before);
}

TEST(file_requests_share_the_pool_by_default) {
  expect_stat_to_wait();
  EQ(workers(), 4);
}

TEST(the_file_lane_is_turned_on_and_off_by_call) {
  OK(gyre_fs_lane_set_size(2));
  expect_stat_to_overtake();
  EQ(file_lane().threads, 2);
  EQ(workers(), 6);
  OK(gyre_fs_lane_set_size(0));
  expect_stat_to_wait();
}

TEST(the_file_lane_is_turned_on_by_the_environment) {
  OK(setenv("GYRE_FS_THREADS", " 3\r", 1));
  expect_stat_to_overtake();
  EQ(file_lane().threads, 3);
}

TEST(a_setting_that_is_no_number_is_named_and_leaves_the_lane_off) {
  OK(setenv("GYRE_FS_THREADS", "two", 1));
  const char* printed = stderr_of(expect_stat_to_wait);
  CHECK(is_one_line(printed) && strstr(printed, "GYRE_FS_THREADS") && strstr(printed, "two"));
}

#ifndef _WIN32
static void close_opened(uv_fs_t* request) {
  OK(close(request->result));
  uv_fs_req_cleanup(request);
}

TEST(requests_in_the_lane_survive_cancelling_a_neighbour_and_turning_it_off) {
  uv_fs_t blocked, kept, cancelled;
  OK(mkfifo("fifo", 0600));
  OK(gyre_fs_lane_set_size(1));
  OK(uv_fs_open(test_loop(), &blocked, "fifo", O_RDONLY, 0, close_opened));
  OK(uv_fs_stat(test_loop(), &cancelled, ".", mark_stat));
  OK(uv_fs_stat(test_loop(), &kept, ".", mark_stat));
  AWAIT(file_lane().busy == 1 && file_lane().queued == 2);
  OK(gyre_fs_lane_set_size(0));
  OK(uv_cancel((uv_req_t*) &cancelled));
  EQ(file_lane().queued, 1);
  OK(close(open_file("fifo", O_WRONLY)));
  run_loop();
  STREQ(trace(), "stat:ECANCELED stat");
}
#endif
