/* Exceptions, longjmp and pthread_exit crossing the library's frames. */
#include <pthread.h>
#include <setjmp.h>

#include "test.h"

static uv_timer_t timer;

template <typename... Arguments>
static void throw_seven(Arguments...) {
  throw 7;
}

static void expect_exception(void) {
  try {
    uv_run(test_loop(), UV_RUN_DEFAULT);
  } catch (int thrown) {
    EQ(thrown, 7);
    return;
  }
  test_fail(__FILE__, __LINE__, "nothing was thrown");
}

static void expect_a_working_loop(void) {
  static uv_timer_t later;
  OK(uv_timer_init(test_loop(), &later));
  OK(uv_timer_start(&later, [](uv_timer_t*) { mark("later"); }, 1, 0));
  run_loop();
  STREQ(trace(), "later");
}

TEST(an_exception_leaves_a_timer) {
  OK(uv_timer_init(test_loop(), &timer));
  OK(uv_timer_start(&timer, throw_seven, 0, 0));
  expect_exception();
  expect_a_working_loop();
}

TEST(an_exception_leaves_a_close_callback) {
  OK(uv_timer_init(test_loop(), &timer));
  uv_close(HANDLE(&timer), throw_seven);
  expect_exception();
  expect_a_working_loop();
}

TEST(an_exception_leaves_a_job_completion) {
  uv_work_t work;
  OK(uv_queue_work(test_loop(), &work, [](uv_work_t*) {}, throw_seven));
  expect_exception();
  expect_a_working_loop();
}

TEST(an_exception_leaves_a_read_callback) {
  static uv_pipe_t stream;
  int ends[2];
  OK(pipe(ends));
  OK(uv_pipe_init(test_loop(), &stream, 0));
  OK(uv_pipe_open(&stream, ends[0]));
  OK(uv_read_start(STREAM(&stream), throw_seven, throw_seven));
  close(ends[1]);
  expect_exception();
  OK(uv_read_stop(STREAM(&stream)));
  expect_a_working_loop();
}

static jmp_buf before_run;

template <typename... Arguments>
static void jump_back(Arguments...) {
  longjmp(before_run, 1);
}

static void expect_jump(void) {
  if (setjmp(before_run) != 0) return;
  uv_run(test_loop(), UV_RUN_DEFAULT);
  test_fail(__FILE__, __LINE__, "nothing jumped");
}

TEST(longjmp_leaves_a_timer) {
  OK(uv_timer_init(test_loop(), &timer));
  OK(uv_timer_start(&timer, jump_back, 0, 0));
  expect_jump();
  expect_a_working_loop();
}

TEST(longjmp_leaves_the_poll_phase) {
  uv_work_t work;
  OK(uv_queue_work(test_loop(), &work, [](uv_work_t*) {}, jump_back));
  expect_jump();
  expect_a_working_loop();
}

TEST_DIFFERS(an_exception_spares_the_other_due_timers, "libuv keeps them in a list on its stack") {
  static uv_timer_t second;
  OK(uv_timer_init(test_loop(), &timer));
  OK(uv_timer_init(test_loop(), &second));
  OK(uv_timer_start(&timer, throw_seven, 0, 0));
  OK(uv_timer_start(&second, throw_seven, 0, 0));
  expect_exception();
  expect_exception();
  expect_a_working_loop();
}

static uv_sem_t unwound;

struct PostWhenUnwound {
  ~PostWhenUnwound() { uv_sem_post(&unwound); }
};

static void exit_thread(uv_work_t*) {
#ifdef __GLIBC__
  PostWhenUnwound guard;
#else
  uv_sem_post(&unwound); /* musl runs no destructors. */
#endif
  pthread_exit(nullptr);
}

TEST(pthread_exit_in_a_job_spares_the_process) {
  static uv_loop_t abandoned; /* Its job never completes, so it cannot be closed. */
  static uv_work_t exiting, later;
  OK(uv_sem_init(&unwound, 0));
  OK(uv_loop_init(&abandoned));
  OK(uv_queue_work(&abandoned, &exiting, exit_thread, nullptr));
  uv_sem_wait(&unwound);
  uv_sleep(50);
  OK(uv_queue_work(test_loop(), &later, [](uv_work_t*) {}, [](uv_work_t*, int) { mark("later"); }));
  run_loop();
  STREQ(trace(), "later");
  exit(0);
}
