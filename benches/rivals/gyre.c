/* The rivals' own program on Gyre's streams. Like them it writes at once and gets no callback for it. */
#include <unistd.h>
#include <uv.h>

#include "echo.h"

static struct end* first_end;
static uv_tcp_t* streams;

static void offer_buffer(uv_handle_t* handle, size_t hint, uv_buf_t* buf) {
  (void) handle;
  (void) hint;
  *buf = uv_buf_init(echo_space, sizeof(echo_space));
}

static ssize_t try_write(struct end* end, char* bytes, ssize_t size) {
  uv_buf_t buf = uv_buf_init(bytes, size);
  return uv_try_write((uv_stream_t*) &streams[end - first_end], &buf, 1);
}

static void on_read(uv_stream_t* stream, ssize_t size, const uv_buf_t* buf) {
  (void) buf;
  if (!echo_on_bytes(stream->data, size, try_write)) uv_stop(stream->loop);
}

void rival_echo(struct end* ends, int count) {
  uv_loop_t* loop = uv_default_loop();

  first_end = ends;
  streams = bench_alloc(count, sizeof(*streams));
  for (int i = 0; i < count; i++) {
    streams[i].data = &ends[i];
    OK(uv_tcp_init(loop, &streams[i]));
    OK(uv_tcp_open(&streams[i], dup(ends[i].fd)));
    OK(uv_read_start((uv_stream_t*) &streams[i], offer_buffer, on_read));
  }
  uv_run(loop, UV_RUN_DEFAULT);
  for (int i = 0; i < count; i++) uv_close((uv_handle_t*) &streams[i], NULL);
  OK(uv_run(loop, UV_RUN_DEFAULT));
  OK(uv_loop_close(loop));
  free(streams);
}
