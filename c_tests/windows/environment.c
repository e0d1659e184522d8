/* Environment variables, and the directories, path and title of the process. */
#include "console.h"
#include "sized_text.h"

/* An accent, a character that takes a pair of UTF-16 units, and a surrogate on its own. */
#define ODD "caf\xc3\xa9\xf0\x9f\x99\x82\xed\xa0\x80"
#define WIDE_ODD L"caf\xe9\xd83d\xde42\xd800"

static int get_variable(char* buffer, size_t* size) {
  return uv_os_getenv("Name" ODD, buffer, size);
}

TEST(a_variable_is_set_read_and_removed) {
  wchar_t wide[16];
  char buffer[8];
  size_t size = sizeof(buffer);
  OK(uv_os_setenv("NAME" ODD, ODD "=1"));
  CHECK(GetEnvironmentVariableW(L"name" WIDE_ODD, wide, COUNT(wide)));
  OK(wcscmp(wide, WIDE_ODD L"=1"));
  check_sized_text(get_variable, ODD "=1");
  OK(uv_os_setenv("NAME" ODD, ""));
  SetLastError(ERROR_ENVVAR_NOT_FOUND);
  check_sized_text(get_variable, "");
  OK(uv_os_unsetenv("NAME" ODD));
  OK(uv_os_unsetenv("NAME" ODD));
  EQ(get_variable(buffer, &size), UV_ENOENT);
}

TEST(a_value_may_have_any_length) {
  static char value[1100], seen[sizeof(value)];
  for (size_t length = 0; length < sizeof(value); value[length++] = 'x') {
    size_t size = sizeof(seen);
    value[length] = '\0';
    OK(uv_os_setenv("LONG", value));
    OK(uv_os_getenv("LONG", seen, &size));
    STREQ(seen, value);
  }
}

TEST(bad_names_and_values_are_refused) {
  const char* names[] = {NULL, "", "a=b", "\xff"};
  char buffer[8];
  size_t size = sizeof(buffer);
  for (size_t i = 0; i < COUNT(names); i++) {
    EQ(uv_os_setenv(names[i], "value"), UV_EINVAL);
    EQ(uv_os_unsetenv(names[i]), UV_EINVAL);
  }
  EQ(uv_os_setenv("name", "\xff"), UV_EINVAL);
  EQ(uv_os_getenv("\xff", buffer, &size), UV_EINVAL);
}

TEST(a_name_may_start_with_an_equals_sign) {
  uv_env_item_t* items;
  int count;
  OK(uv_os_setenv("=Q:", "Q:\\a=" ODD));
  OK(uv_os_environ(&items, &count));
  for (int i = 0; i < count; i++)
    if (strcmp(items[i].name, "=Q:") == 0) mark(items[i].value);
  STREQ(trace(), "Q:\\a=" ODD);
  uv_os_free_environ(items, count);
}

TEST(home_comes_from_the_environment_then_the_users_profile) {
  uv_passwd_t user;
  char buffer[8];
  size_t size = sizeof(buffer);
  OK(uv_os_setenv("USERPROFILE", "Q:\\" ODD));
  check_sized_text(uv_os_homedir, "Q:\\" ODD);
  OK(uv_os_setenv("USERPROFILE", ""));
  EQ(uv_os_homedir(buffer, &size), UV_ENOENT);
  OK(uv_os_unsetenv("USERPROFILE"));
  OK(uv_os_get_passwd(&user));
  check_sized_text(uv_os_homedir, user.homedir);
  uv_os_free_passwd(&user);
}

TEST(only_a_root_keeps_its_backslash_as_the_temporary_directory) {
  OK(uv_os_setenv("TMP", "C:\\" ODD "\\"));
  check_sized_text(uv_os_tmpdir, "C:\\" ODD);
  OK(uv_os_setenv("TMP", "C:\\"));
  check_sized_text(uv_os_tmpdir, "C:\\");
}

TEST(the_working_directory_follows_chdir_and_is_noted_for_its_drive) {
  char expected[1024], noted[1024], drive[] = "=?:";
  size_t size = sizeof(expected);
  OK(uv_cwd(expected, &size));
  strcat(expected, "\\caf\xc3\xa9");
  CHECK(CreateDirectoryW(L"caf\xe9", NULL));
  OK(uv_chdir("caf\xc3\xa9/"));
  check_sized_text(uv_cwd, expected);
  drive[1] = expected[0];
  size = sizeof(noted);
  OK(uv_os_getenv(drive, noted, &size));
  STREQ(noted, expected);
  EQ(uv_chdir("missing"), UV_ENOENT);
  EQ(uv_chdir("\xff"), UV_EINVAL);
  EQ(uv_chdir(NULL), UV_EINVAL);
  OK(uv_chdir("C:\\"));
  check_sized_text(uv_cwd, "C:\\");
}

TEST(the_executable_path_is_cut_to_fit) {
  char buffer[1024];
  size_t length = strlen(test_program());
  for (size_t capacity = 1; capacity <= length + 3; capacity++) {
    size_t size = capacity;
    memset(buffer, '#', sizeof(buffer));
    OK(uv_exepath(buffer, &size));
    EQ(size, capacity > length ? length : capacity - 1);
    EQ(strlen(buffer), size);
    OK(memcmp(buffer, test_program(), size));
    EQ(buffer[capacity], '#');
  }
}

TEST(the_title_is_the_programs_path_and_then_the_consoles) {
  char title[1024];
  wchar_t shown[16];
  CHECK(uv_setup_args(test_argc, test_argv) == test_argv);
  OK(uv_get_process_title(title, sizeof(title)));
  STREQ(title, test_program());
  attach_private_console();
  OK(uv_set_process_title("caf\xc3\xa9"));
  CHECK(GetConsoleTitleW(shown, COUNT(shown)));
  OK(wcscmp(shown, L"caf\xe9"));
  EQ(uv_get_process_title(title, 5), UV_ENOBUFS);
  OK(uv_get_process_title(title, 6));
  STREQ(title, "caf\xc3\xa9");
}
