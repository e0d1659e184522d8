/* Starting and ending children, and the environment and directory that they start in. */
#include "child.h"

static struct child child;

static HANDLE open_process(int pid) {
  HANDLE process = OpenProcess(SYNCHRONIZE | PROCESS_TERMINATE, FALSE, pid);
  CHECK(process != NULL);
  return process;
}

static int ends_within(HANDLE process, DWORD millis) {
  return WaitForSingleObject(process, millis) == WAIT_OBJECT_0;
}

HELPER(sleep) {
  Sleep(TEST_WATCHDOG_SECONDS * 1000);
  return 0;
}

HELPER(close_output_and_sleep) {
  fclose(stdout);
  return helper_sleep();
}

/* Returns once the child has closed its standard output. */
static void start_and_collect(char** args) {
  uv_stdio_container_t stdio[] = {{UV_IGNORE, {0}}, create_pipe(&child.pipe, UV_WRITABLE_PIPE)};
  OK(start_child(&child, OPTIONS(.args = args, WITH(stdio))));
  collect_output(&child);
  while (!uv_is_closing(HANDLE(&child.pipe))) uv_run(test_loop(), UV_RUN_ONCE);
}

HELPER(exit_with) {
  ExitProcess(strtoul(test_argv[3], NULL, 0));
}

#define EXIT_WITH(code) ARGS((char*) test_program(), "--helper", "exit_with", code)

TEST(the_exit_status_has_all_32_bits) {
  EQ(status_of(OPTIONS(.args = EXIT_WITH("0xC0000005"))), 0xC0000005);
}

static void expect_gone(uv_process_t* process, int64_t status, int signal) {
  EQ(uv_is_active(HANDLE(process)), 0);
  EQ(uv_process_kill(process, 0), UV_ESRCH);
  EQ(uv_process_kill(process, SIGKILL), UV_ESRCH);
  EQ(uv_kill(process->pid, 0), UV_ESRCH);
  child_exited(process, status, signal);
}

TEST(a_child_that_exits_with_the_code_for_still_active_is_gone) {
  EQ(status_of(OPTIONS(.args = EXIT_WITH("259"), .exit_cb = expect_gone)), STILL_ACTIVE);
}

TEST(four_signals_end_a_child) {
  const int fatal[] = {SIGINT, SIGQUIT, SIGKILL, SIGTERM};
  for (size_t i = 0; i < COUNT(fatal); i++) {
    OK(start_child(&child, OPTIONS(.args = SELF("sleep"), .exit_cb = expect_gone)));
    OK(uv_process_kill(&child.process, fatal[i]));
    run_loop();
    EQ(child.signal, fatal[i]);
    EQ(child.status, 1);
  }
  EQ(child.exits, COUNT(fatal));
}

/* The setting is made in a key that stands in for the machine's, for this process alone. */
TEST(sigquit_leaves_a_dump_where_error_reporting_keeps_them) {
  const char* setting = "SOFTWARE\\Microsoft\\Windows\\Windows Error Reporting\\LocalDumps";
  char stand_in[64], directory[MAX_PATH], path[MAX_PATH], magic[5] = {0};
  const char value[] = "%HERE%\\dumps";
  HKEY machine;
  sprintf(stand_in, "Software\\gyre-test-%d", uv_os_getpid());
  OK(RegCreateKeyA(HKEY_CURRENT_USER, stand_in, &machine));
  CHECK(GetCurrentDirectoryA(sizeof(directory), directory) && SetEnvironmentVariableA("HERE", directory));
  OK(RegSetKeyValueA(machine, setting, "DumpFolder", REG_EXPAND_SZ, value, sizeof(value)));
  start_and_collect(SELF("close_output_and_sleep"));
  OK(RegOverridePredefKey(HKEY_LOCAL_MACHINE, machine));
  OK(uv_process_kill(&child.process, SIGQUIT));
  OK(RegOverridePredefKey(HKEY_LOCAL_MACHINE, NULL));
  RegCloseKey(machine);
  OK(RegDeleteTreeA(HKEY_CURRENT_USER, stand_in));
  run_loop();
  sprintf(path, "dumps\\%s.%d.dmp", strrchr(test_program(), '\\') + 1, child.process.pid);
  FILE* dump = fopen(path, "rb");
  CHECK(dump != NULL && fread(magic, 1, 4, dump) == 4);
  STREQ(magic, "MDMP");
  fclose(dump);
}

