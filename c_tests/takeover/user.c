/* Uses libuv and prints whose it got. It is linked into programs and into libraries. */
#include <stdio.h>
#include <string.h>
#include <uv.h>

/* Newer than the oldest stand-in, so there only Gyre has it. */
#pragma weak uv_tcp_keepalive_ex
int uv_from_the_future(void);

static const char* whose(const char* text) { return strcmp(text, "built-in") == 0 ? "own" : "Gyre's"; }
static void work(uv_work_t* request) { request->data = "worked"; }
static void after_work(uv_work_t* request, int status) { printf("%s %d\n", (char*) request->data, status); }

/* A call through a pointer needs the function's landing pad. */
__attribute__((noinline)) static const char* version(void) {
  const char* (*volatile function)(void) = uv_version_string;
  return function();
}

void use_libuv(void) {
  static uv_loop_t loop;
  uv_work_t request;

  printf("%s ", whose(uv_version_string()));
  printf("%s %s\n", whose(version()), whose(uv_strerror(UV_EBUSY)));
  printf("%s uv_tcp_keepalive_ex\n", uv_tcp_keepalive_ex ? "has" : "lacks");
#ifdef UNKNOWN
  printf("future %d\n", uv_from_the_future());
#endif
  if (uv_loop_init(&loop) != 0 || uv_queue_work(&loop, &request, work, after_work) != 0) return;
  uv_stop(&loop);
  printf("stopped %d\n", uv_run(&loop, UV_RUN_DEFAULT));
  printf("finished %d\n", uv_run(&loop, UV_RUN_DEFAULT));
}
