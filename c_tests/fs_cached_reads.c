/* Asynchronous reads that the page cache can answer skip the pool, and nothing else shows it. */
#include <sys/socket.h>
#include <sys/uio.h>

#include "files.h"
#include "held_pool.h"
#include "inline_read.h"
#include "named.h"
#include "observe.h"
#include "seccomp.h"

#define ON_THE_POOL "libuv reads on the pool"

enum { BLOCK = 4096, SIZE = 256 * BLOCK };
static char content[SIZE];
static _Alignas(BLOCK) char got[SIZE];
static uv_fs_t first, second;

static void on_done(uv_fs_t* req) {
  mark(req == &first ? "first" : "second");
  uv_fs_req_cleanup(req);
}

static void start_read(uv_fs_t* req, int fd, char* into, size_t size, int64_t offset) {
  uv_buf_t buf = uv_buf_init(into, size);
  OK(uv_fs_read(test_loop(), req, fd, &buf, 1, offset, on_done));
}

static int open_cached(void) {
  write_noise("file", content, SIZE);
  int fd = open_file("file", O_RDWR);
  if (!can_read_without_waiting(fd)) skip("a file system with RWF_NOWAIT, outside a sandbox");
  return fd;
}

/* With the pool held, only reads made on the loop thread can finish. */
static void expect_without_pool(const char* finished) {
  uv_run(test_loop(), UV_RUN_NOWAIT);
  STREQ(trace(), finished);
}

/* A read that was made on the loop's thread has its bytes by the time the call returns, and starts no thread. */
TEST_DIFFERS(cached_read_needs_no_pool_thread, ON_THE_POOL) {
  int fd = open_cached(), threads = thread_count();
  if (is_plain()) skip("the shortcuts");
  start_read(&first, fd, got, BLOCK, 0);
  start_read(&second, fd, got + BLOCK, BLOCK, SIZE - 10);
  OK(memcmp(got, content, BLOCK));
  OK(memcmp(got + BLOCK, content + SIZE - 10, 10));
  STREQ(trace(), "");
  EQ(uv_cancel((uv_req_t*) &first), UV_EBUSY);
  expect_without_pool("first second");
  EQ(first.result, BLOCK);
  EQ(second.result, 10);
  EQ(thread_count(), threads);
  OK(close(fd));
}

/* The pool's threads start with its first job. */
static void expect_read_on_the_pool(int fd, int64_t offset) {
  int threads = thread_count();
  start_read(&first, fd, got, BLOCK, offset);
  CHECK(thread_count() > threads);
  run_loop();
  EQ(first.result, BLOCK);
  OK(memcmp(got, content, BLOCK));
  OK(close(fd));
}

/* Other threads and processes may share the position, and hold its lock through a slow call. */
TEST(read_at_the_position_goes_to_the_pool) {
  expect_read_on_the_pool(open_cached(), -1);
}

TEST(read_in_a_sandbox_goes_to_the_pool) {
  int fd = open_cached();
  refuse_call(SYS_preadv2, SECCOMP_RET_TRAP);
  expect_read_on_the_pool(fd, 0);
}

TEST(burst_of_reads_overflows_to_the_pool) {
  enum { READS = 16, EACH = 128 << 10 };
  static uv_fs_t reqs[READS];
  static char space[READS][EACH];
  int fd = open_cached(), threads = thread_count();
  for (int i = 0; i < READS; i++) start_read(&reqs[i], fd, space[i], EACH, i);
  CHECK(thread_count() > threads);
  run_loop();
  for (int i = 0; i < READS; i++) OK(memcmp(space[i], content + i, EACH));
  OK(close(fd));
}

static void store(uv_work_t* work) {
  EQ(pwrite(*(int*) work->data, "new", 3, 0), 3);
}

TEST(read_stays_behind_a_job_of_the_programs) {
  int fd = open_cached();
  uv_work_t work = {.data = &fd};
  hold_pool();
  OK(uv_queue_work(test_loop(), &work, store, NULL));
  start_read(&first, fd, got, 3, 0);
  release_pool();
  OK(memcmp(got, "new", 3));
  OK(close(fd));
}

TEST(large_read_and_the_one_behind_it_keep_their_order) {
  int fd = open_cached(), same_position = dup(fd);
  hold_pool();
  start_read(&first, fd, got, SIZE - 10, -1);
  start_read(&second, same_position, got + SIZE - 10, 10, -1);
  expect_without_pool("");
  release_pool();
  OK(memcmp(got, content, SIZE));
  OK(close(fd));
  OK(close(same_position));
}

/* `first` is queued and changes the file. */
static void read_behind_first(int fd, ssize_t want) {
  start_read(&second, fd, got, 3, 0);
  expect_without_pool("");
  release_pool();
  EQ(second.result, want);
  OK(close(fd));
}

TEST(read_stays_behind_a_write_through_another_descriptor) {
  uv_buf_t buf = {"new", 3};
  int fd = open_cached(), other = open_file("file", O_WRONLY);
  hold_pool();
  OK(uv_fs_write(test_loop(), &first, other, &buf, 1, 0, on_done));
  read_behind_first(fd, 3);
  OK(memcmp(got, "new", 3));
  OK(close(other));
}

TEST(read_stays_behind_a_truncation) {
  int fd = open_cached();
  hold_pool();
  OK(uv_fs_ftruncate(test_loop(), &first, fd, 1, on_done));
  read_behind_first(fd, 1);
}

