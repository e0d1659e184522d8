/* Connected streams on test_loop(), and callbacks that record what happens to them. */
#ifndef STREAMS_H
#define STREAMS_H

#include "named.h"
#include "sockets.h"

/* More than any socket buffer holds, so that writing it has to wait for the peer. */
enum { FLOOD_SIZE = 16 << 20 };

static inline void mark_write(uv_write_t* write, int status) {
  mark_status(write->data, status);
}

static inline void mark_connect(uv_connect_t* connect, int status) {
  mark_status(connect->data, status);
}

static inline void mark_shutdown(uv_shutdown_t* shutdown, int status) {
  mark_status(shutdown->data, status);
}

static inline void mark_connection(uv_stream_t* server, int status) {
  mark_status(server->data, status);
}

static inline void lend_buffer(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  static char space[65536];
  (void) handle, (void) suggested;
  *buffer = uv_buf_init(space, sizeof(space) - 1);
}

/* Marks the text that arrived, or "read:ERROR". */
static inline void mark_read(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  (void) stream;
  if (size < 0) mark_status("read", size);
  if (size <= 0) return;
  buffer->base[size] = '\0';
  mark(buffer->base);
}

static inline int traced(const char* word) {
  return strstr(trace(), word) != NULL;
}

static inline uv_buf_t text_buffer(char* text) {
  return uv_buf_init(text, strlen(text));
}

/* FLOOD_SIZE bytes in which a lost or repeated stretch shows. */
static inline uv_buf_t flood_buffer(void) {
  static uint32_t words[FLOOD_SIZE / sizeof(uint32_t)];
  if (words[1] == 0)
    for (size_t i = 0; i < COUNT(words); i++) words[i] = i;
  return uv_buf_init((char*) words, FLOOD_SIZE);
}

static inline int write_named(uv_write_t* write, char* name, void* stream, uv_buf_t buffer) {
  write->data = name;
  return uv_write(write, stream, &buffer, 1, mark_write);
}

/* Leaves most of the flood waiting. Windows takes all that one call offers, so there it has many buffers. */
static inline void write_flood(uv_write_t* write, char* name, void* stream, uv_write_cb on_written) {
  enum { PIECES = UNIX_OR_WINDOWS(1, 16384), PIECE = FLOOD_SIZE / PIECES };
  static uv_buf_t pieces[PIECES];
  for (int i = 0; i < PIECES; i++) pieces[i] = uv_buf_init(flood_buffer().base + i * PIECE, PIECE);
  write->data = name;
  OK(uv_write(write, stream, pieces, PIECES, on_written));
}

static inline void expect_bytes(int descriptor, const char* text) {
  char bytes[256] = "";
  EQ(recv(descriptor, bytes, strlen(text), MSG_WAITALL), strlen(text));
  STREQ(bytes, text);
}

static inline void send_bytes(int descriptor, const char* text) {
  EQ(UNIX_OR_WINDOWS(write(descriptor, text, strlen(text)), send(descriptor, text, strlen(text), 0)), strlen(text));
}

static inline void init_pipe(uv_pipe_t* pipe, char* name, int ipc) {
  pipe->data = name;
  OK(uv_pipe_init(test_loop(), pipe, ipc));
}

static inline void init_tcp(uv_tcp_t* tcp, char* name) {
  tcp->data = name;
  OK(uv_tcp_init(test_loop(), tcp));
}

#ifdef _WIN32
static inline void open_pipe_pair(uv_pipe_t* near_end, uv_pipe_t* far_end, int ipc) {
  static int count;
  char name[64];
  snprintf(name, sizeof(name), "\\\\.\\pipe\\gyre-pair-%lu-%d", GetCurrentProcessId(), count++);
  HANDLE server = CreateNamedPipeA(name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED, 0, 1, 65536, 65536, 0, NULL);
  HANDLE client = CreateFileA(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, FILE_FLAG_OVERLAPPED, NULL);
  init_pipe(near_end, "pipe", ipc);
  init_pipe(far_end, "far", ipc);
  OK(uv_pipe_open(near_end, uv_open_osfhandle(server)));
  OK(uv_pipe_open(far_end, uv_open_osfhandle(client)));
}
#else
/* Opens `pipe` on one end of a socket pair; returns the other, which blocks. */
static inline int open_with_peer(uv_pipe_t* pipe, int ipc) {
  int ends[2];
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  init_pipe(pipe, "pipe", ipc);
  OK(uv_pipe_open(pipe, ends[0]));
  return ends[1];
}

static inline void open_pipe_pair(uv_pipe_t* near, uv_pipe_t* far, int ipc) {
  init_pipe(far, "far", ipc);
  OK(uv_pipe_open(far, open_with_peer(near, ipc)));
}
#endif

static inline struct sockaddr_in bind_loopback(uv_tcp_t* tcp, char* name) {
  struct sockaddr_in address = any_loopback_port();
  int size = sizeof(address);
  init_tcp(tcp, name);
  OK(uv_tcp_bind(tcp, ADDRESS(&address), 0));
  OK(uv_tcp_getsockname(tcp, ADDRESS(&address), &size));
  return address;
}

static inline struct sockaddr_in listen_on_loopback(uv_tcp_t* server, uv_connection_cb on_connection) {
  struct sockaddr_in address = bind_loopback(server, "server");
  OK(uv_listen(STREAM(server), 1024, on_connection));
  return address;
}

/* Opens `tcp` on one end of a loopback connection; returns the other, which blocks. */
static inline int open_tcp_with_peer(uv_tcp_t* tcp) {
  int ends[2];
  connect_tcp_pair(ends);
  init_tcp(tcp, "tcp");
  OK(uv_tcp_open(tcp, ends[0]));
  return ends[1];
}

/* The kind of stream that takes an end of connect_pair(). */
#ifdef _WIN32
typedef uv_tcp_t socket_stream_t;
#else
typedef uv_pipe_t socket_stream_t;
#endif

static inline void open_stream(socket_stream_t* stream, char* name, int end) {
#ifdef _WIN32
  init_tcp(stream, name);
  OK(uv_tcp_open(stream, end));
#else
  init_pipe(stream, name, 0);
  OK(uv_pipe_open(stream, end));
#endif
}

/* Returns the other end, which blocks. */
static inline int open_stream_with_peer(socket_stream_t* stream) {
  int ends[2];
  connect_pair(ends);
  open_stream(stream, "stream", ends[0]);
  return ends[1];
}

static inline void open_stream_pair(socket_stream_t* stream, socket_stream_t* other) {
  open_stream(other, "other", open_stream_with_peer(stream));
}

#endif
