/* Ticks, microtasks and immediates: their order, their errors, and their hold on the loop. */
#include "streams.h"
#include "tasks.h"

typedef int (*queue_function)(gyre_task_t*, gyre_task_cb);
static const queue_function queues[] = {gyre_next_tick, gyre_queue_microtask, gyre_set_immediate};

static void mark_and_defer(const char* name) {
  mark(name);
  microtask("micro");
  tick("tick");
}

TEST(init_keeps_data_and_sets_the_loop) {
  gyre_task_t task;
  memset(&task, 0xff, sizeof(task));
  task.data = &task;
  OK(gyre_task_init(test_loop(), &task));
  CHECK(task.data == &task && task.loop == test_loop());
  EQ(offsetof(gyre_task_t, data), 0);
  EQ(gyre_task_size(), sizeof(task));
  EQ(gyre_task_is_queued(&task), 0);
  EQ(gyre_task_has_ref(&task), 1);
  EQ(uv_loop_alive(test_loop()), 0);
}

TEST(null_arguments_are_refused) {
  gyre_task_t* task = new_task("task");
  EQ(gyre_task_init(NULL, task), UV_EINVAL);
  EQ(gyre_task_init(test_loop(), NULL), UV_EINVAL);
  for (size_t i = 0; i < COUNT(queues); i++) {
    EQ(queues[i](task, NULL), UV_EINVAL);
    EQ(queues[i](NULL, mark_task), UV_EINVAL);
  }
  EQ(gyre_task_cancel(NULL), UV_EINVAL);
  EQ(gyre_task_ref(NULL), UV_EINVAL);
  EQ(gyre_task_unref(NULL), UV_EINVAL);
  EQ(gyre_task_is_queued(task), 0);
}

static void must_not_run(gyre_task_t* task) {
  test_fail(__FILE__, __LINE__, "%s ran", (char*) task->data);
}

TEST(a_queued_task_is_busy_and_keeps_its_callback) {
  gyre_task_t* task = new_task("once");
  for (size_t first = 0; first < COUNT(queues); first++) {
    OK(queues[first](task, mark_task));
    EQ(gyre_task_is_queued(task), 1);
    for (size_t second = 0; second < COUNT(queues); second++)
      EQ(queues[second](task, must_not_run), UV_EBUSY);
    run_loop();
  }
  STREQ(trace(), "once once once");
}

TEST(a_loop_with_a_task_queued_does_not_close) {
  for (size_t i = 0; i < COUNT(queues); i++) {
    uv_loop_t loop;
    gyre_task_t task;
    OK(uv_loop_init(&loop));
    OK(gyre_task_init(&loop, &task));
    OK(gyre_task_unref(&task));
    OK(queues[i](&task, must_not_run));
    EQ(uv_loop_close(&loop), UV_EBUSY);
    OK(gyre_task_cancel(&task));
    OK(uv_loop_close(&loop));
    EQ(queues[i](&task, must_not_run), UV_EINVAL);
  }
}

TEST(ticks_then_microtasks_run_before_the_first_phase) {
  static uv_timer_t timer;
  start_timer(&timer, "timer", mark_timer, 0);
  immediate("immediate");
  microtask("m1");
  tick("t1");
  microtask("m2");
  tick("t2");
  STREQ(trace(), "");
  run_loop();
  STREQ(trace(), "t1 t2 m1 m2 timer immediate");
}

static void nest(gyre_task_t* task) {
  int is_tick = strcmp(task->data, "t") == 0;
  mark(task->data);
  tick(is_tick ? "t.tick" : "m.tick");
  microtask(is_tick ? "t.micro" : "m.micro");
}

TEST(a_tick_queued_by_a_microtask_waits_for_the_other_microtasks) {
  OK(gyre_queue_microtask(new_task("m"), nest));
  microtask("m2");
  OK(gyre_next_tick(new_task("t"), nest));
  run_loop();
  STREQ(trace(), "t t.tick m m2 t.micro m.micro m.tick");
}

static void deferring_timer(uv_timer_t* timer) {
  mark_and_defer(timer->data);
}

static void deferring_task(gyre_task_t* task) {
  mark_and_defer(task->data);
}

