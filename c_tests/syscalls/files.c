/* Files, directories and their watchers, in the working directory. */
#include "exercise.h"

static uv_fs_t req;
static uv_fs_cb callback;

#define FS(name, ...) (uv_fs_req_cleanup(&req), finish(uv_fs_##name(loop, &req, __VA_ARGS__, callback)))

static void on_done(uv_fs_t* done) {
  expect(done == &req);
}

static ssize_t finish(int started) {
  must(started);
  if (callback != NULL) run();
  return must(req.result);
}

static int make_file(const char* path) {
  int file = FS(open, path, UV_FS_O_RDWR | UV_FS_O_CREAT, 0600);
  expect(FS(write, file, &(uv_buf_t){"text", 4}, 1, -1) == 4);
  return file;
}

static void expect_text(int file, int64_t offset) {
  char text[8] = "";
  FS(read, file, &(uv_buf_t){text, 7}, 1, offset);
  expect(strcmp(text, "text") == 0);
}

void use_files(void) {
  char space[4];
  uv_buf_t halves[] = {{space, 2}, {space + 2, 2}};
  callback = on_done;
  int file = make_file("file");
  expect_text(file, 0);
  expect_text(FS(open, "file", UV_FS_O_RDONLY, 0), -1);
  FS(read, file, halves, 2, 0), FS(write, file, halves, 2, 4), FS(write, file, halves, 1, 8);
  FS(write, file, halves, 2, -1), FS(read, file, halves, 2, -1);
  FS(fsync, file), FS(fdatasync, file), FS(ftruncate, file, 3);
  FS(fstat, file), FS(stat, "file");
  expect(req.statbuf.st_size == 3);
  FS(fchmod, file, 0644), FS(fchown, file, -1, -1), FS(futime, file, 1, 1), FS(close, file);
}

void use_directories(void) {
  uv_dirent_t entry;
  FS(close, make_file("file"));
  FS(mkdir, "directory", 0700), FS(rmdir, "directory"), FS(mkdtemp, "directory-XXXXXX"), FS(mkstemp, "file-XXXXXX");
  FS(link, "file", "hard"), FS(symlink, "file", "soft", 0), FS(readlink, "soft"), FS(realpath, "soft");
  FS(lstat, "soft"), FS(statfs, "."), FS(access, "file", 0), FS(chmod, "file", 0644), FS(utime, "file", 1, 1);
  FS(chown, "file", -1, -1), FS(lchown, "soft", -1, -1), FS(rename, "hard", "moved"), FS(unlink, "moved");
  FS(scandir, ".", 0), FS(opendir, ".");
  uv_dir_t* directory = req.ptr;
  directory->dirents = &entry;
  directory->nentries = 1;
  FS(readdir, directory), FS(closedir, directory);
}

void use_copies(void) {
  int file = make_file("file"), sent = FS(open, "sent", UV_FS_O_RDWR | UV_FS_O_CREAT, 0600);
  FS(copyfile, "file", "copy", 0), FS(copyfile, "file", "copy", UV_FS_COPYFILE_FICLONE);
  expect_text(FS(open, "copy", UV_FS_O_RDONLY, 0), -1);
  FS(sendfile, sent, file, 0, 4);
  expect_text(sent, 0);
}

static void see_event(uv_fs_event_t* watcher, const char* name, int events, int status) {
  (void) name, (void) events;
  must(status);
  uv_unref(HANDLE(watcher));
}

static void see_absence(uv_fs_poll_t* poller, int status, const uv_stat_t* before, const uv_stat_t* after) {
  (void) before, (void) after;
  must(status == UV_ENOENT ? 0 : status);
  uv_unref(HANDLE(poller));
}

void use_watchers(void) {
  static uv_fs_event_t watcher;
  static uv_fs_poll_t poller;
  must(uv_fs_event_init(loop, &watcher));
  must(uv_fs_event_start(&watcher, see_event, ".", 0));
  make_file("file");
  must(uv_fs_poll_init(loop, &poller));
  must(uv_fs_poll_start(&poller, see_absence, "absent", 20));
  run();
}
