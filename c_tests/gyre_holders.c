/* The listing of what keeps a loop alive. */
#include "stderr.h"
#include "tasks.h"

static gyre_holder_t holders[16];
static size_t holder_count;

static void keep_holder(const gyre_holder_t* holder, void* argument) {
  CHECK(argument == holders && holder_count < COUNT(holders));
  holders[holder_count++] = *holder;
}

static size_t list_holders(void) {
  holder_count = 0;
  OK(gyre_walk_holders(test_loop(), keep_holder, holders));
  EQ(holder_count > 0, uv_loop_alive(test_loop()));
  return holder_count;
}

static void expect_holder(size_t index, const void* object, gyre_source source, int type, const char* name) {
  CHECK(holders[index].object == object);
  EQ(holders[index].source, source);
  EQ(holders[index].type, type);
  STREQ(holders[index].type_name, name);
}

static int finish_at_once(gyre_sliced_job_t* job) {
  (void) job;
  return GYRE_STEP_DONE;
}

TEST(handles_requests_and_tasks_are_listed) {
  static uv_timer_t timer;
  uv_work_t work;
  gyre_sliced_job_t job;
  gyre_task_t* tasks[] = {new_task("tick"), new_task("microtask"), new_task("immediate")};
  OK(gyre_set_immediate(tasks[2], mark_task));
  OK(gyre_sliced_job_start(test_loop(), &job, 0, finish_at_once, NULL));
  OK(gyre_queue_microtask(tasks[1], mark_task));
  OK(gyre_next_tick(tasks[0], mark_task));
  OK(uv_queue_work(test_loop(), &work, do_no_work, NULL));
  start_timer(&timer, "timer", mark_timer, 0);
  EQ(list_holders(), 6);
  expect_holder(0, &timer, GYRE_SOURCE_HANDLE, UV_TIMER, "timer");
  expect_holder(1, &work, GYRE_SOURCE_REQUEST, UV_WORK, "work");
  expect_holder(2, tasks[0], GYRE_SOURCE_TICK, 0, "tick");
  expect_holder(3, tasks[1], GYRE_SOURCE_MICROTASK, 0, "microtask");
  expect_holder(4, tasks[2], GYRE_SOURCE_IMMEDIATE, 0, "immediate");
  expect_holder(5, &job, GYRE_SOURCE_SLICED_JOB, 0, "sliced job");
  run_loop();
  EQ(list_holders(), 0);
}

TEST(the_inactive_and_the_unreferenced_are_left_out_until_they_are_closing) {
  static uv_timer_t inactive, unreferenced;
  gyre_task_t* task = new_task("immediate");
  OK(uv_timer_init(test_loop(), &inactive));
  start_timer(&unreferenced, "timer", mark_timer, HOUR_MS);
  uv_unref(HANDLE(&unreferenced));
  OK(gyre_task_unref(task));
  OK(gyre_set_immediate(task, mark_task));
  EQ(list_holders(), 0);
  uv_close(HANDLE(&inactive), NULL);
  EQ(list_holders(), 1);
  expect_holder(0, &inactive, GYRE_SOURCE_HANDLE, UV_TIMER, "timer");
}

static void close_holder(const gyre_holder_t* holder, void* unused) {
  (void) unused;
  uv_close(holder->object, mark_closed);
}

TEST(the_callback_may_close_what_it_is_shown) {
  static uv_timer_t timers[2];
  for (size_t i = 0; i < COUNT(timers); i++) start_timer(&timers[i], "timer", mark_timer, HOUR_MS);
  OK(gyre_walk_holders(test_loop(), close_holder, NULL));
  run_loop();
  STREQ(trace(), "timer:closed timer:closed");
}

static void print_to_stderr(void) {
  OK(gyre_print_holders(test_loop(), NULL));
}

/* mingw's own snprintf() writes a pointer in lower case, and the C runtime's in upper case. */
#ifdef _WIN32
#define format _snprintf
#else
#define format snprintf
#endif

TEST(each_is_printed_on_a_line) {
  static uv_timer_t timer;
  char expected[256];
  gyre_task_t* task = new_task("tick");
  start_timer(&timer, "timer", mark_timer, HOUR_MS);
  OK(gyre_next_tick(task, mark_task));
  format(expected, sizeof(expected), "handle   timer        %p\ntask     tick         %p\n", &timer, task);
  FILE* file = fopen("holders", "w");
  OK(gyre_print_holders(test_loop(), file));
  OK(fclose(file));
  STREQ(file_text("holders"), expected);
  STREQ(stderr_of(print_to_stderr), expected);
}

TEST(bad_arguments_are_refused) {
  EQ(gyre_walk_holders(NULL, keep_holder, holders), UV_EINVAL);
  EQ(gyre_walk_holders(test_loop(), NULL, NULL), UV_EINVAL);
  EQ(gyre_print_holders(NULL, stderr), UV_EINVAL);
}
