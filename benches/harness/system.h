/* What harness.c needs of the system, without the help of the library under test. */
#include <inttypes.h>
#include <stdio.h>

#include "harness.h"

#ifdef _WIN32
#include <windows.h>

#include <psapi.h>

static uint64_t filetime_ns(FILETIME t) {
  return ((uint64_t) t.dwHighDateTime << 32 | t.dwLowDateTime) * 100;
}

static uint64_t cpu_time_ns(void) {
  FILETIME created, exited, kernel, user;
  CHECK(GetProcessTimes(GetCurrentProcess(), &created, &exited, &kernel, &user));
  return filetime_ns(kernel) + filetime_ns(user);
}

static uint64_t peak_resident_bytes(void) {
  PROCESS_MEMORY_COUNTERS memory;
  CHECK(GetProcessMemoryInfo(GetCurrentProcess(), &memory, sizeof(memory)));
  return memory.PeakWorkingSetSize;
}

static void lift_limits(void) {}

static DWORD WINAPI abort_after(void* seconds) {
  Sleep((uintptr_t) seconds * 1000);
  abort();
}

static void start_watchdog(uintptr_t seconds) {
  CHECK(CloseHandle(CreateThread(NULL, 0, abort_after, (void*) seconds, 0, NULL)));
}

#else
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static uint64_t timeval_ns(struct timeval t) {
  return t.tv_sec * UINT64_C(1000000000) + t.tv_usec * UINT64_C(1000);
}

static uint64_t cpu_time_ns(void) {
  struct rusage r;
  OK(getrusage(RUSAGE_SELF, &r));
  return timeval_ns(r.ru_utime) + timeval_ns(r.ru_stime);
}

/* getrusage() would include the peak of the process that started this one. */
static uint64_t peak_resident_bytes(void) {
  FILE* status = fopen("/proc/self/status", "r");
  char line[256];
  uint64_t kib;

  CHECK(status != NULL);
  do {
    CHECK(fgets(line, sizeof(line), status) != NULL);
  } while (sscanf(line, "VmHWM: %" SCNu64, &kib) != 1);
  OK(fclose(status));
  return kib * 1024;
}

static void lift_limits(void) {
  struct rlimit files;
  OK(getrlimit(RLIMIT_NOFILE, &files));
  files.rlim_cur = files.rlim_max;
  OK(setrlimit(RLIMIT_NOFILE, &files));
  signal(SIGPIPE, SIG_IGN);
}

static void start_watchdog(unsigned seconds) {
  alarm(seconds);
}

#endif
