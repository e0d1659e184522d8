/* Making, closing, configuring, embedding and measuring loops. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>

#include "held_pool.h"
#include "observe.h"
#include "streams.h"

static uv_timer_t timer;
static uv_async_t async;

TEST(init_keeps_data) {
  uv_loop_t loop;
  memset(&loop, 0xAA, sizeof(loop));
  loop.data = "mine";
  OK(uv_loop_init(&loop));
  STREQ(uv_loop_get_data(&loop), "mine");
  uv_loop_set_data(&loop, "changed");
  STREQ(loop.data, "changed");
  EQ(uv_loop_size(), sizeof(loop));
  OK(uv_loop_alive(&loop));
  OK(uv_loop_close(&loop));
}

TEST(new_and_delete) {
  uv_loop_t* loop = uv_loop_new();
  CHECK(loop != NULL && loop != test_loop());
  OK(uv_run(loop, UV_RUN_DEFAULT));
  uv_loop_delete(loop);
}

TEST(the_default_loop_is_made_again_after_closing) {
  CHECK(uv_default_loop() == uv_default_loop());
  OK(uv_loop_close(uv_default_loop()));
  uv_loop_delete(uv_default_loop());
  start_timer(&timer, "timer", mark_timer, 0);
  run_loop();
  STREQ(trace(), "timer");
}

TEST(close_refuses_while_a_handle_is_open) {
  OK(uv_timer_init(test_loop(), &timer));
  uv_unref(HANDLE(&timer));
  EQ(uv_loop_close(test_loop()), UV_EBUSY);
  uv_close(HANDLE(&timer), NULL);
  EQ(uv_loop_close(test_loop()), UV_EBUSY);
}

TEST(close_refuses_while_a_request_is_out) {
  uv_work_t work;
  OK(uv_queue_work(test_loop(), &work, do_no_work, NULL));
  CHECK(uv_loop_alive(test_loop()));
  EQ(test_loop()->active_reqs.count, 1);
  EQ(uv_loop_close(test_loop()), UV_EBUSY);
  run_loop();
}

static void close_its_loop(uv_handle_t* handle) {
  mark_status("loop", uv_loop_close(handle->loop));
}

TEST_DIFFERS(the_last_close_callback_may_close_the_loop, "libuv crashes if it was built with assertions") {
  uv_loop_t loop;
  OK(uv_loop_init(&loop));
  OK(uv_timer_init(&loop, &timer));
  uv_close(HANDLE(&timer), close_its_loop);
  OK(uv_run(&loop, UV_RUN_DEFAULT));
  STREQ(trace(), "loop");
}

TEST(closing_a_closed_loop_is_refused) {
  uv_loop_t loop;
  OK(uv_loop_init(&loop));
  OK(uv_loop_close(&loop));
  EQ(uv_loop_close(&loop), UV_EBUSY);
}

TEST(a_closed_loop_keeps_no_descriptor) {
  uv_loop_delete(uv_loop_new());
  int before = descriptor_count();
  for (int i = 0; i < 50; i++) uv_loop_delete(uv_loop_new());
  EQ(descriptor_count(), before);
}

TEST(active_handles_can_be_changed_from_outside) {
  uv_loop_t* loop = test_loop();
  start_timer(&timer, "timer", mark_timer, HOUR_MS);
  EQ(loop->active_handles, 1);
  loop->active_handles--;
  OK(uv_loop_alive(loop));
  run_loop();
  loop->active_handles++;
  CHECK(uv_loop_alive(loop));
}

TEST(now_moves_only_when_updated) {
  uint64_t before = uv_now(test_loop());
  uv_sleep(5);
  EQ(uv_now(test_loop()), before);
  uv_update_time(test_loop());
  uint64_t updated = uv_now(test_loop());
  CHECK(updated >= before + 4 && updated <= uv_hrtime() / MILLISECOND);
  uv_sleep(5);
  run_loop();
  CHECK(uv_now(test_loop()) >= updated + 4);
}

TEST(backend_timeout_follows_the_work_that_waits) {
  static uv_idle_t idle;
  uv_loop_t* loop = test_loop();
  EQ(uv_backend_timeout(loop), 0);
  start_async(&async, "alive", NULL);
  step();
  EQ(uv_backend_timeout(loop), -1);
  start_timer(&timer, "timer", mark_timer, 70000);
  EQ(uv_backend_timeout(loop), 70000);
  OK(uv_timer_start(&timer, mark_timer, UINT64_MAX, 0));
  EQ(uv_backend_timeout(loop), INT32_MAX);
  start_idle(&idle, "idle", mark_idle);
  EQ(uv_backend_timeout(loop), 0);
  uv_close(HANDLE(&idle), NULL);
  EQ(uv_backend_timeout(loop), 0);
  step();
  EQ(uv_backend_timeout(loop), INT32_MAX);
  uv_stop(loop);
  EQ(uv_backend_timeout(loop), 0);
  step();
}

#ifndef _WIN32
/* What a host with a loop of its own does. */
static void embed_until(const char* word) {
  while (!traced(word)) {
    struct pollfd backend = {.fd = uv_backend_fd(test_loop()), .events = POLLIN};
    CHECK(poll(&backend, 1, uv_backend_timeout(test_loop())) >= 0);
    step();
  }
}

