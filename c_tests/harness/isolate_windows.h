/* The part of test.c that gives each test a process and a directory of its own, on Windows.
 * There is no fork(), so the program starts itself again as `PROGRAM --isolated NAME`, and for
 * run_in_child() as `PROGRAM --call OFFSET`, with the offset of a function in the program. */
#include <wchar.h>

#define PATH_SEPARATOR '\\'

enum { LONGEST_PATH = 32768, WATCHDOG_STATUS = 124 };

/* A program with no uv.dll has our static library. */
static int is_gyre(void) {
  HMODULE library = GetModuleHandleA("uv.dll");
  return library == NULL || GetProcAddress(library, "gyre_version") != NULL;
}

static DWORD WINAPI end_process_when_due(void* timer) {
  WaitForSingleObject(timer, INFINITE);
  return TerminateProcess(GetCurrentProcess(), WATCHDOG_STATUS);
}

void test_alarm(unsigned seconds) {
  static HANDLE timer;
  if (timer == NULL) {
    timer = CreateWaitableTimerA(NULL, TRUE, NULL);
    CHECK(CloseHandle(CreateThread(NULL, 0, end_process_when_due, timer, 0, NULL)));
  }
  LARGE_INTEGER from_now = {.QuadPart = seconds * INT64_C(-10000000)};
  CHECK(seconds ? SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE) : CancelWaitableTimer(timer));
}

/* Does not return in a process that this file started. */
static void set_up_process(void) {
  WSADATA winsock;
  /* A crash must end the process, not wait for someone to close a dialog. */
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  if (test_argc != 3) return;
  int is_test = strcmp(test_argv[1], "--isolated") == 0;
  if (!is_test && strcmp(test_argv[1], "--call") != 0) return;
  OK(WSAStartup(MAKEWORD(2, 2), &winsock));
  OK(_set_fmode(_O_BINARY));
  alarm(TEST_WATCHDOG_SECONDS);
  if (is_test)
    run_body(test_argv[2]);
  else
    ((void (*)(void))((uintptr_t) GetModuleHandleA(NULL) + strtoull(test_argv[2], NULL, 10)))();
  exit(0);
}

/* Runs this program with two arguments, and returns its exit status. */
static DWORD run_again(const char* option, const char* value, const char* directory) {
  STARTUPINFOA startup = {.cb = sizeof(startup),
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                          .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                          .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
  char command[2 * MAX_PATH];
  PROCESS_INFORMATION child;
  DWORD status;
  snprintf(command, sizeof(command), "\"%s\" %s %s", test_program(), option, value);
  fflush(stdout);
  CHECK(CreateProcessA(test_program(), command, NULL, NULL, TRUE, 0, NULL, directory, &startup, &child));
  EQ(WaitForSingleObject(child.hProcess, INFINITE), WAIT_OBJECT_0);
  CHECK(GetExitCodeProcess(child.hProcess, &status));
  CHECK(CloseHandle(child.hThread) && CloseHandle(child.hProcess));
  return status;
}

void run_in_child(void (*body)(void)) {
  char offset[32];
  snprintf(offset, sizeof(offset), "%zu", (uintptr_t) body - (uintptr_t) GetModuleHandleA(NULL));
  OK(run_again("--call", offset, NULL));
}

/* `path` has room for LONGEST_PATH characters. Links are removed, not followed. */
static void remove_tree(wchar_t* path) {
  DWORD attributes = GetFileAttributesW(path);
  size_t length = wcslen(path);
  WIN32_FIND_DATAW entry;
  if (!(attributes & FILE_ATTRIBUTE_REPARSE_POINT)) SetFileAttributesW(path, FILE_ATTRIBUTE_NORMAL);
  if (DeleteFileW(path) || RemoveDirectoryW(path) || attributes & FILE_ATTRIBUTE_REPARSE_POINT) return;
  wcscpy(path + length, L"\\*");
  HANDLE search = FindFirstFileW(path, &entry);
  for (int found = search != INVALID_HANDLE_VALUE; found; found = FindNextFileW(search, &entry)) {
    if (wcscmp(entry.cFileName, L".") == 0 || wcscmp(entry.cFileName, L"..") == 0) continue;
    wcscpy(path + length + 1, entry.cFileName);
    remove_tree(path);
  }
  FindClose(search);
  path[length] = L'\0';
  RemoveDirectoryW(path);
}

/* Returns the exit status of the test's process. If an exception or the watchdog ended it, `ending` says so. */
static int run_isolated(const char* name, const char** ending) {
  static char exception[32];
  static wchar_t long_scratch[LONGEST_PATH];
  char temporary[MAX_PATH], scratch[2 * MAX_PATH];
  CHECK(GetTempPathA(sizeof(temporary), temporary));
  for (int attempt = 0;; attempt++) {
    snprintf(scratch, sizeof(scratch), "%sgyre-test-%lu-%d", temporary, GetCurrentProcessId(), attempt);
    if (CreateDirectoryA(scratch, NULL)) break;
    EQ(GetLastError(), ERROR_ALREADY_EXISTS);
  }
  DWORD status = run_again("--isolated", name, scratch);
  swprintf(long_scratch, LONGEST_PATH, L"\\\\?\\%hs", scratch);
  remove_tree(long_scratch);
  snprintf(exception, sizeof(exception), "exception %#lx", status);
  if (status == WATCHDOG_STATUS) *ending = "the watchdog";
  if (status > 255) *ending = exception;
  return (int) status;
}
