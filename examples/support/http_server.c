#include "http_server.h"

#include <string.h>

#include "require.h"

enum { MAX_HEAD = 4096, BACKLOG = 511 };

struct http_request {
  uv_tcp_t socket;
  uv_write_t write;
  http_handler_t handler;
  char* response;
  size_t received;
  char head[MAX_HEAD + 1]; /* Always ends in a zero. */
};

static void free_request(uv_handle_t* socket) {
  http_request_t* request = socket->data;
  free(request->response);
  free(request);
}

static void hang_up(http_request_t* request) {
  uv_close((uv_handle_t*) &request->socket, free_request);
}

static void on_response_sent(uv_write_t* write, int status) {
  (void) status; /* Sent or not, the connection is finished. */
  hang_up(write->handle->data);
}

void http_respond(http_request_t* request, int status, const char* body) {
  int size = asprintf(&request->response,
                      "HTTP/1.1 %d \r\n"
                      "Content-Type: text/plain\r\n"
                      "Content-Length: %zu\r\n"
                      "Connection: close\r\n\r\n%s",
                      status, strlen(body), body);
  REQUIRE(size > 0);
  uv_buf_t buf = uv_buf_init(request->response, size);
  if (uv_write(&request->write, (uv_stream_t*) &request->socket, &buf, 1, on_response_sent) < 0)
    hang_up(request);
}

/* Ends the text at `separator` and returns what follows, or NULL if there is none. */
static char* cut_at(char* text, char separator) {
  char* found = text ? strchr(text, separator) : NULL;
  if (found == NULL) return NULL;
  *found = '\0';
  return found + 1;
}

/* The first line reads "METHOD PATH VERSION". */
static void dispatch(http_request_t* request) {
  char* method = request->head;
  cut_at(method, '\r');
  char* path = cut_at(method, ' ');
  const char* version = cut_at(path, ' ');

  if (version == NULL)
    http_respond(request, 400, "malformed request line");
  else if (strcmp(method, "GET") != 0)
    http_respond(request, 405, "only GET is supported");
  else
    request->handler(request, path);
}

static void offer_rest_of_head(uv_handle_t* socket, size_t suggested_size, uv_buf_t* buf) {
  http_request_t* request = socket->data;
  (void) suggested_size;
  *buf = uv_buf_init(request->head + request->received, MAX_HEAD - request->received);
}

static void on_read(uv_stream_t* socket, ssize_t size, const uv_buf_t* buf) {
  http_request_t* request = socket->data;
  (void) buf;
  if (size < 0) {
    hang_up(request);
    return;
  }
  request->received += size;
  if (strstr(request->head, "\r\n\r\n") != NULL) {
    uv_read_stop(socket);
    dispatch(request);
  } else if (request->received == MAX_HEAD) {
    uv_read_stop(socket);
    http_respond(request, 431, "request too long");
  }
}

static void on_connection(uv_stream_t* listener, int status) {
  http_server_t* server = listener->data;
  if (status < 0) {
    fprintf(stderr, "cannot accept a connection: %s\n", uv_strerror(status));
    return;
  }
  http_request_t* request = calloc(1, sizeof(*request));
  REQUIRE(request != NULL);
  request->handler = server->handler;
  request->socket.data = request;
  MUST(uv_tcp_init(listener->loop, &request->socket));

  uv_stream_t* socket = (uv_stream_t*) &request->socket;
  if (uv_accept(listener, socket) < 0 || uv_read_start(socket, offer_rest_of_head, on_read) < 0)
    hang_up(request);
}

int http_server_start(http_server_t* server, uv_loop_t* loop, http_handler_t handler) {
  struct sockaddr_in address;
  int size = sizeof(address);

  server->handler = handler;
  server->listener.data = server;
  MUST(uv_ip4_addr("127.0.0.1", 0, &address));
  MUST(uv_tcp_init(loop, &server->listener));

  int status = uv_tcp_bind(&server->listener, (struct sockaddr*) &address, 0);
  if (status == 0) status = uv_listen((uv_stream_t*) &server->listener, BACKLOG, on_connection);
  if (status == 0) status = uv_tcp_getsockname(&server->listener, (struct sockaddr*) &address, &size);
  if (status < 0) http_server_stop(server);
  server->port = ntohs(address.sin_port);
  return status;
}

void http_server_stop(http_server_t* server) {
  uv_close((uv_handle_t*) &server->listener, NULL);
}
