/* A correct program, built with ThreadSanitizer and linked to the ordinary library, gets no report.
 * Every variable that threads share here is plain on purpose. */
#include <signal.h>

#include "child.h"
#include "files.h"
#include "named.h"

enum { ROUNDS = 200 };

struct sum {
  uv_work_t work;
  int question, answer;
};

static void work_out(uv_work_t* work) {
  struct sum* sum = (struct sum*) work;
  sum->answer = sum->question + 1;
}

static void ask_again(uv_work_t* work, int status) {
  struct sum* sum = (struct sum*) work;
  OK(status);
  sum->question = sum->answer;
  if (sum->question < ROUNDS) OK(uv_queue_work(work->loop, work, work_out, ask_again));
}

static void run_sums(uv_loop_t* loop) {
  struct sum* sums = calloc(10, sizeof(*sums));
  for (int i = 0; i < 10; i++) OK(uv_queue_work(loop, &sums[i].work, work_out, ask_again));
  OK(uv_run(loop, UV_RUN_DEFAULT));
  for (int i = 0; i < 10; i++) EQ(sums[i].question, ROUNDS);
  free(sums);
}

TEST(a_job_is_ordered_between_its_submission_and_its_callback) {
  run_sums(test_loop());
}

static int last_job;

static void follow_the_last_job(uv_work_t* work) {
  EQ((intptr_t) work->data, last_job++);
}

TEST(the_jobs_of_a_single_thread_are_ordered) {
  static uv_work_t jobs[ROUNDS];
  OK(setenv("UV_THREADPOOL_SIZE", "1", 1));
  for (intptr_t i = 0; i < ROUNDS; i++) {
    jobs[i].data = (void*) i;
    OK(uv_queue_work(test_loop(), &jobs[i], follow_the_last_job, NULL));
  }
  run_loop();
  EQ(last_job, ROUNDS);
}

static int message;
static uv_sem_t taken;

static void take_message(uv_async_t* async) {
  if (message++ == 2 * ROUNDS - 1) uv_close(HANDLE(async), free_handle);
  uv_sem_post(&taken);
}

static void send_messages(void* async) {
  for (int i = 0; i < ROUNDS; i++) {
    message++;
    OK(uv_async_send(async));
    uv_sem_wait(&taken);
  }
}

TEST(a_send_comes_before_its_callback_and_the_close) {
  uv_thread_t thread;
  uv_async_t* async = malloc(sizeof(*async));
  OK(uv_sem_init(&taken, 0));
  start_async(async, "async", take_message);
  OK(uv_thread_create(&thread, send_messages, async));
  run_loop();
  OK(uv_thread_join(&thread));
  EQ(message, 2 * ROUNDS);
}

static void finish_file_request(uv_fs_t* req) {
  uv_dirent_t entry;
  CHECK(req->result >= 0);
  if (req->fs_type == UV_FS_READ) STREQ(req->data, "text");
  if (req->fs_type == UV_FS_STAT) EQ(req->statbuf.st_size, 4);
  if (req->fs_type == UV_FS_READLINK) STREQ(req->ptr, "file");
  while (req->fs_type == UV_FS_SCANDIR && uv_fs_scandir_next(req, &entry) == 0) EQ(strlen(entry.name), 4);
  uv_fs_req_cleanup(req);
  free(req->data);
  free(req);
}

static uv_fs_t* new_request(void) {
  uv_fs_t* req = malloc(sizeof(*req));
  req->data = calloc(1, 5);
  return req;
}

static void make_files(void) {
  write_file("file", "text");
  OK(symlink("file", "link"));
}

static void run_file_requests(uv_loop_t* loop) {
  int fd = open_file("file", O_RDONLY);
  for (int i = 0; i < ROUNDS; i++) {
    uv_fs_t* read = new_request();
    OK(uv_fs_read(loop, read, fd, &(uv_buf_t){read->data, 4}, 1, 0, finish_file_request));
    OK(uv_fs_stat(loop, new_request(), "file", finish_file_request));
    OK(uv_fs_readlink(loop, new_request(), "link", finish_file_request));
    OK(uv_fs_scandir(loop, new_request(), ".", 0, finish_file_request));
  }
  OK(uv_run(loop, UV_RUN_DEFAULT));
  OK(close(fd));
}

TEST(file_requests_hand_their_memory_over) {
  make_files();
  run_file_requests(test_loop());
}

TEST(a_childs_exit_is_reported) {
  run_sums(test_loop());
  EQ(status_of(OPTIONS(.args = SHELL("exit 3"))), 3);
}

static uv_barrier_t all_watching;

static void close_on_signal(uv_signal_t* watcher, int signum) {
  EQ(signum, SIGUSR1);
  uv_close(HANDLE(watcher), free_handle);
}

static void run_own_loop(void* unused) {
  uv_loop_t* loop = malloc(sizeof(*loop));
  uv_signal_t* watcher = malloc(sizeof(*watcher));
  (void) unused;
  OK(uv_loop_init(loop));
  run_sums(loop);
  run_file_requests(loop);
  OK(uv_signal_init(loop, watcher));
  OK(uv_signal_start(watcher, close_on_signal, SIGUSR1));
  uv_barrier_wait(&all_watching);
  OK(uv_run(loop, UV_RUN_DEFAULT));
  OK(uv_loop_close(loop));
  free(loop);
}

TEST(loops_on_several_threads_share_the_pool_and_a_signal) {
  uv_thread_t threads[3];
  make_files();
  OK(uv_barrier_init(&all_watching, COUNT(threads) + 1));
  for (int round = 0; round < 2; round++) {
    for (size_t i = 0; i < COUNT(threads); i++) OK(uv_thread_create(&threads[i], run_own_loop, NULL));
    uv_barrier_wait(&all_watching);
    OK(raise(SIGUSR1));
    for (size_t i = 0; i < COUNT(threads); i++) OK(uv_thread_join(&threads[i]));
  }
}
