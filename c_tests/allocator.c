/* uv_replace_allocator, and what the library allocates. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stddef.h>

#include "streams.h"

/* Precedes each block, so that one freed by the wrong allocator is caught either way. */
struct header {
  _Alignas(max_align_t) size_t size;
  uint64_t signature;
};

static const uint64_t SIGNATURE = 0x5ca1ab1e0ddba11;
static atomic_long live_bytes, calls;
static atomic_int exhausted;

static void* counted_malloc(size_t size) {
  calls++;
  if (exhausted) return NULL;
  struct header* header = malloc(sizeof(*header) + size);
  *header = (struct header){size, SIGNATURE};
  live_bytes += size;
  return header + 1;
}

static struct header* header_of(void* block) {
  struct header* header = (struct header*) block - 1;
  EQ(header->signature, SIGNATURE);
  return header;
}

static void counted_free(void* block) {
  if (block == NULL) return;
  live_bytes -= header_of(block)->size;
  free(header_of(block));
}

static void* counted_calloc(size_t count, size_t size) {
  void* block = counted_malloc(count * size);
  return block ? memset(block, 0, count * size) : NULL;
}

static void* counted_realloc(void* old, size_t size) {
  void* block = counted_malloc(size);
  if (block == NULL || old == NULL) return block;
  memcpy(block, old, size < header_of(old)->size ? size : header_of(old)->size);
  counted_free(old);
  return block;
}

static void count_allocations(void) {
  OK(uv_replace_allocator(counted_malloc, counted_realloc, counted_calloc, counted_free));
}

TEST(all_four_functions_are_required) {
  EQ(uv_replace_allocator(NULL, realloc, calloc, free), UV_EINVAL);
  EQ(uv_replace_allocator(malloc, NULL, calloc, free), UV_EINVAL);
  EQ(uv_replace_allocator(malloc, realloc, NULL, free), UV_EINVAL);
  EQ(uv_replace_allocator(malloc, realloc, calloc, NULL), UV_EINVAL);
}

#define PIPE_NAME(name) UNIX_OR_WINDOWS(name, "\\\\.\\pipe\\gyre-allocator-" name)

static void ignore_read(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  (void) stream, (void) size, (void) buffer;
}

/* Leaves a named socket, a reader and a write with many buffers on `loop`. */
static void load(uv_loop_t* loop, uv_pipe_t pipes[3], uv_write_t* write, const char* name) {
  uv_buf_t buffers[20];
  int ends[2];
  for (size_t i = 0; i < COUNT(buffers); i++) buffers[i] = flood_buffer();
#ifdef _WIN32
  OK(uv_pipe(ends, UV_NONBLOCK_PIPE, UV_NONBLOCK_PIPE));
#else
  OK(uv_socketpair(SOCK_STREAM, 0, ends, 0, 0));
#endif
  for (int i = 0; i < 3; i++) OK(uv_pipe_init(loop, &pipes[i], 0));
  for (int i = 0; i < 2; i++) OK(uv_pipe_open(&pipes[i], ends[i]));
  OK(uv_pipe_bind(&pipes[2], name));
  OK(uv_read_start(STREAM(&pipes[0]), lend_buffer, ignore_read));
  OK(uv_write(write, STREAM(&pipes[UNIX_OR_WINDOWS(0, 1)]), buffers, COUNT(buffers), NULL));
  uv_run(loop, UV_RUN_NOWAIT);
}

static void unload(uv_loop_t* loop, uv_pipe_t pipes[3]) {
  for (int i = 0; i < 3; i++) uv_close(HANDLE(&pipes[i]), NULL);
  OK(uv_run(loop, UV_RUN_DEFAULT));
  uv_loop_delete(loop);
}

TEST(everything_a_loop_allocates_comes_back) {
  uv_pipe_t pipes[3];
  uv_write_t write;
  count_allocations();
  uv_loop_t* loop = uv_loop_new();
  load(loop, pipes, &write, PIPE_NAME("socket"));
  CHECK(live_bytes > 0);
  unload(loop, pipes);
  EQ(live_bytes, 0);
}

