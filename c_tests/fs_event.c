/* uv_fs_event_t on one file or directory. */
#include <sys/wait.h>

#include "fs_watch.h"
#include "observe.h"

static uv_fs_event_t watcher, other;

TEST(directory_reports_its_entries) {
  watch(&watcher, record_event, ".", 0);
  write_file("caf\xe9", "text");
  OK(rename("caf\xe9", "moved"));
  OK(chmod("moved", 0600));
  OK(unlink("moved"));
  STREQ(events_so_far(), "caf\xe9:r caf\xe9:c caf\xe9:r moved:r moved:c moved:r");
  OK(mkdir("directory", 0700));
  OK(chmod("directory", 0755));
  create_file("directory/unseen");
  STREQ(events_so_far(), "directory:r directory:rc");
}

TEST(file_reports_its_own_name) {
  create_file("file");
  watch(&watcher, record_event, "./file", 0);
  OK(truncate("file", 1));
  create_file("unseen");
  STREQ(events_so_far(), "file:c");
  OK(unlink("file"));
  STREQ(events_so_far(), "file:c file:r file:r");
  CHECK(uv_is_active(HANDLE(&watcher)));
}

TEST_DIFFERS(each_watcher_of_a_file_gets_the_name_it_gave, "libuv gives all the first one's") {
  create_file("file");
  OK(link("file", "alias"));
  watch(&watcher, record_event, "file", 0);
  watch(&other, record_event, "alias", 0);
  OK(truncate("file", 1));
  STREQ(events_so_far(), "file:c alias:c");
}

#ifdef __linux__
TEST(watchers_of_one_path_stop_separately) {
  watch(&watcher, record_event, ".", 0);
  watch(&other, record_event, ".", 0);
  create_file("both");
  STREQ(events_so_far(), "both:r both:r");
  OK(uv_fs_event_stop(&watcher));
  OK(uv_fs_event_stop(&watcher));
  create_file("one");
  STREQ(events_so_far(), "one:r");
  uv_close(HANDLE(&other), NULL);
  EQ(kernel_watches(), 0);
}
#endif

static void close_both(uv_fs_event_t* handle, const char* name, int events, int status) {
  record_event(handle, name, events, status);
  uv_close(HANDLE(&watcher), NULL);
  uv_close(HANDLE(&other), NULL);
}

TEST(nothing_is_reported_after_close) {
  watch(&watcher, close_both, ".", 0);
  watch(&other, close_both, ".", 0);
  create_file("first");
  create_file("second");
  STREQ(events_so_far(), "first:r");
}

static void restart(uv_fs_event_t* handle, const char* name, int events, int status) {
  record_event(handle, name, events, status);
  OK(uv_fs_event_stop(handle));
  OK(uv_fs_event_start(handle, restart, ".", 0));
}

TEST(restarted_watcher_does_not_see_the_event_again) {
  watch(&watcher, restart, ".", 0);
  watch(&other, record_event, ".", 0);
  create_file("file");
  STREQ(events_so_far(), "file:r file:r");
}

static void restart_after_a_change(uv_fs_event_t* handle, const char* name, int events, int status) {
  create_file("meanwhile");
  restart(handle, name, events, status);
}

TEST(watcher_restarted_in_its_callback_misses_nothing) {
  watch(&watcher, restart_after_a_change, ".", 0);
  create_file("first");
  create_file("second");
  uv_run(test_loop(), UV_RUN_NOWAIT);
  uv_run(test_loop(), UV_RUN_NOWAIT);
  STREQ(reported, "first:r second:r meanwhile:r");
}

#ifdef __linux__
static void move_to_directory(uv_fs_event_t* handle, const char* name, int events, int status) {
  record_event(handle, name, events, status);
  OK(uv_fs_event_stop(handle));
  OK(uv_fs_event_start(handle, record_event, "directory", 0));
}

TEST(watcher_moved_in_its_callback_leaves_the_old_path) {
  OK(mkdir("directory", 0700));
  watch(&watcher, move_to_directory, ".", 0);
  create_file("first");
  create_file("second");
  STREQ(events_so_far(), "first:r");
  EQ(kernel_watches(), 1);
}
#endif

static void run_loop_again(uv_fs_event_t* handle, const char* name, int events, int status) {
  record_event(handle, name, events, status);
  if (strcmp(name, "first") != 0) return;
  create_file("third");
  uv_run(handle->loop, UV_RUN_NOWAIT);
}