TEST(other_signals_do_not_and_the_handle_does_not_hear_of_uv_kill) {
  OK(start_child(&child, OPTIONS(.args = SELF("sleep"))));
  int pid = uv_process_get_pid(&child.process);
  EQ(uv_process_kill(&child.process, SIGHUP), UV_ENOSYS);
  EQ(uv_kill(pid, SIGWINCH), UV_ENOSYS);
  EQ(uv_kill(pid, NSIG), UV_EINVAL);
  EQ(uv_kill(pid, -1), UV_EINVAL);
  OK(uv_process_kill(&child.process, 0));
  OK(uv_kill(0, 0));
  EQ(uv_kill(0x7ffffffc, 0), UV_ESRCH);
  OK(uv_kill(pid, SIGTERM));
  run_loop();
  EQ(child.signal, 0);
  EQ(child.status, 1);
}

TEST_DIFFERS(a_child_that_never_started_cannot_be_signalled, "libuv reports that it is running") {
  EQ(start_child(&child, OPTIONS(.args = ARGS("absent"))), UV_ENOENT);
  EQ(uv_process_kill(&child.process, 0), UV_ESRCH);
}

static void free_process(uv_handle_t* process) {
  mark("closed");
  memset(process, 0xff, sizeof(struct child));
  free(process);
}

static HANDLE start_and_close(char** args, int after_its_end) {
  struct child* abandoned = calloc(1, sizeof(*abandoned));
  OK(start_child(abandoned, OPTIONS(.args = args, .exit_cb = expect_gone)));
  HANDLE process = open_process(abandoned->process.pid);
  if (after_its_end) CHECK(ends_within(process, 30000));
  uv_close(HANDLE(&abandoned->process), free_process);
  run_loop();
  return process;
}

TEST(closing_the_handle_leaves_the_child_alone_and_reports_no_exit) {
  HANDLE running = start_and_close(SELF("sleep"), 0);
  CHECK(!ends_within(running, 0));
  CHECK(TerminateProcess(running, 0));
  CloseHandle(running);
  CloseHandle(start_and_close(EXIT_WITH("0"), 1));
  STREQ(trace(), "closed closed");
}

static void count_handle(uv_handle_t* handle, void* count) {
  (void) handle;
  ++*(int*) count;
}

static int refusal_of(uv_process_options_t options) {
  int result = uv_spawn(test_loop(), &child.process, &options), handles = 0;
  uv_walk(test_loop(), count_handle, &handles);
  EQ(handles, 1);
  EQ(uv_is_active(HANDLE(&child.process)), 0);
  uv_close(HANDLE(&child.process), NULL);
  run_loop();
  return result;
}

TEST(every_failure_has_its_code_and_leaves_a_handle_to_close) {
  const char* self = test_program();
  FILE* text = fopen("text.exe", "w");
  fputs("This is no program.", text), fclose(text);
  EQ(refusal_of(OPTIONS(.args = ARGS("x"))), UV_EINVAL);
  EQ(refusal_of(OPTIONS(.file = self)), UV_EINVAL);
  EQ(refusal_of(OPTIONS(.file = "\xff", .args = ARGS("x"))), UV_EINVAL);
  EQ(refusal_of(OPTIONS(.file = self, .args = ARGS("x", "\xff"))), UV_EINVAL);
  EQ(refusal_of(OPTIONS(.file = self, .args = SELF("sleep"), .env = ARGS("A=\xff"))), UV_EINVAL);
  EQ(refusal_of(OPTIONS(.file = self, .args = SELF("sleep"), .flags = UV_PROCESS_SETUID)), UV_ENOTSUP);
  EQ(refusal_of(OPTIONS(.file = self, .args = SELF("sleep"), .flags = UV_PROCESS_SETGID)), UV_ENOTSUP);
  EQ(refusal_of(OPTIONS(.file = self, .args = SELF("sleep"), .cwd = "absent")), UV_ENOENT);
  EQ(refusal_of(OPTIONS(.file = self, .args = SELF("sleep"), .cwd = "text.exe")), UV_ENOENT);
  EQ(refusal_of(OPTIONS(.file = self, .args = SELF("sleep"), .cwd = "")), UV_ENOENT);
  EQ(refusal_of(OPTIONS(.file = "text.exe", .args = ARGS("x"))), UV_EFTYPE);
}

/* Prints the variables whose names start with Q, and two that Windows needs, in the block's order. */
HELPER(print_variables) {
  for (char* entry = GetEnvironmentStringsA(); *entry != '\0'; entry += strlen(entry) + 1)
    if (!strnicmp(entry, "q", 1) || !strnicmp(entry, "=Q", 2) || !strnicmp(entry, "TEMP=", 5) ||
        !strnicmp(entry, "LOGONSERVER=", 12))
      printf("%s ", entry);
  return 0;
}