TEST(queues_drain_between_two_timers_and_between_two_immediates) {
  static uv_timer_t first, second;
  start_timer(&first, "T1", deferring_timer, 0);
  start_timer(&second, "T2", deferring_timer, 0);
  OK(gyre_set_immediate(new_task("I1"), deferring_task));
  OK(gyre_set_immediate(new_task("I2"), deferring_task));
  run_loop();
  STREQ(trace(), "T1 tick micro T2 tick micro I1 tick micro I2 tick micro");
}

static void deferring_close(uv_handle_t* handle) {
  mark_and_defer(handle->data);
}

static void deferring_work(uv_work_t* work, int status) {
  OK(status);
  mark_and_defer(work->data);
}

static void deferring_write(uv_write_t* write, int status) {
  OK(status);
  mark_and_defer(write->data);
}

TEST(queues_drain_after_request_and_close_callbacks) {
  static socket_stream_t stream;
  static uv_timer_t timer = {.data = "close"};
  uv_work_t jobs[] = {{.data = "work"}, {.data = "work"}};
  uv_write_t writes[] = {{.data = "write"}, {.data = "write"}};
  uv_buf_t text = text_buffer("x");
  int peer = open_stream_with_peer(&stream);
  for (size_t i = 0; i < COUNT(jobs); i++)
    OK(uv_queue_work(test_loop(), &jobs[i], do_no_work, deferring_work));
  run_loop();
  for (size_t i = 0; i < COUNT(writes); i++)
    OK(uv_write(&writes[i], STREAM(&stream), &text, 1, deferring_write));
  run_loop();
  OK(uv_timer_init(test_loop(), &timer));
  stream.data = "close";
  uv_close(HANDLE(&timer), deferring_close);
  uv_close(HANDLE(&stream), deferring_close);
  run_loop();
  STREQ(trace(), "work tick micro work tick micro write tick micro write tick micro "
                 "close tick micro close tick micro");
  OK(close_socket(peer));
}

static void deferring_alloc(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  mark_and_defer("alloc");
  lend_buffer(handle, suggested, buffer);
}

static void read_once(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  mark_read(stream, size, buffer);
  OK(uv_read_stop(stream));
}

TEST(queues_do_not_drain_after_alloc_cb) {
  static socket_stream_t stream;
  int peer = open_stream_with_peer(&stream);
  send_bytes(peer, "data");
  OK(uv_read_start(STREAM(&stream), deferring_alloc, read_once));
  run_loop();
  STREQ(trace(), "alloc data tick micro");
  OK(close_socket(peer));
}

static void alloc_and_stop(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  deferring_alloc(handle, suggested, buffer);
  OK(uv_read_stop(STREAM(handle)));
}

TEST(ticks_from_an_alloc_cb_that_stops_reading_still_run) {
  static socket_stream_t stream;
  int peer = open_stream_with_peer(&stream);
  send_bytes(peer, "data");
  OK(uv_read_start(STREAM(&stream), alloc_and_stop, read_once));
  run_loop();
  CHECK(traced("tick micro"));
  OK(close_socket(peer));
}

static void queue_next_immediate(gyre_task_t* task) {
  mark(task->data);
  immediate("next");
}

TEST(immediates_run_in_order_in_the_check_phase_and_new_ones_wait) {
  static uv_prepare_t prepare;
  static uv_timer_t closing = {.data = "timer"};
  start_prepare(&prepare, "prepare", mark_prepare);
  OK(uv_timer_init(test_loop(), &closing));
  uv_close(HANDLE(&closing), mark_closed);
  OK(gyre_set_immediate(new_task("first"), queue_next_immediate));
  immediate("second");
  step();
  STREQ(trace(), "prepare first second timer:closed");
  step();
  STREQ(trace(), "prepare first second timer:closed prepare next");
}

TEST(a_referenced_immediate_keeps_the_loop_alive_and_awake) {
  static uv_timer_t timer;
  gyre_task_t* task = new_task("immediate");
  OK(gyre_set_immediate(task, mark_task));
  EQ(uv_loop_alive(test_loop()), 1);
  start_timer(&timer, "timer", mark_timer, HOUR_MS);
  EQ(uv_backend_timeout(test_loop()), 0);
  EQ(uv_run(test_loop(), UV_RUN_ONCE), 1);
  STREQ(trace(), "immediate");
  CHECK(uv_backend_timeout(test_loop()) > 0);
}

