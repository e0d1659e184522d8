/* A very small HTTP server on loopback: GET only, plain text, one request per connection. */
#ifndef HTTP_SERVER_H
#define HTTP_SERVER_H

#include <uv.h>

typedef struct http_request http_request_t;

/* Must call http_respond() once, now or later. `path` is valid until then. */
typedef void (*http_handler_t)(http_request_t* request, const char* path);

typedef struct {
  uv_tcp_t listener;
  http_handler_t handler;
  int port; /* Chosen by the system. */
} http_server_t;

/* Listens on a free port of 127.0.0.1. Returns 0 or an error code. */
int http_server_start(http_server_t* server, uv_loop_t* loop, http_handler_t handler);

/* Stops listening; open connections are still served. `server` must last until the loop ends. */
void http_server_stop(http_server_t* server);

/* Sends a copy of `body` and frees `request`. Loop thread only. */
void http_respond(http_request_t* request, int status, const char* body);

#endif