TEST(the_environment_is_sorted_by_name_and_gains_what_windows_needs) {
  CHECK(SetEnvironmentVariableA("LOGONSERVER", "ours") && SetEnvironmentVariableA("TEMP", "ours"));
  CHECK(SetEnvironmentVariableA("Q", "ours"));
  char** given = ARGS("temp=given", "Q_=4", "qb=3=3", "QNAME_ONLY", "QA1=", "qa=1", "=Q:=Q:\\");
  STREQ(output_of(OPTIONS(.args = SELF("print_variables"), .env = given)),
        "=Q:=Q:\\ LOGONSERVER=ours qa=1 QA1= qb=3=3 Q_=4 temp=given ");
  CHECK(SetEnvironmentVariableA("LOGONSERVER", NULL));
  STREQ(output_of(OPTIONS(.args = SELF("print_variables"), .env = (char*[]){NULL})), "TEMP=ours ");
  CHECK(strstr(output_of(OPTIONS(.args = SELF("print_variables"))), "Q=ours ") != NULL);
}

HELPER(finds_marker) {
  return GetFileAttributesA("marker") != INVALID_FILE_ATTRIBUTES;
}

TEST(the_working_directory_may_be_longer_than_max_path) {
  char path[1024] = "\\\\?\\";
  size_t top = 4 + GetCurrentDirectoryA(MAX_PATH, path + 4);
  uv_fs_t request;
  while (strlen(path) < MAX_PATH + 20) {
    OK(uv_fs_mkdir(NULL, &request, strcat(path, "\\a-directory-with-a-name-of-some-length"), 0777, NULL));
    uv_fs_req_cleanup(&request);
  }
  size_t length = strlen(path);
  OK(uv_fs_mkdir(NULL, &request, strcat(path, "\\marker"), 0777, NULL));
  uv_fs_req_cleanup(&request);
  path[length] = '\0';
  EQ(status_of(OPTIONS(.args = SELF("finds_marker"))), 0);
  EQ(status_of(OPTIONS(.args = SELF("finds_marker"), .cwd = path + 4)), 1);
  for (strcat(path, "\\marker"); strlen(path) > top; *strrchr(path, '\\') = '\0') {
    OK(uv_fs_rmdir(NULL, &request, path, NULL));
    uv_fs_req_cleanup(&request);
  }
}

HELPER(show_window) {
  STARTUPINFOW startup;
  GetStartupInfoW(&startup);
  return startup.dwFlags & STARTF_USESHOWWINDOW ? startup.wShowWindow : -1;
}

TEST(a_window_can_be_hidden) {
  EQ(status_of(OPTIONS(.args = SELF("show_window"))), SW_SHOWDEFAULT);
  EQ(status_of(OPTIONS(.args = SELF("show_window"), .flags = UV_PROCESS_WINDOWS_HIDE)), SW_HIDE);
  EQ(status_of(OPTIONS(.args = SELF("show_window"), .flags = UV_PROCESS_WINDOWS_HIDE_GUI)), SW_HIDE);
  EQ(status_of(OPTIONS(.args = SELF("show_window"), .flags = UV_PROCESS_WINDOWS_HIDE_CONSOLE)),
     SW_SHOWDEFAULT);
}

HELPER(start_two_and_sleep) {
  static struct child attached, detached;
  OK(start_child(&attached, OPTIONS(.args = SELF("sleep"))));
  OK(start_child(&detached, OPTIONS(.args = SELF("sleep"), .flags = UV_PROCESS_DETACHED, .cwd = "\\")));
  printf("%d %d", attached.process.pid, detached.process.pid);
  return helper_close_output_and_sleep();
}

TEST(children_end_with_their_parent_unless_they_are_detached) {
  int pids[2];
  start_and_collect(SELF("start_two_and_sleep"));
  EQ(sscanf(child.output, "%d %d", &pids[0], &pids[1]), 2);
  HANDLE attached = open_process(pids[0]), detached = open_process(pids[1]);
  OK(uv_process_kill(&child.process, SIGKILL));
  run_loop();
  CHECK(ends_within(attached, 30000));
  CHECK(!ends_within(detached, 100));
  CHECK(TerminateProcess(detached, 0));
  CloseHandle(attached), CloseHandle(detached);
}

TEST(children_that_end_together_are_all_reported) {
  static struct child children[8];
  for (size_t i = 0; i < COUNT(children); i++) OK(start_child(&children[i], OPTIONS(.args = EXIT_WITH("7"))));
  run_loop();
  for (size_t i = 0; i < COUNT(children); i++) CHECK(children[i].exits == 1 && children[i].status == 7);
}
