/* Which file a program's name stands for. */
#include "child.h"

static char here[MAX_PATH];

HELPER(print_own_path) {
  char path[MAX_PATH];
  return GetModuleFileNameA(NULL, path, sizeof(path)) == 0 || fputs(path, stdout) < 0;
}

/* Puts this program, and the library that it needs, in a new directory under each of `names`. */
static void install(const char* directory, char** names) {
  char path[MAX_PATH], library[MAX_PATH];
  CHECK(GetCurrentDirectoryA(sizeof(here), here) > 0 && CreateDirectoryA(directory, NULL));
  for (; *names != NULL; names++) {
    sprintf(path, "%s\\%s", directory, *names);
    CHECK(CopyFileA(test_program(), path, TRUE));
  }
  sprintf(path, "%s\\uv.dll", directory);
  CHECK(GetModuleFileNameA(GetModuleHandleA("uv.dll"), library, sizeof(library)) > 0);
  CHECK(CreateHardLinkA(path, library, NULL) || CopyFileA(library, path, TRUE));
}

/* The path of the file that ran, from the scratch directory on. */
static const char* run(uv_process_options_t options) {
  options.args = SELF("print_own_path");
  const char* path = output_of(options);
  OK(strnicmp(path, here, strlen(here)));
  return path + strlen(here) + 1;
}

#define FINDS(wanted, ...) STREQ(run(OPTIONS(__VA_ARGS__)), wanted)
#define FINDS_NOTHING(...) EQ(status_of(OPTIONS(.args = SELF("print_own_path"), __VA_ARGS__)), UV_ENOENT)

TEST(a_name_is_tried_as_it_is_if_it_has_an_extension_and_then_with_com_and_exe) {
  install("d", ARGS("a.com", "a.exe", "b", "b.exe", "c.x", "c.x.exe", "e.x.exe", "bare", "script.bat"));
  CHECK(CreateDirectoryA("d\\b.com", NULL));
  FINDS("d\\a.com", .file = "d/a");
  FINDS("d\\b.exe", .file = "d/b");
  FINDS("d\\b.exe", .file = "d/b.");
  FINDS("d\\c.x", .file = "d/c.x");
  FINDS("d\\e.x.exe", .file = "d/e.x");
  FINDS_NOTHING(.file = "d/bare");
  FINDS_NOTHING(.file = "d/script");
  FINDS_NOTHING(.file = "d/");
  FINDS_NOTHING(.file = ".");
  FINDS_NOTHING(.file = "");
}

TEST(an_exact_name_comes_first_if_it_has_a_directory) {
  install("d", ARGS("a.exe", "b", "b.exe"));
  FINDS("d\\b", .file = "d/b", .flags = UV_PROCESS_WINDOWS_FILE_PATH_EXACT_NAME);
  FINDS("d\\a.exe", .file = "d/a", .flags = UV_PROCESS_WINDOWS_FILE_PATH_EXACT_NAME);
  FINDS("d\\b.exe", .file = "b", .cwd = "d", .flags = UV_PROCESS_WINDOWS_FILE_PATH_EXACT_NAME);
}

TEST(the_childs_directory_comes_before_the_childs_path) {
  install("d", ARGS("a.exe")), install("e", ARGS("a.exe", "b.exe"));
  FINDS("d\\a.exe", .file = "a", .cwd = "d", .env = ARGS("PATH=..\\e"));
  FINDS("e\\b.exe", .file = "b", .cwd = "d", .env = ARGS("path=;absent;;.;../e/"));
  FINDS_NOTHING(.file = ".\\b", .cwd = "d", .env = ARGS("PATH=..\\e"));
  CHECK(SetEnvironmentVariableA("PATH", "e"));
  FINDS("e\\a.exe", .file = "a");
  FINDS("e\\a.exe", .file = "a", .env = ARGS("PATHS=d"));
  FINDS_NOTHING(.file = "b", .env = ARGS("PATH=d"));
  CHECK(SetEnvironmentVariableA("NoDefaultCurrentDirectoryInExePath", "1"));
  FINDS("e\\a.exe", .file = "a", .cwd = "d", .env = ARGS("PATH=..\\e"));
  FINDS("d\\a.exe", .file = ".\\a", .cwd = "d");
}

TEST(a_quoted_entry_of_the_path_may_hold_a_semicolon) {
  install("d;e", ARGS("a.exe"));
  /* Wine's own search for libraries stumbles over the semicolon. */
  CHECK(CopyFileA("d;e\\uv.dll", "uv.dll", TRUE));
  FINDS("d;e\\a.exe", .file = "a", .env = ARGS("PATH=\"\";\"x;y\";\"d;e\";z"));
  FINDS("d;e\\a.exe", .file = "a", .env = ARGS("PATH='d;e"));
  FINDS_NOTHING(.file = "a", .env = ARGS("PATH=d;e;\""));
}

TEST(a_name_may_start_at_the_drive_or_at_its_root) {
  char directory[MAX_PATH + 8], name[MAX_PATH + 8];
  install("d", ARGS("a.exe"));
  sprintf(directory, "%s\\d", here);
  sprintf(name, "%c:a", tolower(here[0]));
  FINDS("d\\a.exe", .file = name, .cwd = directory);
  sprintf(name, "%s\\d\\a", here + strlen("C:"));
  FINDS("d\\a.exe", .file = name, .cwd = directory);
}
