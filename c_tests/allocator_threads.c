/* When the program's allocator is called. Python's takes the interpreter's lock, and is gone after main. */
#include <pthread.h>
#include <stdatomic.h>

#include "files.h"
#include "named.h"
#include "observe.h"

#define ON_WORKERS "libuv allocates on its workers"

static pthread_t owner;
static atomic_int live_blocks, is_gone;

static void check_caller(void) {
  CHECK(pthread_equal(pthread_self(), owner));
  CHECK(!is_gone);
}

static void* checked_realloc(void* old, size_t size) {
  check_caller();
  live_blocks += old == NULL;
  return realloc(old, size);
}

static void* checked_malloc(size_t size) {
  return checked_realloc(NULL, size);
}

static void* checked_calloc(size_t count, size_t size) {
  return memset(checked_malloc(count * size), 0, count * size);
}

static void checked_free(void* block) {
  if (block == NULL) return;
  check_caller();
  live_blocks--;
  free(block);
}

static void replace_allocator(void) {
  owner = pthread_self();
  OK(uv_replace_allocator(checked_malloc, checked_realloc, checked_calloc, checked_free));
}

static void run_jobs(uv_loop_t* loop) {
  static uv_work_t jobs[500];
  for (size_t i = 0; i < COUNT(jobs); i++) OK(uv_queue_work(loop, &jobs[i], do_no_work, NULL));
  for (size_t i = 0; i < COUNT(jobs); i += 2) uv_cancel((uv_req_t*) &jobs[i]);
  OK(uv_run(loop, UV_RUN_DEFAULT));
}

TEST(starting_the_pool_and_running_jobs_call_it_on_no_worker) {
  replace_allocator();
  run_jobs(test_loop());
}

static void finish_file_request(uv_fs_t* req) {
  CHECK(req->result >= 0);
  uv_fs_req_cleanup(req);
  mark("file");
}

static void finish_lookup(uv_getaddrinfo_t* lookup, int status, struct addrinfo* found) {
  (void) lookup;
  mark_status("lookup", status);
  uv_freeaddrinfo(found);
}

TEST_DIFFERS(no_request_calls_it_on_a_worker, ON_WORKERS) {
  uv_fs_t reqs[7];
  uv_getaddrinfo_t lookup;
  uv_buf_t buffers[20];
  for (size_t i = 0; i < COUNT(buffers); i++) buffers[i] = uv_buf_init("x", 1);
  write_file("file", "text");
#ifndef _WIN32
  OK(symlink("file", "link"));
#endif
  int fd = open_file("out", O_WRONLY | O_CREAT);
  replace_allocator();
  OK(uv_fs_scandir(test_loop(), &reqs[0], ".", 0, finish_file_request));
#ifdef _WIN32
  OK(uv_fs_stat(test_loop(), &reqs[1], "file", finish_file_request));
  OK(uv_fs_realpath(test_loop(), &reqs[2], "file", finish_file_request));
#else
  OK(uv_fs_readlink(test_loop(), &reqs[1], "link", finish_file_request));
  OK(uv_fs_realpath(test_loop(), &reqs[2], "link", finish_file_request));
#endif
  OK(uv_fs_statfs(test_loop(), &reqs[3], ".", finish_file_request));
  OK(uv_fs_mkdtemp(test_loop(), &reqs[4], "directory-XXXXXX", finish_file_request));
  OK(uv_fs_copyfile(test_loop(), &reqs[5], "file", "copy", 0, finish_file_request));
  OK(uv_fs_write(test_loop(), &reqs[6], fd, buffers, COUNT(buffers), -1, finish_file_request));
  run_loop();
  OK(uv_getaddrinfo(test_loop(), &lookup, finish_lookup, "127.0.0.1", NULL, NULL));
  run_loop();
  STREQ(trace(), "file file file file file file file lookup");
  OK(close(fd));
}

static void end_with_everything_open(void) {
  static uv_timer_t timer;
  replace_allocator();
  uv_setup_args(test_argc, test_argv);
#ifndef _WIN32 /* There it needs a console. */
  OK(uv_set_process_title("x"));
#endif
  run_jobs(test_loop());
  start_timer(&timer, "never", mark_timer, HOUR_MS);
  is_gone = 1;
}

TEST_DIFFERS(exit_does_not_call_it, "libuv frees the process title") {
  run_in_child(end_with_everything_open);
}

TEST(nothing_of_it_is_held_after_a_shutdown) {
  uv_loop_t loop;
  replace_allocator();
  OK(setenv("UV_THREADPOOL_SIZE", "8", 1));
  uv_setup_args(test_argc, test_argv);
  OK(uv_loop_init(&loop));
  run_jobs(&loop);
  OK(uv_loop_close(&loop));
  uv_library_shutdown();
  EQ(live_blocks, 0);
  is_gone = 1;
}

#ifndef _WIN32
static void keep_result(uv_fs_t* req) {
  STREQ(req->ptr, "target");
  checked_free(req->ptr);
  req->ptr = NULL;
  uv_fs_req_cleanup(req);
}

TEST_DIFFERS(the_program_may_keep_a_links_target_and_free_it_itself, ON_WORKERS) {
  uv_loop_t loop;
  uv_fs_t req;
  OK(symlink("target", "link"));
  replace_allocator();
  OK(uv_loop_init(&loop));
  OK(uv_fs_readlink(&loop, &req, "link", keep_result));
  OK(uv_run(&loop, UV_RUN_DEFAULT));
  OK(uv_loop_close(&loop));
  EQ(live_blocks, 0);
}
#endif
