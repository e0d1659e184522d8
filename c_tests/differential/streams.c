/* What sequences do to pipes and TCP connections, and what the sockets at their other ends do. */
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "sequence.h"

enum { SMALL = 40, SOCKET_BUFFER = 4096, LARGE = 5 * SOCKET_BUFFER };

static char payload[LARGE + SMALL];

static unsigned checksum(const char* bytes, ssize_t size) {
  unsigned sum = 0;
  for (ssize_t i = 0; i < size; i++) sum = sum * 31 + (unsigned char) bytes[i];
  return sum;
}

static uv_buf_t some_bytes(unsigned size) {
  if (payload[1] == 0)
    for (size_t i = 0; i < sizeof(payload); i++) payload[i] = i % 251;
  return uv_buf_init(payload + below(SMALL), size);
}

static void on_alloc(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  size_t size = ONE_OF(0, 1, 7, 7, 64, 64, 64, suggested);
  record("#%d lends %zu bytes", ((struct object*) handle)->id, size);
  *buffer = uv_buf_init(malloc(size), size);
}

static void on_read(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  record("checksum %u", checksum(buffer->base, size));
  free(buffer->base);
  called_back(stream, "read", size);
}

static void finish(void* request, uv_stream_t* stream, const char* event, int status) {
  record("request %ld, %zu queued", (long) ((uv_req_t*) request)->data, stream->write_queue_size);
  free(request);
  called_back(stream, event, status);
}

static void on_write(uv_write_t* request, int status) {
  struct object* object = (struct object*) request->handle;
  object->writes--;
  object->inside_write = true;
  finish(request, request->handle, "write", status);
  object->inside_write = false;
}

static void on_shutdown(uv_shutdown_t* request, int status) {
  finish(request, request->handle, "shutdown", status);
}

static void on_connect(uv_connect_t* request, int status) {
  struct object* object = (struct object*) request->handle;
  object->connecting = false;
  object->never_connected = status != 0;
  finish(request, request->handle, "connect", status);
}

static union uv_any_req* new_request(void) {
  union uv_any_req* request = malloc(sizeof(*request));
  request->req.data = (void*) (long) below(10000);
  return request;
}

static void submitted(struct object* object, union uv_any_req* request, const char* call, int status) {
  record("#%d %s of request %ld = %d", object->id, call, (long) request->req.data, status);
  if (status != 0) free(request);
}

static void write_some(struct object* object, unsigned largest) {
  uv_buf_t buffers[6];
  unsigned count = 1 + below(COUNT(buffers));
  for (unsigned i = 0; i < count; i++)
    buffers[i] = some_bytes(below(ONE_OF(1, SMALL, SMALL, SMALL, largest)));
  /* is_leftover() needs write_queue_size to tell whether a write is waiting. */
  if (object->writes > 0 && buffers[0].len == 0) buffers[0].len = 1;
  /* A documented difference: libuv waits a poll phase for each empty buffer that ends a list. */
  while (count > 1 && buffers[count - 1].len == 0) count--;
  /* Another: in a cancelled connection's callback, libuv's uv_try_write gives EAGAIN for EBADF. */
  if (below(4) == 0 && !object->never_connected) {
    TRACED(object, uv_try_write(&object->as.stream, buffers, count));
  } else {
    union uv_any_req* request = new_request();
    int status = uv_write(&request->write, &object->as.stream, buffers, count, on_write);
    object->writes += status == 0;
    submitted(object, request, "uv_write", status);
  }
}

static void shut_down(struct object* object) {
  /* A documented difference: libuv would report the connection before it is made, and never call
   * this request back if it fails. */
  if (object->connecting || object->never_connected) return;
  /* Another: libuv would call it back ahead of a write that was started in a write callback. */
  if (object->inside_write && object->writes > 0) return;
  union uv_any_req* request = new_request();
  submitted(object, request, "uv_shutdown", uv_shutdown(&request->shutdown, &object->as.stream, on_shutdown));
}

static void act_on_stream(struct object* object, unsigned largest_write) {
  uv_stream_t* stream = &object->as.stream;
  /* is_leftover() cannot tell a write that has failed from one that waits. */
  if (inside_run && object->peer < 0 && object->writes > 0) return;
  switch (below(10)) {
    case 0 ... 2: TRACED(object, uv_read_start(stream, on_alloc, on_read)); break;
    case 3: TRACED(object, uv_read_stop(stream)); break;
    case 4: shut_down(object); break;
    default: write_some(object, largest_write);
  }
  record("readable %d, writable %d, %zu queued", uv_is_readable(stream), uv_is_writable(stream),
         stream->write_queue_size);
}

