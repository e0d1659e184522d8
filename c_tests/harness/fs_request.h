/* Runs one test body with synchronous file requests, and again with requests on the pool. */
#ifndef FS_REQUEST_H
#define FS_REQUEST_H

#include "files.h"

/* The latest request made by FS(). It is cleaned up when the next one starts. */
static uv_fs_t req;
static uv_fs_cb fs_callback;
static int fs_callbacks;

/* Calls uv_fs_NAME, waits for it, and gives its result. */
#define FS(name, ...) fs_result(uv_fs_##name(fs_prepare(), &req, __VA_ARGS__, fs_callback))

#define FS_TEST(name) FS_TEST_DIFFERS(name, NULL)

#define FS_TEST_DIFFERS(name, why)       \
  static void name(void);                \
  TEST_DIFFERS(name##_sync, why) {       \
    fs_run(name, NULL);                  \
  }                                      \
  TEST_DIFFERS(name##_async, why) {      \
    fs_run(name, fs_count_callback);     \
  }                                      \
  static void name(void)

static inline void fs_count_callback(uv_fs_t* finished) {
  CHECK(finished == &req);
  fs_callbacks++;
}

static inline void fs_run(void (*body)(void), uv_fs_cb callback) {
  fs_callback = callback;
  body();
  uv_fs_req_cleanup(&req);
}

static inline uv_loop_t* fs_prepare(void) {
  uv_fs_req_cleanup(&req);
  fs_callbacks = 0;
  return fs_callback != NULL ? test_loop() : NULL;
}

static inline ssize_t fs_result(int returned) {
  if (fs_callback == NULL) return returned;
  EQ(fs_callbacks, 0);
  run_loop();
  EQ(fs_callbacks, returned == 0);
  return returned == 0 ? req.result : returned;
}

#endif
