/* TCP streams that may use the writer threads, and peers that check every byte. */
#ifndef LINKS_H
#define LINKS_H

#include <gyre.h>

#include "streams.h"

enum { BURST = 64, RECORD = 100 };

/* A stream that carries the flood's bytes from their start, and its blocking peer. */
struct link {
  uv_tcp_t tcp;
  int peer;
  size_t accepted, received;
};

/* Old kernels refuse the option, and qemu-user passes on only its first number. */
static inline int can_see_free_space(void) {
#ifdef __linux__
  enum { MEMINFO = 55 };
  uint32_t counts[6];
  socklen_t size = sizeof(counts);
  int probe = socket(AF_INET, SOCK_STREAM, 0), failed = getsockopt(probe, SOL_SOCKET, MEMINFO, counts, &size);
  OK(close(probe));
  return !failed && size == sizeof(counts);
#else
  return 1;
#endif
}

static inline void use_writers(void) {
  if (is_plain()) skip("the shortcuts");
  if (!can_see_free_space()) skip("SO_MEMINFO");
  OK(gyre_writers_set_size(2));
}

static inline void open_link_as_configured(struct link* link) {
  static uv_tcp_t server;
  static struct sockaddr_in address;
  if (address.sin_port == 0) address = listen_on_loopback(&server, NULL);
  *link = (struct link){.peer = dial(address)};
  init_tcp(&link->tcp, "tcp");
  uv_ref(HANDLE(&server));
  while (uv_accept(STREAM(&server), STREAM(&link->tcp)) == UV_EAGAIN) uv_run(test_loop(), UV_RUN_ONCE);
  uv_unref(HANDLE(&server));
}

static inline void open_link(struct link* link) {
  use_writers();
  open_link_as_configured(link);
}

static inline uv_buf_t next_bytes(struct link* link, size_t size) {
  return uv_buf_init(flood_buffer().base + link->accepted, size);
}

static inline int try_write(struct link* link, size_t size) {
  uv_buf_t buffer = next_bytes(link, size);
  int result = uv_try_write(STREAM(&link->tcp), &buffer, 1);
  if (result > 0) link->accepted += result;
  return result;
}

static inline void write_burst(struct link* link) {
  for (int i = 0; i < BURST; i++) EQ(try_write(link, RECORD), RECORD);
}

static inline void write_past_the_library(struct link* link, int descriptor) {
  EQ(write(descriptor, next_bytes(link, RECORD).base, RECORD), RECORD);
  link->accepted += RECORD;
}

static inline void fill(struct link* link) {
  int result;
  while ((result = try_write(link, 1000)) > 0) CHECK(link->accepted < FLOOD_SIZE - 1000);
  EQ(result, UV_EAGAIN);
}

/* Returns what recv() did. */
static inline ssize_t receive_some(struct link* link, int flags) {
  char bytes[16384];
  ssize_t size = recv(link->peer, bytes, sizeof(bytes), flags);
  if (size <= 0) return size;
  OK(memcmp(bytes, flood_buffer().base + link->received, size));
  link->received += size;
  return size;
}

static inline void receive_all(struct link* link) {
  while (link->received < link->accepted) CHECK(receive_some(link, 0) > 0);
  EQ(link->received, link->accepted);
}

static inline void receive_to_end(struct link* link) {
  receive_all(link);
  OK(receive_some(link, 0));
  OK(close(link->peer));
}

static inline void close_link(struct link* link) {
  uv_close(HANDLE(&link->tcp), NULL);
  uv_run(test_loop(), UV_RUN_NOWAIT);
  receive_to_end(link);
}

#endif