static int unread_bytes(int descriptor) {
  int size;
  REQUIRE(ioctl(descriptor, FIONREAD, &size) == 0);
  return size;
}

static void peer_sends(struct object* object) {
  uv_buf_t bytes = some_bytes(1 + below(SMALL));
  int before = unread_bytes(object->watched);
  ssize_t sent = write(object->peer, bytes.base, bytes.len);
  record("#%d is sent %zd bytes", object->id, sent);
  while (unread_bytes(object->watched) < before + sent) usleep(100);
}

static void peer_half_closes(struct object* object) {
  TRACED(object, shutdown(object->peer, SHUT_WR));
  object->peer_finished = true;
  await_events(object->watched, POLLRDHUP);
}

static void peer_closes(struct object* object) {
  TRACED(object, close(object->peer));
  object->peer = -1;
  await_events(object->watched, POLLHUP);
}

static void peer_reads(struct object* object) {
  static char bytes[LARGE];
  ssize_t size = read(object->peer, bytes, sizeof(bytes));
  record("the peer of #%d reads %zd, checksum %u", object->id, size, checksum(bytes, size));
}

static bool has_peer(struct object* object) {
  return object->peer >= 0 && !uv_is_closing(&object->as.handle);
}

static void open_pipe(struct object* object) {
  int ends[2], size = SOCKET_BUFFER;
  REQUIRE(uv_socketpair(SOCK_STREAM, 0, ends, 0, UV_NONBLOCK_PIPE) == 0);
  REQUIRE(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &size, sizeof(size)) == 0);
  object->watched = ends[0];
  object->peer = ends[1];
  TRACED(object, uv_pipe_init(&loop, &object->as.pipe, below(4) == 0));
  TRACED(object, uv_pipe_open(&object->as.pipe, object->watched));
}

static void act_on_pipe(struct object* object) {
  switch (has_peer(object) ? below(24) : 24) {
    case 0 ... 3: peer_sends(object); break;
    case 4 ... 8: peer_reads(object); break;
    case 9: peer_half_closes(object); break;
    case 10: peer_closes(object); break;
    default: act_on_stream(object, LARGE);
  }
}

const struct kind pipe_kind = {"pipe", open_pipe, act_on_pipe};

struct port {
  int socket;
  struct sockaddr_in address;
};

static struct port bind_port(void) {
  struct port port = {socket(AF_INET, SOCK_STREAM, 0), {.sin_family = AF_INET}};
  socklen_t size = sizeof(port.address);
  port.address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  REQUIRE(bind(port.socket, (struct sockaddr*) &port.address, size) == 0);
  REQUIRE(getsockname(port.socket, (struct sockaddr*) &port.address, &size) == 0);
  return port;
}

/* The peer sends without delay, and resets the connection when it closes. */
static int accept_peer(int listener) {
  int peer = accept(listener, NULL, NULL), on = 1;
  struct linger reset = {.l_onoff = 1};
  REQUIRE(setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) == 0);
  REQUIRE(setsockopt(peer, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)) == 0);
  return peer;
}

static void open_tcp(struct object* object) {
  static struct port listening, refusing;
  if (listening.address.sin_port == 0) {
    listening = bind_port(), refusing = bind_port();
    REQUIRE(listen(listening.socket, 1) == 0);
  }
  struct port* port = below(8) ? &listening : &refusing;
  union uv_any_req* request = new_request();
  TRACED(object, uv_tcp_init(&loop, &object->as.tcp));
  struct sockaddr* address = (struct sockaddr*) &port->address;
  submitted(object, request, port == &listening ? "uv_tcp_connect" : "doomed uv_tcp_connect",
            uv_tcp_connect(&request->connect, &object->as.tcp, address, on_connect));
  object->connecting = true;
  REQUIRE(uv_fileno(&object->as.handle, &object->watched) == 0);
  if (port == &listening) object->peer = accept_peer(port->socket);
  await_events(object->watched, POLLOUT);
}

/* Writes stay small: when a full TCP window reopens is up to the kernel's timers. */
static void act_on_tcp(struct object* object) {
  switch (has_peer(object) && !object->peer_finished ? below(20) : 20) {
    case 0 ... 4: peer_sends(object); break;
    case 5: peer_half_closes(object); break;
    case 6: peer_closes(object); break;
    default: act_on_stream(object, SMALL);
  }
}

const struct kind tcp_kind = {"tcp", open_tcp, act_on_tcp};
