/* When the pool's threads start, how many there are, and that they sleep. */
#include <fcntl.h>
#include <stdatomic.h>

#include "named.h"
#include "observe.h"

static atomic_int running;
static uv_sem_t released;

static void occupy(uv_work_t* work) {
  (void) work;
  running++;
  uv_sem_wait(&released);
}

static void count_busy_threads(void) {
  static uv_work_t jobs[1100];
  int terminal = dup(STDERR_FILENO), log = creat("stderr", 0600);
  int expected_threads = atoi(getenv("EXPECTED_THREADS"));
  OK(uv_sem_init(&released, 0));
  dup2(log, STDERR_FILENO);
  for (size_t i = 0; i < COUNT(jobs); i++) OK(uv_queue_work(test_loop(), &jobs[i], occupy, NULL));
  dup2(terminal, STDERR_FILENO);
  while (running < expected_threads) uv_sleep(1);
  uv_sleep(10);
  EQ(running, expected_threads);
  EQ(thread_count(), 1 + expected_threads);
  for (size_t i = 0; i < COUNT(jobs); i++) uv_sem_post(&released);
  run_loop();
}

/* Checks the size that `value` gives the pool. Returns what was printed on stderr. */
static const char* expect_threads(const char* value, int threads) {
  static char printed[512];
  char number[16];
  snprintf(number, sizeof(number), "%d", threads);
  OK(setenv("EXPECTED_THREADS", number, 1));
  OK(value ? setenv("UV_THREADPOOL_SIZE", value, 1) : unsetenv("UV_THREADPOOL_SIZE"));
  run_in_child(count_busy_threads);
  int log = open("stderr", O_RDONLY);
  ssize_t size = read(log, printed, sizeof(printed) - 1);
  CHECK(size >= 0);
  printed[size] = '\0';
  close(log);
  return printed;
}

TEST(the_default_is_four_threads) {
  STREQ(expect_threads(NULL, 4), "");
}

TEST(the_size_is_kept_between_1_and_1024) {
  STREQ(expect_threads("0", 1), "");
  STREQ(expect_threads("7", 7), "");
  STREQ(expect_threads("5000", 1024), "");
}

TEST(spaces_around_the_size_are_ignored) {
  STREQ(expect_threads(" 3 ", 3), "");
  STREQ(expect_threads("\t2\r\n", 2), "");
  STREQ(expect_threads("+06\r", 6), "");
}

TEST_DIFFERS(a_size_beyond_any_integer_is_the_maximum, "libuv's conversion overflows") {
  STREQ(expect_threads("4294967298", 1024), "");
  STREQ(expect_threads("99999999999999999999999", 1024), "");
}

TEST_DIFFERS(a_size_with_more_behind_it_counts_and_gets_one_line, "libuv prints nothing") {
  CHECK(strstr(expect_threads("8x", 8), "using 8\n") != NULL);
  CHECK(strstr(expect_threads("2.5", 2), "using 2\n") != NULL);
  CHECK(strstr(expect_threads("1\n2", 1), "\"1\\n2\"") != NULL);
}

TEST_DIFFERS(any_other_size_gets_one_line_and_the_default, "libuv silently takes 1 or 1024") {
  const char* values[] = {"many", "-3", "\033[2J", "\xff"};
  for (size_t i = 0; i < COUNT(values); i++) {
    const char* printed = expect_threads(values[i], 4);
    CHECK(strstr(printed, "UV_THREADPOOL_SIZE") != NULL);
    CHECK(strpbrk(printed, "\n\033") == printed + strlen(printed) - 1);
  }
  CHECK(strstr(expect_threads("many", 4), "many") != NULL);
}

#ifndef _WIN32
HELPER(just_loaded) {
  EQ(thread_count(), 1);
  EQ(descriptor_count(), atoi(test_argv[3]));
  return 0;
}

static void start_afresh(void) {
  char descriptors[16];
  snprintf(descriptors, sizeof(descriptors), "%d", descriptor_count());
  OK(execl(test_program(), test_program(), "--helper", "just_loaded", descriptors, NULL));
}

TEST(loading_starts_no_thread_and_opens_nothing) {
  run_forked(start_afresh);
}
#endif

TEST(a_loop_without_jobs_starts_no_thread) {
  static uv_timer_t timer;
  start_timer(&timer, "timer", mark_timer, 1);
  run_loop();
  EQ(thread_count(), 1);
}

/* The processor time, in microseconds, that all threads but this one have used. */
static int64_t time_used_by_others(void) {
#ifdef _WIN32
  uv_rusage_t own, all;
  OK(uv_getrusage_thread(&own));
  OK(uv_getrusage(&all));
  return (all.ru_utime.tv_sec - own.ru_utime.tv_sec) * INT64_C(1000000) + all.ru_utime.tv_usec - own.ru_utime.tv_usec;
#else
  struct timespec own, all;
  OK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own));
  OK(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all));
  return (all.tv_sec - own.tv_sec) * 1000000 + (all.tv_nsec - own.tv_nsec) / 1000;
#endif
}

TEST(an_idle_process_sleeps) {
  static uv_work_t jobs[100];
  static uv_timer_t timer;
  uv_metrics_t before, after;
  for (size_t i = 0; i < COUNT(jobs); i++) OK(uv_queue_work(test_loop(), &jobs[i], do_no_work, NULL));
  run_loop();
  OK(uv_metrics_info(test_loop(), &before));
  start_timer(&timer, "timer", mark_timer, 100);
  run_loop();
  OK(uv_metrics_info(test_loop(), &after));
  CHECK(after.loop_count - before.loop_count < 5);

  /* Workers may take any time to fall asleep on a busy machine; one that never does trips the watchdog. */
  int64_t used;
  do {
    used = time_used_by_others();
    uv_sleep(200);
  } while (time_used_by_others() - used > 200);
}
