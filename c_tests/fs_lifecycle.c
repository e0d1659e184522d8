/* What holds for every file request: its fields, cancellation, cleanup and memory. */
#include <errno.h>

#include "fs_request.h"
#include "held_pool.h"

#ifdef _WIN32
#define bufs_of(request) (request).fs.info.bufs
enum { NO_SUCH_FILE = ERROR_FILE_NOT_FOUND };
#else
#define bufs_of(request) (request).bufs
enum { NO_SUCH_FILE = ENOENT };
#endif

FS_TEST(getters_read_the_fields) {
  req.data = &req;
  OK(FS(stat, "."));
  CHECK(req.data == &req);
  EQ(req.type, UV_FS);
  CHECK(req.loop == (fs_callback ? test_loop() : NULL) && req.cb == fs_callback);
  EQ(uv_fs_get_type(&req), UV_FS_STAT);
  STREQ(uv_fs_get_path(&req), ".");
  CHECK(uv_fs_get_ptr(&req) == &req.statbuf && uv_fs_get_statbuf(&req) == &req.statbuf);
  EQ(FS(unlink, "missing"), UV_ENOENT);
  EQ(uv_fs_get_result(&req), UV_ENOENT);
  EQ(uv_fs_get_system_error(&req), NO_SUCH_FILE);
}

FS_TEST(cleanup_can_be_repeated) {
  OK(FS(realpath, "."));
  for (int i = 0; i < 2; i++) {
    uv_fs_req_cleanup(&req);
    CHECK(req.ptr == NULL && req.path == NULL && bufs_of(req) == NULL);
  }
  uv_fs_req_cleanup(NULL);
}

TEST(refused_request_can_be_overwritten_and_cleaned_up) {
  memset(&req, 0x55, sizeof(req));
  EQ(uv_fs_write(test_loop(), &req, 1, NULL, 0, -1, fs_count_callback), UV_EINVAL);
  EQ(req.fs_type, UV_FS_WRITE);
  CHECK(req.path == NULL && req.ptr == NULL && bufs_of(req) == NULL);
  req.result = UV_EINVAL;
  req.path = NULL;
  uv_fs_req_cleanup(&req);
  CHECK(!uv_loop_alive(test_loop()));
}

TEST_DIFFERS(null_request_and_null_path_are_refused, "libuv aborts if it was built with assertions") {
  EQ(uv_fs_stat(NULL, NULL, ".", NULL), UV_EINVAL);
  EQ(uv_fs_close(test_loop(), NULL, -1, fs_count_callback), UV_EINVAL);
  EQ(FS(stat, NULL), UV_EFAULT);
}

TEST_DIFFERS(refused_request_has_the_error_as_its_result, "libuv leaves it 0") {
  EQ(uv_fs_write(test_loop(), &req, 1, NULL, 0, -1, fs_count_callback), UV_EINVAL);
  EQ(req.result, UV_EINVAL);
}

TEST_DIFFERS(asynchronous_request_needs_a_loop, "libuv crashes") {
  EQ(uv_fs_stat(NULL, &req, ".", fs_count_callback), UV_EINVAL);
  uv_fs_req_cleanup(&req);
}

TEST(arguments_are_copied) {
  char from[] = "from", to[] = "to";
  uv_buf_t bufs[] = {uv_buf_init("a", 1), uv_buf_init("b", 1), uv_buf_init("c", 1),
                     uv_buf_init("d", 1), uv_buf_init("e", 1), uv_buf_init("f", 1)};
  int fd = FS(open, from, UV_FS_O_WRONLY | UV_FS_O_CREAT, 0600);
  uv_fs_t few, many, move;
  hold_pool();
  OK(uv_fs_write(test_loop(), &few, fd, bufs, 2, -1, uv_fs_req_cleanup));
  OK(uv_fs_write(test_loop(), &many, fd, bufs, COUNT(bufs), -1, uv_fs_req_cleanup));
  OK(uv_fs_rename(test_loop(), &move, from, to, uv_fs_req_cleanup));
  memset(bufs, 0, sizeof(bufs));
  from[0] = to[0] = '?';
  release_pool();
  OK(close(fd));
  STREQ(file_text("to"), "ababcdef");
}

TEST(cancelled_request_does_nothing) {
  hold_pool();
  OK(uv_fs_mkdir(test_loop(), &req, "directory", 0700, fs_count_callback));
  OK(uv_cancel((uv_req_t*) &req));
  EQ(fs_callbacks, 0);
  release_pool();
  EQ(fs_callbacks, 1);
  EQ(req.result, UV_ECANCELED);
  STREQ(req.path, "directory");
  CHECK(!exists("directory"));
  uv_fs_req_cleanup(&req);
}

TEST(finished_request_cannot_be_cancelled) {
  OK(uv_fs_stat(test_loop(), &req, ".", uv_fs_req_cleanup));
  run_loop();
  EQ(uv_cancel((uv_req_t*) &req), UV_EBUSY);
}

static void free_request(uv_fs_t* finished) {
  mark(finished->path);
  uv_fs_req_cleanup(finished);
  free(memset(finished, 0x55, sizeof(*finished)));
}

TEST(callback_may_free_the_request) {
  OK(uv_fs_scandir(test_loop(), malloc(sizeof(uv_fs_t)), ".", 0, free_request));
  run_loop();
  STREQ(trace(), ".");
}

TEST(zeroed_request_can_be_cleaned_up) {
  uv_fs_req_cleanup(&req);
  CHECK(req.path == NULL && req.ptr == NULL);
}

static void* take_result(void) {
  void* result = req.ptr;
  req.ptr = NULL;
  uv_fs_req_cleanup(&req);
  return result;
}

FS_TEST(a_result_can_be_taken_from_the_request) {
#ifdef _WIN32
  create_file("target");
  OK(FS(realpath, "target"));
#else
  OK(symlink("target", "link"));
  OK(FS(readlink, "link"));
#endif
  char* target = take_result();
  OK(FS(statfs, "."));
  uv_statfs_t* file_system = take_result();
#ifdef _WIN32
  STREQ(strrchr(target, '\\'), "\\target");
#else
  STREQ(target, "target");
#endif
  CHECK(file_system->f_bsize > 0);
  free(target);
  free(file_system);
}

FS_TEST(status_outlasts_other_uses_of_the_request) {
  write_file("file", "hello");
  OK(FS(stat, "file"));
  OK(FS(unlink, "file"));
  EQ(req.statbuf.st_size, 5);
}

TEST_DIFFERS(request_can_be_reused_with_its_own_short_path, "libuv leaks the path") {
  OK(uv_fs_mkdir(test_loop(), &req, "directory", 0700, fs_count_callback));
  run_loop();
  OK(uv_fs_stat(test_loop(), &req, req.path, fs_count_callback));
  run_loop();
  OK(req.result);
  OK(uv_fs_rename(NULL, &req, req.path, "moved", NULL));
  STREQ(req.path, "directory");
  CHECK(exists("moved"));
}
