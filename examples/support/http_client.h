/* A very small HTTP client, to drive the server of http_server.h over loopback. */
#ifndef HTTP_CLIENT_H
#define HTTP_CLIENT_H

#include <uv.h>

/* Valid during the callback only. */
typedef struct {
  int status;       /* The HTTP status, or a negative error code. */
  const char* body; /* After an error, its description. */
  double milliseconds;
  void* data;
} http_response_t;

typedef void (*http_response_cb)(const http_response_t* response);

/* Fetches `path` from a port of 127.0.0.1, then calls `on_response` once, from the loop. */
void http_get(uv_loop_t* loop, int port, const char* path, http_response_cb on_response, void* data);

#endif
