/* The thread pool and cross-thread wake-ups. */
#include "bench.h"

#ifdef __linux__
#include <sys/timerfd.h>
#include <unistd.h>
#endif

static _Thread_local int on_loop_thread;

/* work_*: one op is a job run on the pool and completed on the loop. */

enum { SEEDS = 61, ROUNDS_FOR_20_US = 11000 };

struct job {
  _Alignas(64) uv_work_t req;
  uint64_t seed, result, begun;
  int runs;
};

static struct job jobs[1024];
static uint64_t expected[SEEDS], queued, completed;
static int rounds, in_submit;

static uint64_t compute(uint64_t seed) {
  uint64_t x = seed + 1;
  for (int i = 0; i < rounds; i++) x = xorshift(x);
  return x;
}

static void run_job(uv_work_t* req) {
  struct job* job = (struct job*) req;
  CHECK(!on_loop_thread);
  job->result = compute(job->seed);
  job->runs++;
}

static void submit(struct job* job, uv_after_work_cb after) {
  job->seed = queued++ % SEEDS;
  job->runs = 0;
  job->begun = latency_begin();
  in_submit = 1;
  OK(uv_queue_work(loop, &job->req, run_job, after));
  in_submit = 0;
}

static void verify_job(uv_work_t* req, int status) {
  struct job* job = (struct job*) req;
  CHECK(status == 0 && on_loop_thread && !in_submit);
  CHECK(job->runs == 1 && job->result == expected[job->seed]);
  latency_end(job->begun);
  completed++;
}

static void verify_and_resubmit(uv_work_t* req, int status) {
  verify_job(req, status);
  if (!bench_expired_at(completed)) submit((struct job*) req, verify_and_resubmit);
}

static void prepare_jobs(int rounds_per_job) {
  on_loop_thread = 1;
  rounds = rounds_per_job;
  for (int i = 0; i < SEEDS; i++) expected[i] = compute(i);
}

static void run_jobs(int in_flight, int rounds_per_job) {
  prepare_jobs(rounds_per_job);
  bench_start();
  for (int i = 0; i < in_flight; i++) submit(&jobs[i], verify_and_resubmit);
  bench_run();
  bench_stop(completed);
  CHECK(completed == queued);
}

BENCH(work_tiny) {
  run_jobs(1024, 0);
}

BENCH(work_latency) {
  run_jobs(1, 0);
}

BENCH(work_cpu) {
  run_jobs(64, ROUNDS_FOR_20_US);
}

#ifdef __linux__
/* work_paced: one job per millisecond, too seldom for spinning to pay. The kernel sets the pace, so
 * that it is the same on every library; a tick that finds the last job unfinished is lost. */

static int pace_fd;

static void on_pace(uv_poll_t* handle, int status, int events) {
  uint64_t ticks;
  CHECK(status == 0 && events == UV_READABLE);
  CHECK(read(pace_fd, &ticks, sizeof(ticks)) == sizeof(ticks));
  if (completed == queued) submit(&jobs[0], verify_job);
  if (bench_expired()) bench_close(handle);
}

BENCH(work_paced) {
  struct itimerspec every_ms = {.it_interval.tv_nsec = 1000000, .it_value.tv_nsec = 1000000};
  uv_poll_t pace;

  prepare_jobs(0);
  pace_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
  OK(timerfd_settime(pace_fd, 0, &every_ms, NULL));
  OK(uv_poll_init(loop, &pace, pace_fd));
  OK(uv_poll_start(&pace, UV_READABLE, on_pace));

  bench_start();
  bench_run();
  bench_stop(completed);
  CHECK(completed == queued);
  OK(close(pace_fd));
}
#endif

/* async_sparse: one op signals one of 10000 handles and gets its callback. */

static uv_async_t* sparse;
static uint32_t sparse_count;
static uv_async_t* signalled;
static uint64_t delivered;

static void on_sparse(uv_async_t* handle) {
  CHECK(handle == signalled && !in_submit);
  signalled = NULL;
  delivered++;
}

static void signal_one(uv_prepare_t* handle) {
  CHECK(signalled == NULL); /* Delivered by the iteration that sent it. */
  if (bench_expired_at(delivered)) {
    bench_stop(delivered);
    bench_close(handle);
    for (uint32_t i = 0; i < sparse_count; i++) bench_close(&sparse[i]);
    return;
  }
  signalled = &sparse[random_below(sparse_count)];
  in_submit = 1;
  OK(uv_async_send(signalled));
  in_submit = 0;
}

BENCH(async_sparse) {
  uv_prepare_t prepare;

  sparse_count = bench_scaled(10000);
  sparse = bench_alloc(sparse_count, sizeof(*sparse));
  for (uint32_t i = 0; i < sparse_count; i++)
    OK(uv_async_init(loop, &sparse[i], on_sparse));
  OK(uv_prepare_init(loop, &prepare));
  OK(uv_prepare_start(&prepare, signal_one));
  bench_start();
  bench_run();
  free(sparse);
}

/* async_pingpong: one op is a round trip between two loops on two threads. */

static _Alignas(64) uv_async_t ping, pong;
static _Atomic uint64_t pings, pongs;
static _Atomic int finished;

static void on_ping(uv_async_t* handle) {
  CHECK(!on_loop_thread);
  if (finished) {
    bench_close(handle);
    return;
  }
  CHECK(pings++ == pongs);
  OK(uv_async_send(&pong));
}

static void on_pong(uv_async_t* handle) {
  CHECK(on_loop_thread && ++pongs == pings);
  if (bench_expired_at(pongs)) {
    finished = 1;
    bench_close(handle);
  }
  OK(uv_async_send(&ping));
}

static void run_peer(void* peer_loop) {
  OK(uv_run(peer_loop, UV_RUN_DEFAULT));
}

BENCH(async_pingpong) {
  uv_loop_t peer_loop;
  uv_thread_t peer;

  on_loop_thread = 1;
  OK(uv_loop_init(&peer_loop));
  OK(uv_async_init(&peer_loop, &ping, on_ping));
  OK(uv_async_init(loop, &pong, on_pong));
  OK(uv_thread_create(&peer, run_peer, &peer_loop));

  bench_start();
  OK(uv_async_send(&ping));
  bench_run();
  bench_stop(pongs);
  OK(uv_thread_join(&peer));
  OK(uv_loop_close(&peer_loop));
}
