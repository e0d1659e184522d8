/* Loads each library that its arguments name, and has it use libuv. Then looks at its own memory.
 *
 * With BUILT_IN it has the stand-in for libuv, and uses that too. With LINKED, a library does.
 * FAIL=mmap:2 in the environment makes the second call to mmap fail, and so on.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void use_libuv(void);

#ifdef BUILT_IN
#define IN_CORE STUB
#define STUB(name) int name(void);
#include "functions.h"
#undef STUB
#define STUB(name) name,
static int (*const functions[])(void) = {
#include "functions.h"
};

static int starts_with_a_jump(const void* function) {
#ifdef __x86_64__
  const unsigned char* code = function;
  return code[memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0] == 0xe9;
#else
  const uint32_t* code = function;
  return code[code[0] == 0xd503245f] >> 26 == 5;
#endif
}

static void count_jumps(void) {
  size_t all = sizeof(functions) / sizeof(functions[0]), jumps = 0;
  for (size_t i = 0; i < all; i++) jumps += starts_with_a_jump((void*) functions[i]);
  printf("jumps in %s\n", jumps == all ? "all" : jumps == 0 ? "none" : "some");
}

static int has_started;

static int should_fail(const char* call, int* count) {
  char wanted[32];
  snprintf(wanted, sizeof(wanted), "%s:%d", call, ++*count);
  if (has_started || getenv("FAIL") == NULL || strcmp(getenv("FAIL"), wanted) != 0) return 0;
  errno = EACCES;
  return 1;
}

void* mmap(void* start, size_t length, int access, int flags, int fd, off_t offset) {
  static int count;
  if (should_fail("mmap", &count)) return MAP_FAILED;
  return (void*) syscall(SYS_mmap, start, length, access, flags, fd, offset);
}

int mprotect(void* start, size_t length, int access) {
  static int count;
  if ((access & PROT_WRITE) && (access & PROT_EXEC)) abort();
  return should_fail("mprotect", &count) ? -1 : syscall(SYS_mprotect, start, length, access);
}

void* mremap(void* start, size_t length, size_t new_length, int flags, ...) {
  static int count;
  va_list rest;
  va_start(rest, flags);
  void* destination = va_arg(rest, void*);
  va_end(rest);
  if (should_fail("mremap", &count)) return MAP_FAILED;
  return (void*) syscall(SYS_mremap, start, length, new_length, flags, destination);
}
#endif

#ifdef EARLY_LOOP
static void make_loop(void) { uv_loop_init(); }
__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = make_loop;
#endif

#ifdef BREAKPOINT
static void set_breakpoint(void) {
  uintptr_t page = (uintptr_t) uv_walk & -(uintptr_t) getpagesize();
  syscall(SYS_mprotect, page, 1L, PROT_READ | PROT_WRITE | PROT_EXEC);
  *(volatile unsigned char*) uv_walk = 0xcc;
  syscall(SYS_mprotect, page, 1L, PROT_READ | PROT_EXEC);
}
__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = set_breakpoint;
#endif

static void list_writable_code(void) {
  char line[512], access[5];
  FILE* maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof(line), maps) != NULL)
    if (sscanf(line, "%*s %4s", access) == 1 && access[1] == 'w' && access[2] == 'x') printf("%s", line);
  fclose(maps);
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    void* library = dlopen(argv[i], getenv("LAZY") ? RTLD_LAZY : RTLD_NOW);
    if (library == NULL) return printf("%s\n", dlerror());
    void (*use)(void) = (void (*)(void)) dlsym(library, "use_libuv");
    if (use == NULL) continue;
    use();
    const char* (*version)(void) = (const char* (*) (void) ) dlsym(library, "uv_version_string");
    if (version != NULL) printf("dlsym finds %s\n", strcmp(version(), "built-in") == 0 ? "own" : "Gyre's");
    dlclose(library);
  }
#ifdef BUILT_IN
  has_started = 1;
  count_jumps();
#endif
#if defined(BUILT_IN) || defined(LINKED)
  use_libuv();
#endif
  list_writable_code();
  return 0;
}
