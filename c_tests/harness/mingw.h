/* What the tests use of Linux's C library, in the terms of Windows. mingw has pthread.h and semaphore.h. */
#ifndef MINGW_H
#define MINGW_H

#include <io.h>
#include <stdlib.h>
#include <uv.h>

/* Left over from 16-bit Windows, and good names for variables. */
#undef near
#undef far

/* The Universal CRT knows %zu, which GCC's idea of printf on Windows does not. */
#define TEST_PRINTF gnu_printf

#define explicit_bzero SecureZeroMemory

/* Ends the process after that long. Zero cancels. */
void test_alarm(unsigned seconds);
#define alarm test_alarm

#define pipe(ends) _pipe(ends, 65536, _O_BINARY)

static inline int is_wine(void) {
  return GetProcAddress(GetModuleHandleA("ntdll"), "wine_get_version") != NULL;
}

static inline int rand_r(unsigned* seed) {
  *seed = *seed * 1664525 + 1013904223;
  return (int) (*seed >> 8);
}

/* The C runtime takes an empty value to mean none, so only Windows' own copy can hold one. */
static inline int setenv(const char* name, const char* value, int overwrite) {
  if (!overwrite && getenv(name) != NULL) return 0;
  return _putenv_s(name, value) == 0 && SetEnvironmentVariableA(name, value) ? 0 : -1;
}

static inline int unsetenv(const char* name) {
  SetEnvironmentVariableA(name, NULL);
  return _putenv_s(name, "");
}

#endif