TEST(an_unreferenced_immediate_does_neither) {
  static uv_timer_t timer;
  gyre_task_t* task = new_task("immediate");
  step();
  OK(gyre_set_immediate(task, mark_task));
  for (int i = 0; i < 2; i++) OK(gyre_task_unref(task));
  EQ(gyre_task_has_ref(task), 0);
  run_loop();
  STREQ(trace(), "");

  start_timer(&timer, "timer", mark_timer, HOUR_MS);
  step();
  STREQ(trace(), "immediate");
  OK(gyre_set_immediate(task, mark_task));
  CHECK(uv_backend_timeout(test_loop()) > 0);
  for (int i = 0; i < 2; i++) OK(gyre_task_ref(task));
  EQ(uv_backend_timeout(test_loop()), 0);
  OK(uv_timer_stop(&timer));
  run_loop();
  STREQ(trace(), "immediate immediate");
}

TEST(an_unreferenced_tick_still_runs) {
  gyre_task_t* task = new_task("tick");
  OK(gyre_task_unref(task));
  OK(gyre_next_tick(task, mark_task));
  EQ(uv_loop_alive(test_loop()), 1);
  run_loop();
  STREQ(trace(), "tick");
}

static void cancel_other(gyre_task_t* task) {
  OK(gyre_task_cancel(task));
  OK(gyre_task_cancel(task->data));
}

TEST(a_task_can_cancel_the_next_in_line) {
  for (size_t i = 0; i < COUNT(queues); i++) {
    gyre_task_t *canceller = new_task(NULL), *victim = new_task("victim");
    canceller->data = victim;
    OK(queues[i](canceller, cancel_other));
    OK(queues[i](victim, must_not_run));
    OK(queues[i](new_task("kept"), mark_task));
    run_loop();
    EQ(gyre_task_is_queued(victim), 0);
  }
  STREQ(trace(), "kept kept kept");
}

static void scribble_and_free(gyre_task_t* task) {
  mark(task->data);
  explicit_bzero(task, sizeof(*task));
  free(task);
}

TEST(a_task_may_be_freed_in_its_callback) {
  for (size_t i = 0; i < 2 * COUNT(queues); i++) {
    gyre_task_t* task = malloc(gyre_task_size());
    task->data = "freed";
    OK(gyre_task_init(test_loop(), task));
    OK(queues[i / 2](task, scribble_and_free));
  }
  run_loop();
  STREQ(trace(), "freed freed freed freed freed freed");
}

static int runs, allocations;

static void requeue_elsewhere(gyre_task_t* task) {
  EQ(gyre_task_is_queued(task), 0);
  if (++runs < 300000) OK(queues[runs % 100 == 0 ? 2 : runs % 2](task, requeue_elsewhere));
}

static void* counted_malloc(size_t size) {
  allocations++;
  return malloc(size);
}

static void* counted_realloc(void* block, size_t size) {
  allocations++;
  return realloc(block, size);
}

static void* counted_calloc(size_t count, size_t size) {
  allocations++;
  return calloc(count, size);
}

TEST(a_long_chain_of_requeues_allocates_nothing) {
  OK(uv_replace_allocator(counted_malloc, counted_realloc, counted_calloc, free));
  test_loop();
  CHECK(allocations > 0);
  allocations = 0;
  OK(gyre_next_tick(new_task(NULL), requeue_elsewhere));
  run_loop();
  EQ(runs, 300000);
  EQ(allocations, 0);
}

static void run_nested(gyre_task_t* task) {
  mark(task->data);
  step();
  mark("back");
}

TEST(a_task_may_run_the_loop) {
  OK(gyre_next_tick(new_task("outer"), run_nested));
  tick("tick");
  OK(gyre_set_immediate(new_task("inner"), run_nested));
  immediate("last");
  run_loop();
  STREQ(trace(), "outer tick inner last back back");
}
