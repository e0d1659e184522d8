/* Loading shared libraries. */

#include "test.h"

TEST(a_symbol_is_found_and_called) {
  uv_lib_t library;
  double (*round_down)(double);
  memset(&library, 0xff, sizeof(library));
  OK(uv_dlopen("libm.so.6", &library));
  OK(uv_dlsym(&library, "floor", (void**) &round_down));
  CHECK(round_down(2.5) == 2.0);
  STREQ(uv_dlerror(&library), "no error");
  uv_dlclose(&library);
  CHECK(library.handle == NULL);
  uv_dlclose(&library);
}

TEST(a_missing_library_is_named_in_the_error) {
  uv_lib_t library;
  EQ(uv_dlopen("./caf\xe9.so", &library), -1);
  CHECK(strstr(uv_dlerror(&library), "./caf\xe9.so") != NULL);
  CHECK(strstr(uv_dlerror(&library), "./caf\xe9.so") != NULL);
  uv_dlclose(&library);
  STREQ(uv_dlerror(&library), "no error");
}

TEST(the_last_failure_is_remembered) {
  uv_lib_t program;
  void* symbol = &program;
  OK(uv_dlopen(NULL, &program));
  EQ(uv_dlsym(&program, "first_missing", &symbol), -1);
  CHECK(symbol == NULL);
  EQ(uv_dlsym(&program, "second_missing", &symbol), -1);
  OK(uv_dlsym(&program, "uv_dlsym", &symbol));
  CHECK(symbol == (void*) uv_dlsym);
  CHECK(strstr(uv_dlerror(&program), "second_missing") != NULL);
  uv_dlclose(&program);
}
