#include "http_client.h"

#include <string.h>

#include "require.h"

enum { MAX_RESPONSE = 16384 };

struct exchange {
  uv_tcp_t socket;
  uv_connect_t connect;
  uv_write_t write;
  http_response_cb on_response;
  void* data;
  uint64_t started_ns;
  int ending; /* UV_EOF, or the error that came first. */
  char* request;
  size_t received;
  char response[MAX_RESPONSE + 1]; /* Always ends in a zero. */
};

static http_response_t parse_response(const struct exchange* exchange) {
  const char* gap = strstr(exchange->response, "\r\n\r\n");
  int status;

  if (exchange->ending != UV_EOF)
    status = exchange->ending;
  else if (gap == NULL || sscanf(exchange->response, "HTTP/1.1 %3d", &status) != 1 || status < 100)
    status = UV_EPROTO;
  return (http_response_t){
      .status = status,
      .body = status < 0 ? uv_strerror(status) : gap + strlen("\r\n\r\n"),
      .milliseconds = (uv_hrtime() - exchange->started_ns) / 1e6,
      .data = exchange->data,
  };
}

static void deliver(uv_handle_t* socket) {
  struct exchange* exchange = socket->data;
  http_response_t response = parse_response(exchange);
  exchange->on_response(&response);
  free(exchange->request);
  free(exchange);
}

static void end_if_negative(struct exchange* exchange, ssize_t status) {
  if (status >= 0 || exchange->ending != 0) return;
  exchange->ending = (int) status;
  uv_close((uv_handle_t*) &exchange->socket, deliver);
}

/* Once the space is used up, the read fails with UV_ENOBUFS. */
static void offer_rest_of_response(uv_handle_t* socket, size_t suggested_size, uv_buf_t* buf) {
  struct exchange* exchange = socket->data;
  (void) suggested_size;
  *buf = uv_buf_init(exchange->response + exchange->received, MAX_RESPONSE - exchange->received);
}

static void on_read(uv_stream_t* socket, ssize_t size, const uv_buf_t* buf) {
  struct exchange* exchange = socket->data;
  (void) buf;
  if (size > 0) exchange->received += size;
  end_if_negative(exchange, size);
}

static void on_request_sent(uv_write_t* write, int status) {
  if (status == 0) status = uv_read_start(write->handle, offer_rest_of_response, on_read);
  end_if_negative(write->handle->data, status);
}

static void on_connect(uv_connect_t* connect, int status) {
  struct exchange* exchange = connect->handle->data;
  uv_buf_t buf = uv_buf_init(exchange->request, strlen(exchange->request));
  if (status == 0) status = uv_write(&exchange->write, connect->handle, &buf, 1, on_request_sent);
  end_if_negative(exchange, status);
}

void http_get(uv_loop_t* loop, int port, const char* path, http_response_cb on_response, void* data) {
  struct exchange* exchange = calloc(1, sizeof(*exchange));
  struct sockaddr_in address;

  REQUIRE(exchange != NULL);
  REQUIRE(asprintf(&exchange->request, "GET %s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", path) > 0);
  exchange->on_response = on_response;
  exchange->data = data;
  exchange->started_ns = uv_hrtime();
  exchange->socket.data = exchange;
  MUST(uv_ip4_addr("127.0.0.1", port, &address));
  MUST(uv_tcp_init(loop, &exchange->socket));
  int status = uv_tcp_connect(&exchange->connect, &exchange->socket, (struct sockaddr*) &address, on_connect);
  end_if_negative(exchange, status);
}
