/* Making, moving, resolving and listing names. */
#include <limits.h>

#include "fs_request.h"

#define NOT_UTF8 "caf\xe9\xff"

FS_TEST(directories_come_and_go) {
  OK(FS(mkdir, "directory", 0700));
  EQ(link_status("directory").st_mode & (S_IFMT | 0777), S_IFDIR | 0700);
  EQ(FS(mkdir, "directory", 0700), UV_EEXIST);
  create_file("directory/file");
  EQ(FS(rmdir, "directory"), UV_ENOTEMPTY);
  EQ(FS(unlink, "directory"), UV_EISDIR);
  OK(FS(unlink, "directory/file"));
  OK(FS(rmdir, "directory"));
  CHECK(!exists("directory"));
}

FS_TEST(links_are_made_and_resolved) {
  char want[PATH_MAX];
  write_file("file", "text");
  OK(FS(rename, "file", NOT_UTF8));
  OK(FS(link, NOT_UTF8, "hard"));
  EQ(link_status("hard").st_nlink, 2);
  OK(FS(symlink, NOT_UTF8, "soft", UV_FS_SYMLINK_DIR));
  OK(FS(readlink, "soft"));
  STREQ(req.ptr, NOT_UTF8);
  OK(FS(realpath, "./soft"));
  STREQ(req.ptr, realpath(NOT_UTF8, want));
  EQ(FS(readlink, "hard"), UV_EINVAL);
  CHECK(req.ptr == NULL);
  EQ(FS(realpath, "file"), UV_ENOENT);
  OK(symlink("cycle", "cycle"));
  EQ(FS(realpath, "cycle"), UV_ELOOP);
}

FS_TEST(paths_of_every_length_arrive_whole) {
  char target[PATH_MAX + 1] = "";
  for (int length = 1; length < PATH_MAX; length += length < 200 ? 1 : 779) {
    memset(target, 'x', length);
    OK(FS(symlink, target, "link", 0));
    STREQ(req.path, target);
    OK(FS(readlink, "link"));
    STREQ(req.ptr, target);
    OK(unlink("link"));
  }
  EQ(strlen(target), PATH_MAX - 1);
  target[PATH_MAX - 1] = 'x';
  EQ(FS(stat, target), UV_ENAMETOOLONG);
  EQ(FS(realpath, target), UV_ENAMETOOLONG);
}

FS_TEST(temporary_names_are_filled_in) {
  OK(FS(mkdtemp, "directory-XXXXXX"));
  CHECK(strcmp(req.path, "directory-XXXXXX") != 0 && S_ISDIR(link_status(req.path).st_mode));
  int fd = FS(mkstemp, "file-XXXXXX");
  EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
  EQ(link_status(req.path).st_mode, S_IFREG | 0600);
  OK(close(fd));
  EQ(FS(mkdtemp, "short-XXXXX"), UV_EINVAL);
  STREQ(req.path, "short-XXXXX");
  EQ(FS(mkstemp, "short-XXXXX"), UV_EINVAL);
  STREQ(req.path, "");
  EQ(FS(mkstemp, "missing/XXXXXX"), UV_ENOENT);
  STREQ(req.path, "");
}

static const uv_dirent_t sorted[] = {
    {"...", UV_DIRENT_FILE}, {"Z", UV_DIRENT_DIR},       {"a", UV_DIRENT_LINK},
    {"caf", UV_DIRENT_FIFO}, {NOT_UTF8, UV_DIRENT_FILE},
};

static void create_entries(void) {
  create_file(NOT_UTF8);
  OK(symlink("Z", "a"));
  create_file("...");
  OK(mkfifo("caf", 0600));
  OK(mkdir("Z", 0700));
}

FS_TEST(scan_is_sorted_by_bytes) {
  uv_dirent_t entry;
  create_entries();
  EQ(FS(scandir, ".", 0), COUNT(sorted));
  for (size_t i = 0; i < COUNT(sorted); i++) {
    OK(uv_fs_scandir_next(&req, &entry));
    STREQ(entry.name, sorted[i].name);
    EQ(entry.type, sorted[i].type);
  }
  EQ(uv_fs_scandir_next(&req, &entry), UV_EOF);
  CHECK(req.ptr == NULL);
  EQ(uv_fs_scandir_next(&req, &entry), UV_EOF);
}

FS_TEST(empty_and_failed_scans_have_no_entries) {
  uv_dirent_t entry;
  EQ(FS(scandir, ".", 0), 0);
  CHECK(req.ptr == NULL);
  EQ(uv_fs_scandir_next(&req, &entry), UV_EOF);
  create_file("file");
  EQ(FS(scandir, "file", 0), UV_ENOTDIR);
  EQ(uv_fs_scandir_next(&req, &entry), UV_ENOTDIR);
}

FS_TEST(directory_is_read_in_batches) {
  uv_dirent_t batch[2];
  int seen[COUNT(sorted)] = {0};
  create_entries();
  OK(FS(opendir, "."));
  uv_dir_t* directory = req.ptr;
  directory->dirents = batch;
  directory->nentries = COUNT(batch);
  for (int left = COUNT(sorted), count; left > 0; left -= count) {
    count = FS(readdir, directory);
    EQ(count, left < 2 ? left : 2);
    CHECK(req.ptr == directory);
    for (int i = 0; i < count; i++)
      for (size_t j = 0; j < COUNT(sorted); j++)
        seen[j] += strcmp(batch[i].name, sorted[j].name) == 0 && batch[i].type == sorted[j].type;
  }
  for (size_t j = 0; j < COUNT(sorted); j++) EQ(seen[j], 1);
  EQ(FS(readdir, directory), 0);
  OK(FS(closedir, directory));
  CHECK(req.ptr == NULL);
}

FS_TEST(bad_directories_are_refused) {
  EQ(FS(opendir, "missing"), UV_ENOENT);
  CHECK(req.ptr == NULL);
  EQ(FS(readdir, NULL), UV_EINVAL);
  EQ(FS(closedir, NULL), UV_EINVAL);
  OK(FS(opendir, "."));
  uv_dir_t* directory = req.ptr;
  directory->dirents = NULL;
  EQ(FS(readdir, directory), UV_EINVAL);
  OK(FS(closedir, directory));
}
