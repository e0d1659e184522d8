#include "bridge.h"

#include "_cgo_export.h"

static uintptr_t owner(uv_loop_t* loop) {
  return ((bridge_loop*) loop)->owner;
}

static void on_task(gyre_task_t* task) {
  gyreGoEvent(owner(task->loop), task, 0);
  free(task);
}

gyre_task_t* bridge_queue_task(uv_loop_t* loop, bridge_queue queue) {
  static int (*const enqueue[])(gyre_task_t*, gyre_task_cb) = {
      [BRIDGE_TICK] = gyre_next_tick,
      [BRIDGE_MICROTASK] = gyre_queue_microtask,
      [BRIDGE_IMMEDIATE] = gyre_set_immediate,
  };
  gyre_task_t* task = malloc(sizeof *task);
  if (task != NULL && gyre_task_init(loop, task) == 0 && enqueue[queue](task, on_task) == 0) return task;
  free(task);
  return NULL;
}

void bridge_on_wakeup(uv_async_t* wakeup) {
  gyreGoEvent(owner(wakeup->loop), wakeup, 0);
}

void bridge_on_timer(uv_timer_t* timer) {
  gyreGoEvent(owner(timer->loop), timer, 0);
}

void bridge_on_connection(uv_stream_t* listener, int status) {
  gyreGoEvent(owner(listener->loop), listener, status);
}

/* One buffer serves the whole loop, because Go copies each read out of it at once. */
void bridge_on_alloc(uv_handle_t* handle, size_t suggested_size, uv_buf_t* buffer) {
  (void) suggested_size;
  bridge_loop* loop = (bridge_loop*) handle->loop;
  *buffer = uv_buf_init(loop->read_buffer, sizeof loop->read_buffer);
}

void bridge_on_read(uv_stream_t* stream, ssize_t length, const uv_buf_t* buffer) {
  (void) buffer;
  if (length != 0) gyreGoEvent(owner(stream->loop), stream, length);
}

void bridge_on_close(uv_handle_t* handle) {
  free(handle);
}

void bridge_on_work(uv_work_t* request) {
  gyreGoWork(((bridge_job*) request)->owner);
}

void bridge_after_work(uv_work_t* request, int status) {
  gyreGoEvent(owner(request->loop), request, status);
}

void bridge_after_connect(uv_connect_t* request, int status) {
  gyreGoEvent(owner(request->handle->loop), request, status);
}

void bridge_after_write(uv_write_t* request, int status) {
  gyreGoEvent(owner(request->handle->loop), request, status);
}

void bridge_after_shutdown(uv_shutdown_t* request, int status) {
  gyreGoEvent(owner(request->handle->loop), request, status);
}

void bridge_after_fs(uv_fs_t* request) {
  ssize_t result = request->result;
  uv_loop_t* loop = request->loop;
  uv_fs_req_cleanup(request);
  gyreGoEvent(owner(loop), request, result);
}
