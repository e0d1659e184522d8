/* The C side of the binding: the callbacks that Gyre is given, each of which forwards to callbacks.go. */
#ifndef BRIDGE_H
#define BRIDGE_H

#include <gyre.h>
#include <stdlib.h>

/* `owner` is a cgo.Handle: an integer, so that C holds no Go pointer. */
typedef struct {
  uv_loop_t uv;
  uv_async_t wakeup;
  uintptr_t owner;
  char read_buffer[65536];
} bridge_loop;

typedef struct {
  uv_work_t uv;
  uintptr_t owner;
} bridge_job;

typedef enum { BRIDGE_TICK, BRIDGE_MICROTASK, BRIDGE_IMMEDIATE } bridge_queue;

/* The task frees itself after running. Returns NULL if memory ran out. */
gyre_task_t* bridge_queue_task(uv_loop_t* loop, bridge_queue queue);

void bridge_on_wakeup(uv_async_t* wakeup);
void bridge_on_timer(uv_timer_t* timer);
void bridge_on_connection(uv_stream_t* listener, int status);
void bridge_on_alloc(uv_handle_t* handle, size_t suggested_size, uv_buf_t* buffer);
void bridge_on_read(uv_stream_t* stream, ssize_t length, const uv_buf_t* buffer);
void bridge_on_close(uv_handle_t* handle);

void bridge_on_work(uv_work_t* request);
void bridge_after_work(uv_work_t* request, int status);
void bridge_after_connect(uv_connect_t* request, int status);
void bridge_after_write(uv_write_t* request, int status);
void bridge_after_shutdown(uv_shutdown_t* request, int status);
void bridge_after_fs(uv_fs_t* request);

#endif
