/* What the UDP tests share. Each callback leaves a word in trace(). */
#ifndef DATAGRAMS_H
#define DATAGRAMS_H

#include "network.h"
#include "sockets.h"

enum { LARGEST_DATAGRAM = 65536 };

struct endpoint {
  uv_udp_t udp;
  union {
    struct sockaddr address;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
  };
};

/* The one receive buffer, of which lend_inbox() gives out `room` bytes. */
static struct {
  char bytes[32 * LARGEST_DATAGRAM];
  size_t room;
  int lent, datagrams;
  struct sockaddr_in6 sender;
} inbox = {.room = LARGEST_DATAGRAM};

static inline void set_address(struct endpoint* end, const char* ip, int port) {
  OK(strchr(ip, ':') ? uv_ip6_addr(ip, port, &end->six) : uv_ip4_addr(ip, port, &end->four));
}

static inline void learn_address(struct endpoint* end) {
  int size = sizeof(end->six);
  OK(uv_udp_getsockname(&end->udp, &end->address, &size));
}

/* `flags` are those of uv_udp_bind(), and UV_UDP_RECVMMSG. */
static inline void bind_endpoint(struct endpoint* end, const char* ip, unsigned flags) {
  set_address(end, ip, 0);
  OK(uv_udp_init_ex(test_loop(), &end->udp, flags & UV_UDP_RECVMMSG));
  OK(uv_udp_bind(&end->udp, &end->address, flags & ~UV_UDP_RECVMMSG));
  learn_address(end);
}

static inline int socket_of(struct endpoint* end) {
  return descriptor_of(&end->udp);
}

static inline int option_of(struct endpoint* end, int level, int name) {
  return socket_option(socket_of(end), level, name);
}

static inline void lend_inbox(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  (void) handle;
  EQ(suggested, LARGEST_DATAGRAM);
  EQ(inbox.lent++, 0);
  *buffer = uv_buf_init(inbox.bytes, inbox.room);
}

/* Marks <text>, an error's name, "free" or "drained", with a suffix for each other flag. */
static inline void mark_datagram(uv_udp_t* udp, ssize_t length, const uv_buf_t* buffer,
                                 const struct sockaddr* sender, unsigned flags) {
  char word[64];
  (void) udp;
  if (!(flags & UV_UDP_MMSG_CHUNK)) {
    EQ(inbox.lent--, 1);
    CHECK(buffer->base == inbox.bytes && buffer->len == inbox.room);
  }
  if (sender != NULL) memcpy(&inbox.sender, sender, sizeof(inbox.sender));
  if (length < 0) {
    strcpy(word, uv_err_name(length));
  } else if (sender == NULL) {
    strcpy(word, flags & UV_UDP_MMSG_FREE ? "free" : "drained");
  } else {
    snprintf(word, 32, "<%.*s>", (int) length, buffer->base);
    inbox.datagrams++;
  }
  if (flags & UV_UDP_PARTIAL) strcat(word, "/partial");
  if (flags & UV_UDP_MMSG_CHUNK) strcat(word, "/chunk");
  if (flags & UV_UDP_LINUX_RECVERR) strcat(word, "/report");
  mark(word);
}

static inline void start_receiving(struct endpoint* end) {
  OK(uv_udp_recv_start(&end->udp, lend_inbox, mark_datagram));
}

/* `to` is null for a connected sender. */
static inline void send_text(struct endpoint* from, struct endpoint* to, const char* text) {
  uv_buf_t buffer = uv_buf_init((char*) text, strlen(text));
  EQ(uv_udp_try_send(&from->udp, &buffer, 1, to ? &to->address : NULL), buffer.len);
}

static inline void await_datagrams(int total) {
  while (inbox.datagrams < total) uv_run(test_loop(), UV_RUN_ONCE);
}

/* Waits, outside the loop, for a datagram or an error. */
static inline void await_readable(struct endpoint* end) {
  CHECK(is_readable_within(socket_of(end), -1));
}

#endif
