/* A Node addon that calls libuv itself, on Node's loop. It is built with Node's own headers. */
#include <dlfcn.h>
#include <node_api.h>
#include <stdio.h>
#include <uv.h>

static void work(uv_work_t* request) { request->data = "the addon's job ran"; }
static void after_work(uv_work_t* request, int status) { printf("%s: %d\n", (char*) request->data, status); }

static napi_value queue_job(napi_env env, napi_callback_info call) {
  static uv_work_t request;
  uv_loop_t* loop;

  (void) call;
  printf("the addon has libuv %s, %s uv_write_nwritten\n", uv_version_string(),
         dlsym(RTLD_DEFAULT, "uv_write_nwritten") ? "with" : "without");
  if (napi_get_uv_event_loop(env, &loop) == napi_ok) uv_queue_work(loop, &request, work, after_work);
  return NULL;
}

NAPI_MODULE_INIT() {
  napi_create_function(env, "queueJob", NAPI_AUTO_LENGTH, queue_job, NULL, &exports);
  return exports;
}
