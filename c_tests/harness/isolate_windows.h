/* The part of test.c that gives each test a process and a directory of its own, on Windows.
 * There is no fork(), so the program starts itself again as `PROGRAM --isolated NAME`. */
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

/* Does not return in the process of a test. */
static void set_up_process(void) {
  WSADATA winsock;
  /* A crash must end the process, not wait for someone to close a dialog. */
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  if (test_argc != 3 || strcmp(test_argv[1], "--isolated") != 0) return;
  OK(WSAStartup(MAKEWORD(2, 2), &winsock));
  OK(_set_fmode(_O_BINARY));
  run_body(test_argv[2]);
  exit(0);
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
  char temporary[MAX_PATH], scratch[2 * MAX_PATH], command[2 * MAX_PATH];
  STARTUPINFOA startup = {.cb = sizeof(startup)};
  PROCESS_INFORMATION child;
  DWORD status;
  CHECK(GetTempPathA(sizeof(temporary), temporary));
  for (int attempt = 0;; attempt++) {
    snprintf(scratch, sizeof(scratch), "%sgyre-test-%lu-%d", temporary, GetCurrentProcessId(), attempt);
    if (CreateDirectoryA(scratch, NULL)) break;
    EQ(GetLastError(), ERROR_ALREADY_EXISTS);
  }
  snprintf(command, sizeof(command), "\"%s\" --isolated %s", test_program(), name);
  fflush(stdout);
  CHECK(CreateProcessA(test_program(), command, NULL, NULL, TRUE, 0, NULL, scratch, &startup, &child));
  EQ(WaitForSingleObject(child.hProcess, INFINITE), WAIT_OBJECT_0);
  CHECK(GetExitCodeProcess(child.hProcess, &status));
  CHECK(CloseHandle(child.hThread) && CloseHandle(child.hProcess));
  swprintf(long_scratch, LONGEST_PATH, L"\\\\?\\%hs", scratch);
  remove_tree(long_scratch);
  snprintf(exception, sizeof(exception), "exception %#lx", status);
  if (status == WATCHDOG_STATUS) *ending = "the watchdog";
  if (status > 255) *ending = exception;
  return (int) status;
}
