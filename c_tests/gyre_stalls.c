/* The stall hook, and naming functions. */
#include "streams.h"
#include "tasks.h"

enum { THRESHOLD_MS = 20 };

static gyre_stall_t stalls[64];
static size_t stall_count;

static void keep_stall(uv_loop_t* loop, const gyre_stall_t* stall, void* argument) {
  CHECK(loop == test_loop() && argument == stalls && stall_count < COUNT(stalls));
  stalls[stall_count++] = *stall;
}

static void watch_for_stalls(void) {
  OK(gyre_set_stall_hook(test_loop(), MS(THRESHOLD_MS), keep_stall, stalls));
}

/* A busy machine may stall other callbacks too. */
static gyre_stall_t expect_stall(const void* function, gyre_phase phase, gyre_source source, int type,
                                 const char* type_name) {
  const gyre_stall_t* found = NULL;
  for (const gyre_stall_t* stall = stalls; stall < stalls + stall_count; stall++) {
    CHECK(stall->duration >= MS(THRESHOLD_MS));
    if (stall->function != function || stall->source != source) continue;
    CHECK(found == NULL);
    found = stall;
  }
  CHECK(found != NULL);
  EQ(found->phase, phase);
  EQ(found->type, type);
  STREQ(found->type_name, type_name);
  return *found;
}

static void slow_task(gyre_task_t* task) {
  (void) task;
  block_for(THRESHOLD_MS);
}

NAMED void slow_timer(uv_timer_t* timer) {
  (void) timer;
  block_for(THRESHOLD_MS);
  OK(gyre_next_tick(new_task(NULL), slow_task));
}

TEST(a_callback_and_its_tick_are_reported_apart) {
  static uv_timer_t timer;
  uint64_t before = uv_hrtime();
  watch_for_stalls();
  start_timer(&timer, NULL, slow_timer, 0);
  run_loop();
  gyre_stall_t first = expect_stall(slow_timer, GYRE_PHASE_TIMERS, GYRE_SOURCE_HANDLE, UV_TIMER, "timer");
  gyre_stall_t second = expect_stall(slow_task, GYRE_PHASE_TIMERS, GYRE_SOURCE_TICK, 0, "tick");
  CHECK(before <= first.started_at && first.started_at + first.duration <= second.started_at);
  CHECK(second.started_at + second.duration <= uv_hrtime());
}

static void slow_close(uv_handle_t* handle) {
  explicit_bzero(handle, sizeof(socket_stream_t));
  free(handle);
  block_for(THRESHOLD_MS);
}

static void slow_read(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  mark_read(stream, size, buffer);
  block_for(THRESHOLD_MS);
  uv_close(HANDLE(stream), slow_close);
}

static void slow_stat(uv_fs_t* request) {
  uv_fs_req_cleanup(request);
  free(request);
  block_for(THRESHOLD_MS);
}

TEST(handles_and_requests_are_described_even_once_freed) {
  uv_handle_type type = UNIX_OR_WINDOWS(UV_NAMED_PIPE, UV_TCP);
  const char* type_name = UNIX_OR_WINDOWS("pipe", "tcp");
  socket_stream_t* stream = malloc(sizeof(*stream));
  int peer = open_stream_with_peer(stream);
  watch_for_stalls();
  send_bytes(peer, "data");
  OK(uv_read_start(STREAM(stream), lend_buffer, slow_read));
  OK(uv_fs_stat(test_loop(), malloc(sizeof(uv_fs_t)), ".", slow_stat));
  run_loop();
  expect_stall(slow_read, GYRE_PHASE_POLL, GYRE_SOURCE_HANDLE, type, type_name);
  expect_stall(slow_close, GYRE_PHASE_CLOSE, GYRE_SOURCE_HANDLE, type, type_name);
  expect_stall(slow_stat, GYRE_PHASE_POLL, GYRE_SOURCE_REQUEST, UV_FS, "fs");
  OK(close_socket(peer));
}

static int slow_step(gyre_sliced_job_t* job) {
  (void) job;
  block_for(THRESHOLD_MS);
  return GYRE_STEP_DONE;
}

TEST(tasks_and_sliced_jobs_are_described) {
  gyre_sliced_job_t job;
  watch_for_stalls();
  OK(gyre_queue_microtask(new_task(NULL), slow_task));
  OK(gyre_set_immediate(new_task(NULL), slow_task));
  OK(gyre_sliced_job_start(test_loop(), &job, 0, slow_step, NULL));
  run_loop();
  expect_stall(slow_task, GYRE_PHASE_PENDING, GYRE_SOURCE_MICROTASK, 0, "microtask");
  expect_stall(slow_task, GYRE_PHASE_CHECK, GYRE_SOURCE_IMMEDIATE, 0, "immediate");
  expect_stall(slow_step, GYRE_PHASE_CHECK, GYRE_SOURCE_SLICED_JOB, 0, "sliced job");
}

static void unhook_and_block(gyre_task_t* task) {
  OK(gyre_set_stall_hook(task->loop, 0, NULL, NULL));
  slow_task(task);
}

TEST(nothing_is_reported_under_the_threshold_or_once_the_hook_is_off) {
  EQ(gyre_set_stall_hook(NULL, 0, keep_stall, stalls), UV_EINVAL);
  OK(gyre_set_stall_hook(test_loop(), MS(HOUR_MS), keep_stall, stalls));
  OK(gyre_next_tick(new_task(NULL), slow_task));
  run_loop();
  watch_for_stalls();
  OK(gyre_next_tick(new_task(NULL), unhook_and_block));
  OK(gyre_next_tick(new_task(NULL), slow_task));
  run_loop();
  EQ(stall_count, 0);
}

static void wait_in_nested_run(gyre_task_t* task) {
  (void) task;
  idle_for(2 * THRESHOLD_MS);
}

TEST(a_callback_that_runs_the_loop_is_not_a_stall) {
  watch_for_stalls();
  OK(gyre_set_immediate(new_task(NULL), wait_in_nested_run));
  run_loop();
  for (size_t i = 0; i < stall_count; i++) CHECK(stalls[i].function != wait_in_nested_run);
}

static const char* name_of(const void* function) {
  static char name[4096];
  size_t size = sizeof(name);
  OK(gyre_function_name(function, name, &size));
  EQ(size, strlen(name));
  return name;
}

TEST(a_function_is_named_by_symbol_then_by_file_then_by_address) {
  STREQ(name_of(slow_timer), "slow_timer");
  STREQ(name_of(gyre_function_name), "gyre_function_name");
  const char* in_file = UNIX_OR_WINDOWS("gyre_stalls+0x", "gyre_stalls.exe+0x");
  CHECK(strstr(name_of((const char*) slow_timer + 1), in_file) != NULL);
  STREQ(name_of((const void*) 0x10), "0x10");
}

TEST(a_name_that_does_not_fit_gives_the_room_needed) {
  char name[sizeof("slow_timer")];
  size_t size = sizeof(name) - 1;
  EQ(gyre_function_name(slow_timer, name, &size), UV_ENOBUFS);
  EQ(size, sizeof(name));
  OK(gyre_function_name(slow_timer, name, &size));
  EQ(gyre_function_name(slow_timer, NULL, &size), UV_EINVAL);
  EQ(gyre_function_name(slow_timer, name, NULL), UV_EINVAL);
}
