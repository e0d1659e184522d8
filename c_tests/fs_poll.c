/* uv_fs_poll_t. */
#include "files.h"
#include "held_pool.h"

static uv_fs_poll_t poller;

static void record(uv_fs_poll_t* handle, int status, const uv_stat_t* before, const uv_stat_t* now) {
  char word[64];
  snprintf(word, sizeof(word), "%s:%d>%d", status ? uv_err_name(status) : "ok", (int) before->st_size,
           (int) now->st_size);
  mark(word);
  uv_stop(handle->loop);
}

static void start(uv_fs_poll_cb callback, const char* path, unsigned interval) {
  OK(uv_fs_poll_init(test_loop(), &poller));
  OK(uv_fs_poll_start(&poller, callback, path, interval));
}

static void wait_for_report(void) {
  CHECK(uv_run(test_loop(), UV_RUN_DEFAULT));
}

static void poll_a_few_times(void) {
  for (int i = 0; i < 6; i++) uv_run(test_loop(), UV_RUN_ONCE);
}

static void replace_file(const char* text) {
  write_file("next", text);
  uv_fs_t request;
  OK(uv_fs_rename(NULL, &request, "next", "file", NULL));
  uv_fs_req_cleanup(&request);
}

TEST(each_change_and_each_new_error_is_reported_once) {
  start(record, "file", 0);
  wait_for_report();
  poll_a_few_times();
  replace_file("a");
  wait_for_report();
  poll_a_few_times();
  replace_file("abc");
  wait_for_report();
  OK(unlink("file"));
  wait_for_report();
#ifdef _WIN32
  const char* expected = "ENOENT:0>0 ok:0>1 ok:1>3 ENOENT:3>0 ok:3>2";
#else
  const char* expected = "ENOENT:0>0 ok:0>1 ok:1>3 ENOENT:3>0 ELOOP:3>0 ok:3>2";
  OK(symlink("file", "file"));
  wait_for_report();
#endif
  replace_file("ab");
  wait_for_report();
  STREQ(trace(), expected);
}

TEST(first_look_and_reading_are_not_changes) {
  write_file("file", "a");
  start(record, "file", 1);
  poll_a_few_times();
  STREQ(file_text("file"), "a");
  poll_a_few_times();
  STREQ(trace(), "");
  OK(chmod("file", 0500));
  wait_for_report();
  STREQ(trace(), "ok:1>1");
}

TEST(second_start_changes_nothing) {
  char path[6];
  size_t size = 5;
  start(record, "first", 1000);
  OK(uv_fs_poll_start(&poller, record, "second", 1));
  EQ(uv_fs_poll_getpath(&poller, path, &size), UV_ENOBUFS);
  EQ(size, 6);
  OK(uv_fs_poll_getpath(&poller, path, &size));
  STREQ(path, "first");
  EQ(size, 5);
  OK(uv_fs_poll_stop(&poller));
  EQ(uv_fs_poll_getpath(&poller, path, &size), UV_EINVAL);
  EQ(size, 0);
}

TEST_DIFFERS(restart_drops_the_look_in_flight, "libuv still reports on the old path") {
  hold_pool();
  start(record, "missing", 1);
  OK(uv_fs_poll_stop(&poller));
  OK(uv_fs_poll_start(&poller, record, ".", 100000));
  uv_unref(HANDLE(&poller));
  release_pool();
  STREQ(trace(), "");
}

static void on_closed(uv_handle_t* handle) {
  mark("closed");
  memset(handle, 0x55, sizeof(poller));
}

TEST(loop_can_close_as_soon_as_the_handle_has) {
  uv_loop_t loop;
  OK(uv_loop_init(&loop));
  OK(uv_fs_poll_init(&loop, &poller));
  for (int i = 0; i < 5; i++) {
    OK(uv_fs_poll_stop(&poller));
    OK(uv_fs_poll_start(&poller, record, "missing", 1));
  }
  uv_close(HANDLE(&poller), on_closed);
  while (trace()[0] == '\0') uv_run(&loop, UV_RUN_ONCE);
  OK(uv_loop_close(&loop));
  STREQ(trace(), "closed");
}

static void close_poller(uv_fs_poll_t* handle, int status, const uv_stat_t* before, const uv_stat_t* now) {
  (void) before, (void) now;
  mark(uv_err_name(status));
  uv_close(HANDLE(handle), on_closed);
}

TEST(callback_may_close_the_handle) {
  start(close_poller, "missing", 1);
  run_loop();
  STREQ(trace(), "ENOENT closed");
}

static void count_handle(uv_handle_t* handle, void* count) {
  CHECK(handle == HANDLE(&poller));
  ++*(int*) count;
}

TEST(walk_sees_only_the_poller) {
  int count = 0;
  start(record, "missing", 1000);
  wait_for_report();
  uv_walk(test_loop(), count_handle, &count);
  EQ(count, 1);
}