TEST_DIFFERS(a_block_goes_back_to_the_allocator_that_made_it, "libuv frees with the newest allocator") {
  static uv_work_t jobs[2][500];
  uv_pipe_t pipes[2][3];
  uv_write_t writes[2];
  uv_loop_t* loops[2];
  for (int i = 0; i < 2; i++) {
    if (i == 1) count_allocations();
    loops[i] = uv_loop_new();
    load(loops[i], pipes[i], &writes[i], i == 0 ? PIPE_NAME("early") : PIPE_NAME("late"));
    for (size_t j = 0; j < COUNT(jobs[i]); j++) OK(uv_queue_work(loops[0], &jobs[i][j], do_no_work, NULL));
  }
  unload(loops[0], pipes[0]);
  OK(uv_replace_allocator(malloc, realloc, calloc, free));
  long before = live_bytes;
  unload(loops[1], pipes[1]);
  CHECK(live_bytes < before);
}

TEST(timers_watchers_and_closing_never_allocate) {
  static uv_timer_t timers[2000];
  static uv_idle_t idle;
  count_allocations();
  step();
  long before = calls;
  start_idle(&idle, "", mark_idle);
  for (size_t i = 0; i < COUNT(timers); i++) start_timer(&timers[i], "", mark_timer, i * i);
  step();
  for (size_t i = 0; i < COUNT(timers); i++) uv_close(HANDLE(&timers[i]), NULL);
  uv_close(HANDLE(&idle), NULL);
  run_loop();
  EQ(calls, before);
}

TEST(running_out_of_memory_is_an_error) {
  static uv_pipe_t pipe;
  uv_loop_t loop;
  count_allocations();
  init_pipe(&pipe, "pipe", 0);
  exhausted = 1;
  CHECK(uv_loop_new() == NULL);
  EQ(uv_loop_init(&loop), UV_ENOMEM);
  EQ(uv_pipe_bind(&pipe, PIPE_NAME("socket")), UV_ENOMEM);
  EQ(access("socket", F_OK), -1);
  exhausted = 0;
}

TEST_DIFFERS(a_write_refused_for_memory_leaves_nothing_behind, "libuv's loop then stays alive for ever") {
  static uv_pipe_t near, far;
  uv_buf_t buffers[20];
  uv_write_t write;
  count_allocations();
  open_pipe_pair(&near, &far, 0);
  for (size_t i = 0; i < COUNT(buffers); i++) buffers[i] = flood_buffer();
  exhausted = 1;
  EQ(uv_write(&write, STREAM(&near), buffers, COUNT(buffers), NULL), UV_ENOMEM);
  exhausted = 0;
  EQ(near.write_queue_size, 0);
  OK(uv_loop_alive(test_loop()));
}

#ifndef _WIN32
enum { CONNECTIONS = 400, LIBUV_BYTES_PER_CONNECTION = 273 };

static uv_tcp_t connections[CONNECTIONS];
static int connected;

static void keep_idle(uv_stream_t* server, int status) {
  uv_tcp_t* connection = &connections[connected++];
  OK(status);
  init_tcp(connection, "idle");
  OK(uv_accept(server, STREAM(connection)));
  OK(uv_read_start(STREAM(connection), lend_buffer, mark_read));
}

TEST(an_idle_connection_costs_at_most_273_bytes) {
  static uv_tcp_t server;
  int clients[CONNECTIONS];
  count_allocations();
  struct sockaddr_in address = listen_on_loopback(&server, keep_idle);
  step();
  long before = live_bytes;
  for (int i = 0; i < CONNECTIONS; i++) {
    /* Remote clients would not take every other number in the loop's table of descriptors. */
    int client = dial(address);
    clients[i] = fcntl(client, F_DUPFD, CONNECTIONS + 50);
    OK(close(client));
    RUN_UNTIL(connected > i);
  }
  step();
  CHECK(sizeof(uv_tcp_t) + (live_bytes - before) / CONNECTIONS <= LIBUV_BYTES_PER_CONNECTION);
  for (int i = 0; i < CONNECTIONS; i++) close(clients[i]);
}
#endif
