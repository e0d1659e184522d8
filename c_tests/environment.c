/* Environment variables, and the directories and paths of the process. */
#include <limits.h>
#include <pwd.h>
#include <sys/stat.h>

#include "sized_text.h"

static int get_variable(char* buffer, size_t* size) {
  return uv_os_getenv("N\xe4me", buffer, size);
}

TEST(a_variable_is_set_read_and_removed) {
  char buffer[8];
  size_t size = sizeof(buffer);
  OK(uv_os_setenv("N\xe4me", "caf\xe9=\xff"));
  STREQ(getenv("N\xe4me"), "caf\xe9=\xff");
  check_sized_text(get_variable, "caf\xe9=\xff");
  OK(uv_os_setenv("N\xe4me", ""));
  check_sized_text(get_variable, "");
  OK(uv_os_unsetenv("N\xe4me"));
  OK(uv_os_unsetenv("N\xe4me"));
  EQ(get_variable(buffer, &size), UV_ENOENT);
  EQ(size, sizeof(buffer));
}

TEST(bad_variable_names_are_refused) {
  const char* names[] = {NULL, "", "a=b"};
  char buffer[8];
  size_t size = sizeof(buffer);
  for (size_t i = 0; i < COUNT(names); i++) {
    EQ(uv_os_setenv(names[i], "value"), UV_EINVAL);
    EQ(uv_os_unsetenv(names[i]), UV_EINVAL);
  }
  EQ(uv_os_setenv("name", NULL), UV_EINVAL);
  EQ(uv_os_getenv(NULL, buffer, &size), UV_EINVAL);
}

TEST(the_environment_is_split_at_the_first_equals_sign) {
  static char* entries[] = {"A=1=2", "malformed", "=\xff", "B=", NULL};
  uv_env_item_t* items;
  int count;
  environ = entries;
  OK(uv_os_environ(&items, &count));
  EQ(count, 3);
  for (int i = 0; i < count; i++) mark(items[i].name), mark(items[i].value);
  STREQ(trace(), "A 1=2  \xff B ");
  uv_os_free_environ(items, count);
}

static void check_no_variables(void) {
  uv_env_item_t* items;
  int count = -1;
  OK(uv_os_environ(&items, &count));
  EQ(count, 0);
  uv_os_free_environ(items, count);
}

TEST(an_empty_environment_has_no_items) {
  static char* entries[] = {NULL};
  environ = entries;
  check_no_variables();
}

#ifdef __linux__
TEST_DIFFERS(a_cleared_environment_has_no_items, "libuv crashes") {
  OK(clearenv());
  check_no_variables();
}
#endif

TEST(home_comes_from_the_environment_then_the_user_database) {
  OK(setenv("HOME", "/h\xf6me/", 1));
  check_sized_text(uv_os_homedir, "/h\xf6me/");
  OK(setenv("HOME", "", 1));
  check_sized_text(uv_os_homedir, "");
  OK(unsetenv("HOME"));
  struct passwd* user = getpwuid(geteuid());
  if (user == NULL) skip("an entry in the user database");
  check_sized_text(uv_os_homedir, user->pw_dir);
}

#ifdef __linux__
TEST(four_variables_name_the_temporary_directory) {
  const char* weakest_first[] = {"TEMPDIR", "TEMP", "TMP", "TMPDIR"};
  OK(clearenv());
  check_sized_text(uv_os_tmpdir, "/tmp");
  for (size_t i = 0; i < COUNT(weakest_first); i++) {
    OK(setenv(weakest_first[i], weakest_first[i], 1));
    check_sized_text(uv_os_tmpdir, weakest_first[i]);
  }
  OK(setenv("TMPDIR", "/", 1));
  check_sized_text(uv_os_tmpdir, "/");
}
#endif

TEST(the_temporary_directorys_last_slash_needs_room_but_is_dropped) {
  char buffer[4];
  size_t size = 3;
  OK(setenv("TMPDIR", "/a/", 1));
  EQ(uv_os_tmpdir(buffer, &size), UV_ENOBUFS);
  EQ(size, 4);
  OK(uv_os_tmpdir(buffer, &size));
  EQ(size, 2);
  STREQ(buffer, "/a");
}

TEST(the_working_directory_follows_chdir) {
  char expected[PATH_MAX];
  OK(mkdir("caf\xe9", 0700));
  OK(uv_chdir("caf\xe9"));
  CHECK(getcwd(expected, sizeof(expected)) != NULL);
  STREQ(strrchr(expected, '/'), "/caf\xe9");
  check_sized_text(uv_cwd, expected);
  EQ(uv_chdir("missing"), UV_ENOENT);
  EQ(uv_chdir(test_program()), UV_ENOTDIR);
  OK(uv_chdir("/"));
  check_sized_text(uv_cwd, "/");
}

TEST(a_removed_working_directory_has_no_path) {
  char buffer[PATH_MAX];
  size_t size = sizeof(buffer);
  OK(mkdir("gone", 0700));
  OK(uv_chdir("gone"));
  OK(rmdir("../gone"));
  EQ(uv_cwd(buffer, &size), UV_ENOENT);
}

TEST_DIFFERS(a_working_directory_beyond_path_max_reports_its_size, "libuv gives UV_ERANGE and no size") {
  enum { DEPTH = 25 };
  static char buffer[2 * PATH_MAX], name[201];
  size_t size = 10;
  memset(name, 'd', sizeof(name) - 1);
  for (int i = 0; i < DEPTH; i++) OK(mkdir(name, 0700) || chdir(name));
  EQ(uv_cwd(buffer, &size), UV_ENOBUFS);
  CHECK(size > PATH_MAX);
  size_t needed = size;
  OK(uv_cwd(buffer, &size));
  EQ(strlen(buffer) + 1, needed);
  for (int i = 0; i < DEPTH; i++) OK(chdir("..") || rmdir(name));
}

TEST(the_executable_path_is_cut_to_fit) {
  char buffer[PATH_MAX];
  size_t length = strlen(test_program()), size = 0;
  EQ(uv_exepath(buffer, &size), UV_EINVAL);
  EQ(uv_exepath(buffer, NULL), UV_EINVAL);
  for (size_t capacity = 1; capacity <= length + 3; capacity++) {
    memset(buffer, '#', sizeof(buffer));
    size = capacity;
    OK(uv_exepath(buffer, &size));
    EQ(size, capacity > length ? length : capacity - 1);
    EQ(strlen(buffer), size);
    OK(memcmp(buffer, test_program(), size));
    EQ(buffer[capacity], '#');
  }
}
