/* Loading DLLs, and naming the functions in them. */
#include <gyre.h>

#include "test.h"

TEST(a_symbol_is_found_and_called) {
  uv_lib_t library;
  DWORD(WINAPI * get_id)(void);
  void* missing = &library;
  memset(&library, 0xff, sizeof(library));
  OK(uv_dlopen("kernel32.dll", &library));
  EQ(uv_dlsym(&library, "missing", &missing), -1);
  CHECK(missing == NULL && strcmp(uv_dlerror(&library), "no error") != 0);
  OK(uv_dlsym(&library, "GetCurrentProcessId", (void**) &get_id));
  EQ(get_id(), GetCurrentProcessId());
  STREQ(uv_dlerror(&library), "no error");
  uv_dlclose(&library);
  CHECK(library.handle == NULL);
  uv_dlclose(&library);
}

TEST(a_file_that_is_no_dll_is_named_in_the_error) {
  uv_lib_t library;
  FILE* file = _wfopen(L"caf\xe9 %2.dll", L"w");
  CHECK(fputs("not a DLL", file) >= 0);
  OK(fclose(file));
  EQ(uv_dlopen(".\\caf\xc3\xa9 %2.dll", &library), -1);
  CHECK(strstr(uv_dlerror(&library), ".\\caf\xc3\xa9 %2.dll") != NULL);
  uv_dlclose(&library);
  STREQ(uv_dlerror(&library), "no error");
  EQ(uv_dlopen("\xff", &library), -1);
  uv_dlclose(&library);
}

TEST_DIFFERS(null_opens_the_program, "libuv crashes") {
  uv_lib_t program;
  OK(uv_dlopen(NULL, &program));
  CHECK(program.handle == GetModuleHandleA(NULL));
  uv_dlclose(&program);
}

TEST_DIFFERS(the_library_stays_loaded_once_it_has_had_a_loop, "libuv is unloaded under its own threads") {
  char path[1024];
  uv_lib_t copy;
  uv_loop_t loop;
  int (*init)(uv_loop_t*), (*close_loop)(uv_loop_t*);
  if (GetModuleHandleA("uv.dll") == NULL) skip("uv.dll");
  CHECK(GetModuleFileNameA(GetModuleHandleA("uv.dll"), path, sizeof(path)));
  CHECK(CopyFileA(path, "copy.dll", TRUE));
  OK(uv_dlopen(".\\copy.dll", &copy));
  uv_dlclose(&copy);
  CHECK(GetModuleHandleA("copy.dll") == NULL);

  OK(uv_dlopen(".\\copy.dll", &copy));
  OK(uv_dlsym(&copy, "uv_loop_init", (void**) &init));
  OK(uv_dlsym(&copy, "uv_loop_close", (void**) &close_loop));
  OK(init(&loop));
  OK(close_loop(&loop));
  uv_dlclose(&copy);
  CHECK(GetModuleHandleA("copy.dll") != NULL);
}

static const char* name_of(const void* function) {
  static char name[1024];
  size_t size = sizeof(name);
  OK(gyre_function_name(function, name, &size));
  return name;
}

TEST(a_function_is_named_by_its_export_or_else_by_its_file) {
  char expected[1024];
  STREQ(name_of((void*) GetProcAddress(GetModuleHandleA("ws2_32.dll"), "WSAStartup")), "WSAStartup");
  snprintf(expected, sizeof(expected), "%s+%#zx", test_program(),
           (uintptr_t) name_of - (uintptr_t) GetModuleHandleA(NULL));
  STREQ(name_of((void*) name_of), expected);
  STREQ(name_of((void*) 0x10), "0x10");
}
