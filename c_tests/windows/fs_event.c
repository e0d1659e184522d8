/* uv_fs_event_t on Windows, where a change arrives some time after the call that made it. */
#include "files.h"
#include "observe.h"

static uv_fs_event_t watcher, other;
static char reported[1 << 16];

/* Records <NAME:EVENT>, with r for UV_RENAME and c for UV_CHANGE, or <NAME:ERROR>. */
static void record(uv_fs_event_t* handle, const char* name, int events, int status) {
  size_t used = strlen(reported);
  CHECK(uv_is_active(HANDLE(handle)) && (status != 0 || events == UV_RENAME || events == UV_CHANGE));
  snprintf(reported + used, sizeof(reported) - used, "<%s:%s>", name ? name : "(null)",
           status ? uv_err_name(status) : events == UV_RENAME ? "r" : "c");
}

static void watch(uv_fs_event_t* handle, uv_fs_event_cb callback, const char* path, unsigned flags) {
  OK(uv_fs_event_init(test_loop(), handle));
  OK(uv_fs_event_start(handle, callback, path, flags));
}

static int arrives_within(const char* event, int milliseconds) {
  for (int waited = 0; strstr(reported, event) == NULL && waited < milliseconds; waited += 5) {
    uv_sleep(5);
    uv_run(test_loop(), UV_RUN_NOWAIT);
  }
  return strstr(reported, event) != NULL;
}

static void expect(const char* event) {
  if (!arrives_within(event, 10000)) STREQ(reported, event);
}

TEST(directory_reports_its_entries) {
  watch(&watcher, record, ".", 0);
  CHECK(CloseHandle(CreateFileW(L"caf\xe9", GENERIC_WRITE, 0, NULL, CREATE_NEW, 0, NULL)));
  expect("<caf\xc3\xa9:r>");
  CHECK(MoveFileW(L"caf\xe9", L"moved"));
  expect("<moved:r>");
  write_file("moved", "text");
  expect("<moved:c>");
  reported[0] = '\0';
  OK(unlink("moved"));
  expect("<moved:r>");
}

TEST(names_of_every_length_arrive_whole_in_one_batch) {
  const char* names[] = {"a", "bb", "ccc", "d", "eeeee", "ffff"};
  watch(&watcher, record, ".", 0);
  for (size_t i = 0; i < COUNT(names); i++) create_file(names[i]);
  expect("<a:r><bb:r><ccc:r><d:r><eeeee:r><ffff:r>");
}

TEST(file_reports_only_itself_whatever_the_case) {
  create_file("File");
  watch(&watcher, record, "./fILE", 0);
  create_file("File2");
  write_file("FILE", "text");
  expect("<fILE:c>");
  OK(unlink("file"));
  expect("<fILE:r>");
  CHECK(strstr(reported, "File2") == NULL);
}

TEST_DIFFERS(file_may_be_watched_through_its_short_name, "libuv misses changes made through the long one") {
  char short_name[MAX_PATH];
  create_file("a long name.text");
  CHECK(GetShortPathNameA("a long name.text", short_name, sizeof(short_name)));
  if (strchr(short_name, '~') == NULL) skip("a volume with short names");
  watch(&watcher, record, short_name, 0);
  write_file("a long name.text", "text");
  expect(":c>");
}

TEST(directory_reports_long_names) {
  char short_name[MAX_PATH];
  OK(mkdir("a long directory", 0777));
  create_file("a long directory/a long~name");
  CHECK(GetShortPathNameA("a long directory\\a long~name", short_name, sizeof(short_name)));
  watch(&watcher, record, "a long directory/", 0);
  write_file(short_name, "text");
  expect("<a long~name:c>");
}