TEST(read_stays_behind_an_open_that_truncates) {
  int fd = open_cached();
  hold_pool();
  OK(uv_fs_open(test_loop(), &first, "file", O_WRONLY | O_TRUNC, 0, on_done));
  read_behind_first(fd, 0);
  OK(close(first.result));
}

TEST(read_stays_behind_a_copy) {
  int fd = open_cached();
  write_file("short", "ab");
  hold_pool();
  OK(uv_fs_copyfile(test_loop(), &first, "short", "file", 0, on_done));
  read_behind_first(fd, 2);
}

TEST(direct_read_goes_to_the_pool) {
  int fd = open_cached();
  OK(fsync(fd));
  if (fcntl(fd, F_SETFL, O_DIRECT) != 0) skip("a file system with O_DIRECT");
  hold_pool();
  start_read(&first, fd, got, BLOCK, 0);
  expect_without_pool("");
  release_pool();
  EQ(first.result, BLOCK);
  OK(close(fd));
}

/* Leaves only the first block in the page cache. */
static void evict_all_but_a_block(int fd) {
  OK(fsync(fd));
  OK(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
  OK(posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM));
  EQ(pread(fd, got, BLOCK, 0), BLOCK);
}

TEST(partly_cached_read_is_whole) {
  int fd = open_cached();
  for (int64_t offset = 0; offset >= -1; offset--) {
    uv_buf_t bufs[] = {{got, 100}, {got + 100, 2 * BLOCK}, {got + 100 + 2 * BLOCK, 6 * BLOCK - 100}};
    evict_all_but_a_block(fd);
    memset(got, 0, SIZE);
    OK(uv_fs_read(test_loop(), &first, fd, bufs, COUNT(bufs), offset, on_done));
    run_loop();
    EQ(first.result, 8 * BLOCK);
    OK(memcmp(got, content, 8 * BLOCK));
  }
  EQ(lseek(fd, 0, SEEK_CUR), 8 * BLOCK);
  OK(close(fd));
}

TEST(read_at_a_shared_position_is_one_piece) {
  static char other[BLOCK];
  int fd = open_cached();
  evict_all_but_a_block(fd);
  hold_pool();
  start_read(&first, fd, got, 2 * BLOCK, -1);
  EQ(read(fd, other, BLOCK), BLOCK);
  release_pool();
  OK(memcmp(other, content, BLOCK));
  OK(memcmp(got, content + BLOCK, 2 * BLOCK));
  OK(close(fd));
}

TEST(cancelling_a_partly_cached_read_loses_no_bytes) {
  int fd = open_cached();
  evict_all_but_a_block(fd);
  hold_pool();
  start_read(&first, fd, got, 8 * BLOCK, -1);
  int cancelled = uv_cancel((uv_req_t*) &first) == 0;
  release_pool();
  EQ(first.result, cancelled ? UV_ECANCELED : 8 * BLOCK);
  EQ(lseek(fd, 0, SEEK_CUR), cancelled ? 0 : 8 * BLOCK);
  OK(close(fd));
}

TEST(socket_error_is_not_swallowed) {
  int ends[2];
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  EQ(write(ends[0], "unread", 6), 6);
  OK(close(ends[1]));
  start_read(&first, ends[0], got, BLOCK, -1);
  run_loop();
  EQ(first.result, UV_ECONNRESET);
  OK(close(ends[0]));
}

static int timer_fired;

static void on_timer(uv_timer_t* timer) {
  (void) timer;
  timer_fired = 1;
}

static void read_until_the_timer(uv_fs_t* req) {
  uv_buf_t buf = {got, 1};
  uv_fs_req_cleanup(req);
  if (!timer_fired) OK(uv_fs_read(test_loop(), req, *(int*) req->data, &buf, 1, 0, read_until_the_timer));
}

TEST(chain_of_reads_lets_timers_run) {
  static uv_timer_t timer;
  int fd = open_cached();
  OK(uv_timer_init(test_loop(), &timer));
  OK(uv_timer_start(&timer, on_timer, 5, 0));
  first.data = &fd;
  read_until_the_timer(&first);
  run_loop();
  EQ(first.result, 1);
  OK(close(fd));
}

static void mark_waiting_read(uv_fs_t* req) {
  mark_status(req->data, req->result < 0 ? (int) req->result : 0);
  uv_fs_req_cleanup(req);
}

TEST_DIFFERS(with_io_uring_a_blocked_read_can_be_cancelled, "it needs a kernel with io_uring") {
  char text[5] = "";
  uv_buf_t buffer = {text, 4};
  uv_fs_t first = {.data = "first"}, second = {.data = "second"};
  int ends[2];
  OK(setenv("UV_USE_IO_URING", "1", 1));
  OK(uv_loop_configure(test_loop(), UV_LOOP_USE_IO_URING_SQPOLL));
  OK(pipe(ends));
  OK(uv_fs_read(test_loop(), &first, ends[0], &buffer, 1, -1, mark_waiting_read));
  OK(uv_fs_read(test_loop(), &second, ends[0], &buffer, 1, -1, mark_waiting_read));
  CHECK(uv_run(test_loop(), UV_RUN_NOWAIT));
  OK(uv_cancel((uv_req_t*) &first));
  EQ(write(ends[1], "text", 4), 4);
  run_loop();
  STREQ(trace(), "first:ECANCELED second");
  STREQ(text, "text");
  OK(close(ends[0]));
  OK(close(ends[1]));
}