static uv_work_t held[3];

static void count_cancelled(uv_work_t* work, int status) {
  EQ(status, UV_ECANCELED);
  mark("job");
  if (work != &held[0]) return;
  OK(uv_cancel((uv_req_t*) &held[2]));
  uv_run(test_loop(), UV_RUN_NOWAIT);
}

TEST(a_nested_run_hides_no_finished_job_from_an_embedder) {
  CHECK(uv_backend_fd(test_loop()) >= 0);
  hold_pool();
  for (size_t i = 0; i < COUNT(held); i++)
    OK(uv_queue_work(test_loop(), &held[i], do_no_work, count_cancelled));
  OK(uv_cancel((uv_req_t*) &held[0]));
  OK(uv_cancel((uv_req_t*) &held[1]));
  embed_until("job job job");
  release_pool();
}

static void send_later(void* handle) {
  uv_sleep(10);
  OK(uv_async_send(handle));
}

static void work_slowly(uv_work_t* work) {
  (void) work;
  uv_sleep(10);
}

TEST(embedding_sees_every_kind_of_event) {
  static uv_pipe_t pipe;
  uv_work_t work = {.data = "work"};
  uv_thread_t sender;
  CHECK(fcntl(uv_backend_fd(test_loop()), F_GETFD) & FD_CLOEXEC);
  start_async(&async, "async", mark_async);
  OK(uv_thread_create(&sender, send_later, &async));
  embed_until("async");
  OK(uv_thread_join(&sender));
  OK(uv_queue_work(test_loop(), &work, work_slowly, mark_work));
  embed_until("work");
  start_timer(&timer, "timer", mark_timer, 5);
  embed_until("timer");
  int peer = open_with_peer(&pipe, 0);
  OK(uv_read_start(STREAM(&pipe), lend_buffer, mark_read));
  send_bytes(peer, "bytes");
  embed_until("bytes");
  OK(uv_async_send(&async));
  embed_until("bytes async");
  close(peer);
}
#endif

TEST(configure_checks_its_option) {
  EQ(uv_loop_configure(test_loop(), (uv_loop_option) 99), UV_ENOSYS);
  EQ(uv_loop_configure(test_loop(), UV_LOOP_BLOCK_SIGNAL, SIGTERM), UNIX_OR_WINDOWS(UV_EINVAL, UV_ENOSYS));
  EQ(uv_loop_configure(test_loop(), UV_LOOP_USE_IO_URING_SQPOLL), UNIX_OR_WINDOWS(0, UV_ENOSYS));
}

#ifdef __linux__
static volatile sig_atomic_t profiled;

static void note_signal(int number) {
  profiled = number;
}

static int is_blocked_in_main_thread(int number) {
  char line[256];
  unsigned long long blocked = 0;
  FILE* status = fopen("/proc/self/status", "r");
  CHECK(status != NULL);
  while (fgets(line, sizeof(line), status) != NULL) sscanf(line, "SigBlk: %llx", &blocked);
  fclose(status);
  return blocked == 1ULL << (number - 1);
}

static void profile_while_polling(void* main_thread) {
  while (!is_blocked_in_main_thread(SIGPROF)) uv_sleep(1);
  OK(pthread_kill(*(pthread_t*) main_thread, SIGPROF));
  OK(uv_async_send(&async));
}

TEST(block_signal_holds_sigprof_back_only_while_polling) {
  pthread_t self = pthread_self();
  uv_thread_t profiler;
  sigset_t none;
  sigemptyset(&none);
  OK(pthread_sigmask(SIG_SETMASK, &none, NULL));
  signal(SIGPROF, note_signal);
  OK(uv_loop_configure(test_loop(), UV_LOOP_BLOCK_SIGNAL, SIGPROF));
  start_async(&async, "async", mark_async);
  OK(uv_thread_create(&profiler, profile_while_polling, &self));
  RUN_UNTIL(traced("async"));
  OK(uv_thread_join(&profiler));
  EQ(profiled, SIGPROF);
  CHECK(!is_blocked_in_main_thread(SIGPROF));
}