TEST(only_a_recursive_watch_sees_into_subdirectories) {
  watch(&watcher, record, ".", UV_FS_EVENT_RECURSIVE);
  OK(mkdir("outer", 0777));
  expect("<outer:r>");
  create_file("outer/file");
  expect("<outer\\file:r>");
  OK(uv_fs_event_stop(&watcher));
  OK(uv_fs_event_start(&watcher, record, ".", 0));
  create_file("outer/unseen");
  create_file("last");
  expect("<last:r>");
  CHECK(strstr(reported, "unseen") == NULL);
}

TEST(lost_changes_are_announced) {
  char name[200];
  watch(&watcher, record, ".", 0);
  for (int i = 0; i < 150; i++) {
    snprintf(name, sizeof(name), "%0150d", i);
    create_file(name);
  }
  expect("<(null):c>");
  create_file("after");
  expect("<after:r>");
}

TEST(deleted_directory_is_reported_and_let_go) {
  OK(mkdir("directory", 0777));
  watch(&watcher, record, "directory", 0);
  OK(rmdir("directory"));
  if (is_wine() && !arrives_within("ENOENT", 100)) skip("watches that end with their directory");
  expect("<directory:r><(null):ENOENT>");
  OK(mkdir("directory", 0777));
}

static void close_self(uv_fs_event_t* handle, const char* name, int events, int status) {
  record(handle, name, events, status);
  uv_close(HANDLE(handle), (uv_close_cb) free);
}

TEST(nothing_is_reported_after_close) {
  watch(malloc(sizeof(uv_fs_event_t)), close_self, ".", 0);
  create_file("first");
  create_file("second");
  run_loop();
  STREQ(reported, "<first:r>");
}

static void move_to_directory(uv_fs_event_t* handle, const char* name, int events, int status) {
  record(handle, name, events, status);
  OK(uv_fs_event_stop(handle));
  OK(uv_fs_event_start(handle, record, "directory", 0));
  create_file("directory/meanwhile");
}

TEST_DIFFERS(watcher_moved_in_its_callback_misses_nothing, "libuv aborts if it was built with assertions") {
  OK(mkdir("directory", 0777));
  watch(&watcher, move_to_directory, ".", 0);
  create_file("first");
  create_file("second");
  expect("<first:r><meanwhile:r>");
}

TEST(restarts_leave_nothing_behind) {
  watch(&watcher, record, ".", 0);
  int before = descriptor_count();
  for (int i = 0; i < 100; i++) {
    OK(uv_fs_event_stop(&watcher));
    OK(uv_fs_event_start(&watcher, record, ".", 0));
  }
  create_file("file");
  expect("<file:r>");
  STREQ(reported, "<file:r>");
  EQ(descriptor_count(), before);
}

TEST(watchers_of_one_path_stop_separately) {
  watch(&watcher, record, ".", 0);
  watch(&other, record, ".", 0);
  create_file("both");
  expect("<both:r><both:r>");
  OK(uv_fs_event_stop(&watcher));
  OK(uv_fs_event_stop(&watcher));
  create_file("one");
  expect("<one:r>");
  uv_unref(HANDLE(&other));
  run_loop();
  STREQ(reported, "<both:r><both:r><one:r>");
}

TEST_DIFFERS(bad_starts_are_refused, "libuv accepts a null callback") {
  char path[8];
  size_t size = sizeof(path);
  OK(uv_fs_event_init(test_loop(), &watcher));
  EQ(uv_fs_event_start(&watcher, record, "missing", 0), UV_ENOENT);
  EQ(uv_fs_event_start(&watcher, NULL, ".", 0), UV_EINVAL);
  CHECK(!uv_is_active(HANDLE(&watcher)));
  OK(uv_fs_event_start(&watcher, record, "./.", 0));
  EQ(uv_fs_event_start(&watcher, record, ".", 0), UV_EINVAL);
  OK(uv_fs_event_getpath(&watcher, path, &size));
  STREQ(path, "./.");
  uv_close(HANDLE(&watcher), NULL);
  EQ(uv_fs_event_start(&watcher, record, ".", 0), UV_EINVAL);
}
