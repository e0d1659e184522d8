/* Paths, directories and links on Windows. */
#include "fs_request.h"

static void create(const char* path) {
  int fd = FS(open, path, UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL, 0666);
  CHECK(fd >= 0);
  OK(FS(close, fd));
}

static const char* only_entry(const char* directory) {
  uv_dirent_t entry;
  EQ(FS(scandir, directory, 0), 1);
  OK(uv_fs_scandir_next(&req, &entry));
  return entry.name;
}

static int ends_with(const char* text, const char* end) {
  return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

FS_TEST(names_are_utf8) {
  const char* name = "caf\xc3\xa9 \xf0\x9f\x8c\x80";
  create(name);
  CHECK(GetFileAttributesW(L"caf\xe9 \xd83c\xdf00") != INVALID_FILE_ATTRIBUTES);
  STREQ(only_entry("."), name);
  OK(FS(realpath, name));
  CHECK(ends_with(req.ptr, name));
  OK(FS(unlink, name));
  EQ(FS(open, "caf\xe9", UV_FS_O_WRONLY | UV_FS_O_CREAT, 0666), UV_ENOENT);
  EQ(uv_fs_get_system_error(&req), ERROR_INVALID_NAME);
}

FS_TEST(name_may_hold_a_lone_surrogate) {
  HANDLE file = CreateFileW(L"a\xd801z", GENERIC_WRITE, 0, NULL, CREATE_NEW, 0, NULL);
  if (file == INVALID_HANDLE_VALUE) skip("a file system that takes lone surrogates");
  CHECK(CloseHandle(file));
  STREQ(only_entry("."), "a\xed\xa0\x81z");
  OK(FS(unlink, "a\xed\xa0\x81z"));
}

FS_TEST_DIFFERS(long_paths_need_no_prefix, "libuv needs the prefix or a manifest, except under Wine") {
  enum { DEPTH = 12 };
  const char step[] = "/a directory whose name takes up fifty characters..x";
  char path[1024] = ".", file[1100], other[1100];
  for (int i = 0; i < DEPTH; i++) OK(FS(mkdir, strcat(path, step), 0777));
  snprintf(file, sizeof(file), "%s/missing/../file", path);
  snprintf(other, sizeof(other), "%s/other", path);
  create(file);
  STREQ(only_entry(path), "file");
  /* Wine cannot give an open file's name if it is this long. */
  if (!is_wine()) {
    OK(FS(realpath, file));
    CHECK(((char*) req.ptr)[1] == ':' && ends_with(req.ptr, "..x\\file"));
  }
  OK(FS(copyfile, file, other, 0));
  OK(FS(rename, other, file));
  OK(FS(stat, file));
  OK(FS(unlink, file));
  for (int i = 0; i < DEPTH; i++, *strrchr(path, '/') = '\0') OK(FS(rmdir, path));
}

FS_TEST_DIFFERS(path_beyond_every_limit_is_refused, "libuv gives UV_ENOENT under Wine") {
  static char path[40000];
  EQ(FS(stat, memset(path, 'x', sizeof(path) - 1)), UV_ENAMETOOLONG);
}

FS_TEST(files_and_directories_are_removed_by_their_own_calls) {
  OK(FS(mkdir, "directory", 0777));
  EQ(FS(mkdir, "directory", 0777), UV_EEXIST);
  EQ(FS(mkdir, "missing/directory", 0777), UV_ENOENT);
  EQ(FS(mkdir, "bad>name", 0777), UV_EINVAL);
  create("directory/file");
  OK(FS(chmod, "directory/file", 0444));
  EQ(FS(rmdir, "directory"), UV_ENOTEMPTY);
  EQ(FS(rmdir, "directory/file"), UV_ENOENT);
  EQ(FS(unlink, "directory"), UV_EPERM);
  OK(FS(unlink, "directory/file"));
  OK(FS(rmdir, "directory/"));
  CHECK(!exists("directory"));
}

FS_TEST(rename_replaces_and_link_does_not) {
  write_file("a", "new");
  write_file("b", "old");
  EQ(FS(link, "a", "b"), UV_EEXIST);
  OK(FS(rename, "a", "b"));
  OK(FS(link, "b", "a"));
  STREQ(file_text("a"), "new");
  OK(FS(stat, "b"));
  EQ(req.statbuf.st_nlink, 2);
  EQ(FS(readlink, "a"), UV_EINVAL);
}

FS_TEST_DIFFERS(temporary_names_are_filled_in, "libuv leaves the template in a request that failed") {
  OK(FS(mkdtemp, "directory-XXXXXX"));
  CHECK(strcmp(req.path, "directory-XXXXXX") != 0 && S_ISDIR(link_status(req.path).st_mode));
  int first = FS(mkstemp, "file-XXXXXX"), second = FS(mkstemp, "file-XXXXXX");
  CHECK(S_ISREG(link_status(req.path).st_mode));
  EQ(FS(scandir, ".", 0), 3);
  OK(close(first));
  OK(close(second));
  EQ(FS(mkdtemp, "short-XXXXX"), UV_EINVAL);
  EQ(FS(mkstemp, "missing/XXXXXX"), UV_ENOENT);
  STREQ(req.path, "");
}

FS_TEST(directory_is_listed_at_once_or_in_batches) {
  uv_dirent_t entry, batch[2];
  EQ(FS(scandir, ".", 0), 0);
  create("c");
  OK(mkdir("B", 0777));
  create("a");
  EQ(FS(scandir, "./", 0), 3);
  while (uv_fs_scandir_next(&req, &entry) == 0) {
    mark(entry.name);
    EQ(entry.type, entry.name[0] == 'B' ? UV_DIRENT_DIR : UV_DIRENT_FILE);
  }
  OK(FS(opendir, "."));
  uv_dir_t* directory = req.ptr;
  directory->dirents = batch;
  directory->nentries = COUNT(batch);
  for (int count; (count = FS(readdir, directory)) != 0;) {
    CHECK(count > 0);
    for (int i = 0; i < count; i++) mark(batch[i].name);
  }
  OK(FS(closedir, directory));
  STREQ(trace(), "a B c a B c");
  EQ(FS(scandir, "a", 0), UV_ENOTDIR);
  EQ(FS(opendir, "a"), UV_ENOTDIR);
  EQ(FS(opendir, "missing"), UV_ENOENT);
  EQ(FS(scandir, "", 0), UV_ENOENT);
  EQ(FS(scandir, "*", 0), UV_ENOENT);
}

/* Wine has no links. It refuses a junction, and pretends to make a symbolic link. */
static void check_link(const char* target, int flags) {
  if (FS(symlink, target, "link", flags) != 0 || FS(lstat, "link") != 0) {
    CHECK(!exists("link"));
    skip("a system that makes links, and the right to");
  }
  EQ(req.statbuf.st_mode & S_IFMT, S_IFLNK);
  EQ(req.statbuf.st_size, strlen(target));
  OK(FS(readlink, "link"));
  STREQ(req.ptr, target);
  OK(FS(stat, "link"));
  EQ(req.statbuf.st_mode & S_IFMT, flags ? S_IFDIR : S_IFREG);
  OK(FS(realpath, "link"));
  CHECK(ends_with(req.ptr, "\\target"));
  OK(FS(unlink, "link"));
  CHECK(exists("target"));
}

FS_TEST(symbolic_link_leads_to_a_file) {
  create("target");
  check_link("target", 0);
}

FS_TEST(symbolic_link_leads_to_a_directory) {
  OK(mkdir("target", 0777));
  check_link("target", UV_FS_SYMLINK_DIR);
}

FS_TEST(junction_leads_to_a_directory) {
  char target[MAX_PATH];
  OK(mkdir("target", 0777));
  check_link(_fullpath(target, "target", sizeof(target)), UV_FS_SYMLINK_JUNCTION);
}

FS_TEST(junction_needs_an_absolute_target) {
  OK(mkdir("target", 0777));
  EQ(FS(symlink, "target", "link", UV_FS_SYMLINK_JUNCTION), UV_EINVAL);
  CHECK(!exists("link"));
}