TEST(signals_do_not_cut_a_wait_short) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
  struct itimerspec often = {.it_value.tv_nsec = MILLISECOND, .it_interval.tv_nsec = 3 * MILLISECOND};
  timer_t interrupter;
  uv_thread_t sender;
  start_async(&async, "async", mark_async);
  OK(uv_thread_create(&sender, send_later, &async));
  signal(SIGUSR1, note_signal);
  OK(timer_create(CLOCK_MONOTONIC, &event, &interrupter));
  OK(timer_settime(interrupter, 0, &often, NULL));
  uv_run(test_loop(), UV_RUN_ONCE);
  STREQ(trace(), "async");
  OK(uv_thread_join(&sender));
  start_timer(&timer, "timer", mark_timer, 20);
  RUN_UNTIL(traced("timer"));
  OK(timer_delete(interrupter));
  EQ(profiled, SIGUSR1);
}
#endif

static void take_a_while(uv_timer_t* due) {
  (void) due;
  uv_sleep(20);
}

TEST(idle_time_counts_waiting_once_configured) {
  start_timer(&timer, "timer", take_a_while, 5);
  run_loop();
  EQ(uv_metrics_idle_time(test_loop()), 0);
  OK(uv_loop_configure(test_loop(), UV_METRICS_IDLE_TIME));
  uint64_t began = uv_hrtime();
  while (uv_metrics_idle_time(test_loop()) == 0) {
    OK(uv_timer_start(&timer, take_a_while, 50, 0));
    run_loop();
  }
  CHECK(uv_metrics_idle_time(test_loop()) <= uv_hrtime() - began - 20 * MILLISECOND);
}

static void watch_idle_time(void* loop) {
  while (uv_metrics_idle_time(loop) < 5 * MILLISECOND) uv_sleep(1);
  OK(uv_async_send(&async));
}

TEST(idle_time_includes_the_wait_in_progress) {
  uv_thread_t watcher;
  OK(uv_loop_configure(test_loop(), UV_METRICS_IDLE_TIME));
  start_async(&async, "async", mark_async);
  OK(uv_thread_create(&watcher, watch_idle_time, test_loop()));
  RUN_UNTIL(traced("async"));
  OK(uv_thread_join(&watcher));
}

TEST(metrics_count_iterations_and_events) {
  uv_metrics_t metrics;
  OK(uv_loop_configure(test_loop(), UV_METRICS_IDLE_TIME));
  start_async(&async, "async", mark_async);
  step();
  step();
  OK(uv_metrics_info(test_loop(), &metrics));
  EQ(metrics.loop_count, 2);
  EQ(metrics.events, 0);
  OK(uv_async_send(&async));
  uv_run(test_loop(), UV_RUN_ONCE);
  OK(uv_metrics_info(test_loop(), &metrics));
  EQ(metrics.loop_count, 3);
  EQ(metrics.events, 1);
  EQ(metrics.events_waiting, 1);
}

enum { JOBS_PER_LOOP = 500 };

struct runner {
  uv_thread_t thread;
  uv_work_t work;
  int done;
};

static void queue_next(uv_work_t* work, int status) {
  struct runner* runner = work->loop->data;
  OK(status);
  CHECK(pthread_equal(pthread_self(), *(pthread_t*) work->data));
  if (++runner->done < JOBS_PER_LOOP) OK(uv_queue_work(work->loop, work, do_no_work, queue_next));
}

static void run_own_loop(void* argument) {
  struct runner* runner = argument;
  pthread_t self = pthread_self();
  uv_loop_t loop = {.data = runner};
  runner->work.data = &self;
  OK(uv_loop_init(&loop));
  OK(uv_queue_work(&loop, &runner->work, do_no_work, queue_next));
  OK(uv_run(&loop, UV_RUN_DEFAULT));
  OK(uv_loop_close(&loop));
}

TEST(loops_on_threads_share_the_pool) {
  static struct runner runners[6];
  for (size_t i = 0; i < COUNT(runners); i++)
    OK(uv_thread_create(&runners[i].thread, run_own_loop, &runners[i]));
  for (size_t i = 0; i < COUNT(runners); i++) {
    OK(uv_thread_join(&runners[i].thread));
    EQ(runners[i].done, JOBS_PER_LOOP);
  }
}
