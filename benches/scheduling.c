/* Self-verifying benchmarks of gyre.h's queues and of the file lane. */
#include <gyre.h>
#include <stdatomic.h>

#include "../examples/support/http_client.h"
#include "../examples/support/http_server.h"
#include "harness/harness.h"
#include "harness/latency.h"

static uv_loop_t* loop;
static gyre_task_t task;
static uint64_t count;

static void next_tick_of_chain(gyre_task_t* link) {
  if (!bench_expired_at(++count)) OK(gyre_next_tick(link, next_tick_of_chain));
}

static void next_immediate_of_chain(gyre_task_t* link) {
  if (!bench_expired_at(++count)) OK(gyre_set_immediate(link, next_immediate_of_chain));
}

static void run_chain(gyre_task_cb first) {
  bench_start();
  first(&task);
  OK(uv_run(loop, UV_RUN_DEFAULT));
  bench_stop(count);
}

BENCH(tick_chain) {
  run_chain(next_tick_of_chain);
}

BENCH(immediate_chain) {
  run_chain(next_immediate_of_chain);
}

/* With a socket to watch, each iteration must ask the kernel for events. */
BENCH(immediates_and_socket) {
  static http_server_t unvisited;
  OK(http_server_start(&unvisited, loop, NULL));
  uv_unref((uv_handle_t*) &unvisited.listener);
  run_chain(next_immediate_of_chain);
  http_server_stop(&unvisited);
  OK(uv_run(loop, UV_RUN_DEFAULT));
}

/* One client on another thread, with a new connection for each request. */

enum { BUDGET_NS = 1000000 };

static http_server_t server;
static atomic_int client_is_done;

static void tick_until_client_is_done(gyre_task_t* link) {
  if (client_is_done)
    http_server_stop(&server);
  else
    OK(gyre_next_tick(link, tick_until_client_is_done));
}

static void answer(http_request_t* request, const char* path) {
  CHECK(gyre_task_is_queued(&task));
  http_respond(request, 200, path);
}

static void ask_again(const http_response_t* response) {
  CHECK(response->status == 200 && strcmp(response->body, "/ping") == 0);
  latency_record(response->milliseconds * 1e6);
  count++;
  if (!bench_expired()) http_get(response->data, server.port, "/ping", ask_again, response->data);
}

static void run_client(void* unused) {
  uv_loop_t own;
  (void) unused;
  OK(uv_loop_init(&own));
  http_get(&own, server.port, "/ping", ask_again, &own);
  OK(uv_run(&own, UV_RUN_DEFAULT));
  OK(uv_loop_close(&own));
  client_is_done = 1;
}

BENCH(starved_server) {
  uv_thread_t client;
  OK(gyre_set_tick_budget(loop, BUDGET_NS));
  OK(http_server_start(&server, loop, answer));
  OK(gyre_next_tick(&task, tick_until_client_is_done));
  bench_start();
  OK(uv_thread_create(&client, run_client, NULL));
  OK(uv_run(loop, UV_RUN_DEFAULT));
  OK(uv_thread_join(&client));
  bench_stop(count);
}

/* GYRE_FS_THREADS decides whether the stat has a lane. Its time includes starting the lane's thread. */

enum { SLOW_JOBS = 4, SLOW_JOB_MS = 500 };

static uv_sem_t job_started;
static uint64_t stat_began_at;

static void slow_job(uv_work_t* work) {
  (void) work;
  uv_sem_post(&job_started);
  uv_sleep(SLOW_JOB_MS);
}

static void on_stat(uv_fs_t* request) {
  latency_record(bench_clock_ns(CLOCK_MONOTONIC) - stat_began_at);
  CHECK(request->result == 0 && S_ISDIR(request->statbuf.st_mode));
  uv_fs_req_cleanup(request);
  count++;
}

BENCH(stat_behind_jobs) {
  uv_work_t jobs[SLOW_JOBS];
  uv_fs_t request;
  OK(gyre_pool_set_size(SLOW_JOBS));
  OK(uv_sem_init(&job_started, 0));
  bench_start();
  do {
    for (int i = 0; i < SLOW_JOBS; i++) OK(uv_queue_work(loop, &jobs[i], slow_job, NULL));
    for (int i = 0; i < SLOW_JOBS; i++) uv_sem_wait(&job_started);
    stat_began_at = bench_clock_ns(CLOCK_MONOTONIC);
    OK(uv_fs_stat(loop, &request, ".", on_stat));
    OK(uv_run(loop, UV_RUN_DEFAULT));
  } while (!bench_expired());
  bench_stop(count);
  uv_sem_destroy(&job_started);
}

static void run_on_default_loop(void (*body)(void)) {
  loop = uv_default_loop();
  OK(gyre_task_init(loop, &task));
  body();
  OK(uv_loop_close(loop));
}

int main(int argc, char** argv) {
  return bench_main(argc, argv, run_on_default_loop);
}
