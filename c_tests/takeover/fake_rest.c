/* The rest of the stand-in for libuv: a stub for each name in functions.h, which `built-in` writes. */
#include <stdint.h>

uint64_t uv_now(const uint64_t* loop);

/* As in libuv, a function in one file calls a tiny one in another. */
int uv_fs_poll_start(const uint64_t* loop) { return (int) uv_now(loop) + 1; }

#define IN_CORE(name)
#define STUB(name) \
  int name(void) { return -__LINE__; }
#include "functions.h"