TEST_DIFFERS(nested_run_keeps_the_order_of_events, "libuv holds back those it has read") {
  watch(&watcher, run_loop_again, ".", 0);
  create_file("first");
  create_file("second");
  STREQ(events_so_far(), "first:r second:r third:r");
}

TEST(bad_starts_are_refused) {
  OK(uv_fs_event_init(test_loop(), &watcher));
  EQ(uv_fs_event_start(&watcher, record_event, "missing", 0), UV_ENOENT);
  CHECK(!uv_is_active(HANDLE(&watcher)));
  OK(uv_fs_event_start(&watcher, record_event, ".", 0));
  EQ(uv_fs_event_start(&watcher, record_event, ".", 0), UV_EINVAL);
}

TEST_DIFFERS(start_needs_a_callback_and_an_open_handle, "libuv accepts these and crashes later") {
  OK(uv_fs_event_init(test_loop(), &watcher));
  EQ(uv_fs_event_start(&watcher, NULL, ".", 0), UV_EINVAL);
  uv_close(HANDLE(&watcher), NULL);
  EQ(uv_fs_event_start(&watcher, record_event, ".", 0), UV_EINVAL);
}

TEST(path_is_given_back_while_active) {
  char path[4];
  size_t size = 3;
  watch(&watcher, record_event, "./.", 0);
  EQ(uv_fs_event_getpath(&watcher, path, &size), UV_ENOBUFS);
  EQ(size, 4);
  OK(uv_fs_event_getpath(&watcher, path, &size));
  STREQ(path, "./.");
  EQ(size, 3);
  OK(uv_fs_event_stop(&watcher));
  EQ(uv_fs_event_getpath(&watcher, path, &size), UV_EINVAL);
  EQ(size, 0);
}

TEST(unreferenced_watcher_lets_the_loop_end) {
  watch(&watcher, record_event, ".", 0);
  CHECK(uv_loop_alive(test_loop()));
  uv_unref(HANDLE(&watcher));
  run_loop();
}

#ifdef __linux__
TEST_DIFFERS(lost_events_are_announced_to_every_watcher, "libuv drops them silently") {
  OK(mkdir("quiet", 0700));
  watch(&watcher, record_unless_filler, ".", 0);
  watch(&other, record_event, "quiet", 0);
  overflow_event_queue();
  create_file("quiet/lost");
  STREQ(events_so_far(), "(null):rc (null):rc");
  create_file("after");
  STREQ(events_so_far(), "after:r");
}
#endif

TEST(parent_and_child_both_watch_after_a_fork) {
  int status;
  watch(&watcher, record_event, ".", 0);
  pid_t child = fork();
  if (child == 0) {
    OK(uv_loop_fork(test_loop()));
    create_file("file");
    STREQ(events_so_far(), "file:r");
    OK(uv_fs_event_stop(&watcher));
    _exit(0);
  }
  EQ(waitpid(child, &status, 0), child);
  OK(status);
  create_file("later");
  STREQ(events_so_far(), "file:r later:r");
}

static void carry_on_after_fork(void) {
  OK(uv_loop_fork(test_loop()));
  create_file("file");
  STREQ(events_so_far(), "file:r");
}

TEST_DIFFERS(a_fork_survives_a_watched_path_that_has_gone, "libuv's uv_loop_fork gives UV_ENOENT") {
  OK(mkdir("directory", 0700));
  watch(&watcher, record_event, "directory", 0);
  OK(rmdir("directory"));
  watch(&other, record_event, ".", 0);
  run_forked(carry_on_after_fork);
}

enum { CROWD = 50000 };
#ifdef __linux__
static int restarts;

static void restart_in_the_crowd(uv_fs_event_t* handle, const char* name, int events, int status) {
  (void) events;
  OK(status);
  STREQ(name, "new");
  restarts++;
  OK(uv_fs_event_stop(handle));
  OK(uv_fs_event_start(handle, restart_in_the_crowd, ".", 0));
}

TEST(a_crowd_of_watchers_can_restart_in_their_callbacks) {
  static uv_fs_event_t crowd[CROWD];
  for (int i = 0; i < CROWD; i++) watch(&crowd[i], restart_in_the_crowd, ".", 0);
  OK(mkdir("new", 0700));
  events_so_far();
  EQ(restarts, CROWD);
  OK(rmdir("new"));
  events_so_far();
  EQ(restarts, 2 * CROWD);
  for (int i = 0; i < CROWD; i++) OK(uv_fs_event_stop(&crowd[i]));
  EQ(kernel_watches(), 0);
}
#endif
