/* The part of observe.h that is for Windows. */
#include <tlhelp32.h>
#include <wchar.h>
#include <winternl.h>

static inline void find_program(char path[PATH_MAX]) {
  DWORD length = GetModuleFileNameA(NULL, path, PATH_MAX);
  CHECK(length > 0 && length < PATH_MAX);
}

static inline int thread_count(void) {
  HANDLE threads = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
  THREADENTRY32 thread = {.dwSize = sizeof(thread)};
  int count = 0;
  for (int found = Thread32First(threads, &thread); found; found = Thread32Next(threads, &thread))
    count += thread.th32OwnerProcessID == GetCurrentProcessId();
  CHECK(CloseHandle(threads));
  int watchdog = 1;
  return count - watchdog;
}

/* What NtQuerySystemInformation() gives for SystemExtendedHandleInformation. */
struct every_handle {
  ULONG_PTR count, reserved;
  struct {
    void* object;
    ULONG_PTR process;
    HANDLE value;
    ULONG details[4];
  } handles[];
};

static inline int is_of_type(HANDLE handle, const wchar_t* name) {
  union {
    UNICODE_STRING name;
    char room[1024];
  } type;
  return NtQueryObject(handle, ObjectTypeInformation, &type, sizeof(type), NULL) == 0 &&
         wcscmp(type.name.Buffer, name) == 0;
}

/* How many handles of one type, such as L"Event", the process has. Wine's GetProcessHandleCount() gives 0. */
static inline int handle_count(const wchar_t* type) {
  enum { EXTENDED_HANDLE_INFORMATION = 64 };
  const NTSTATUS too_small = (NTSTATUS) 0xC0000004;
  struct every_handle* all = NULL;
  NTSTATUS status = too_small;
  for (ULONG size = 1 << 16; status == too_small; size *= 4) {
    all = realloc(all, size);
    status = NtQuerySystemInformation((SYSTEM_INFORMATION_CLASS) EXTENDED_HANDLE_INFORMATION, all, size, NULL);
  }
  OK(status);
  int count = 0;
  for (size_t i = 0; i < all->count; i++)
    count += all->handles[i].process == GetCurrentProcessId() && is_of_type(all->handles[i].value, type);
  free(all);
  return count;
}

/* The handles that would be descriptors on Unix. Sockets, pipes and consoles are files. */
static inline int descriptor_count(void) {
  return handle_count(L"File") + handle_count(L"IoCompletion") + handle_count(L"Process");
}
