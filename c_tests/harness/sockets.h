/* The system's own socket calls, where Unix and Windows spell them differently. A SOCKET fits in an int. */
#ifndef SOCKETS_H
#define SOCKETS_H

#include "test.h"

#ifndef _WIN32
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#endif

#define ADDRESS(address) ((struct sockaddr*) (address))

/* Picks what a test expects, where libuv itself differs between the two. */
#ifdef _WIN32
#define UNIX_OR_WINDOWS(on_unix, on_windows) (on_windows)
#define SHUT_WR SD_SEND
#ifndef TCP_KEEPIDLE
enum { TCP_KEEPIDLE = 3, TCP_KEEPCNT = 16, TCP_KEEPINTVL = 17 };
#endif
#else
#define UNIX_OR_WINDOWS(on_unix, on_windows) (on_unix)
#endif

static inline int descriptor_of(const void* handle) {
  uv_os_fd_t descriptor;
  OK(uv_fileno(handle, &descriptor));
  return (int) (intptr_t) descriptor;
}

static inline int socket_option(int descriptor, int level, int name) {
  int value = 0;
  socklen_t size = sizeof(value);
  OK(getsockopt(descriptor, level, name, (void*) &value, &size));
  return value;
}

static inline struct sockaddr_in any_loopback_port(void) {
  return (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static inline int new_socket(int family, int type) {
#ifdef _WIN32
  WSADATA winsock;
  OK(WSAStartup(MAKEWORD(2, 2), &winsock));
#endif
  int descriptor = (int) socket(family, type, 0);
  CHECK(descriptor >= 0);
  return descriptor;
}

/* Returns a blocking socket connected to `address`. */
static inline int dial(struct sockaddr_in address) {
  int client = new_socket(AF_INET, SOCK_STREAM);
  OK(connect(client, ADDRESS(&address), sizeof(address)));
  return client;
}

#ifdef _WIN32
static inline int close_socket(int descriptor) {
  return closesocket(descriptor);
}

static inline int copy_socket(int descriptor) {
  WSAPROTOCOL_INFOW shared;
  OK(WSADuplicateSocketW(descriptor, GetCurrentProcessId(), &shared));
  return (int) WSASocketW(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, &shared, 0, WSA_FLAG_OVERLAPPED);
}

static inline int is_readable_within(int descriptor, int milliseconds) {
  return WSAPoll(&(WSAPOLLFD){.fd = descriptor, .events = POLLIN}, 1, milliseconds) == 1;
}

static inline int is_inherited(int descriptor) {
  DWORD flags;
  CHECK(GetHandleInformation((HANDLE) (intptr_t) descriptor, &flags));
  return flags & HANDLE_FLAG_INHERIT;
}

/* Windows cannot be asked, so this tries it out. The socket must be connected or bound, with nothing to read. */
static inline int is_nonblocking(int descriptor) {
  char byte;
  return recv(descriptor, &byte, 1, MSG_PEEK) < 0 && WSAGetLastError() == WSAEWOULDBLOCK;
}

static inline void ignore_sigpipe(void) {}
#else
static inline int close_socket(int descriptor) {
  return close(descriptor);
}

static inline int copy_socket(int descriptor) {
  return dup(descriptor);
}

static inline int is_readable_within(int descriptor, int milliseconds) {
  return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, milliseconds) == 1;
}

static inline int is_inherited(int descriptor) {
  return !(fcntl(descriptor, F_GETFD) & FD_CLOEXEC);
}

static inline int is_nonblocking(int descriptor) {
  return fcntl(descriptor, F_GETFL) & O_NONBLOCK;
}

static inline void ignore_sigpipe(void) {
  CHECK(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
}
#endif

/* Both ends of a loopback connection, which block. */
static inline void connect_tcp_pair(int ends[2]) {
  struct sockaddr_in address = any_loopback_port();
  socklen_t size = sizeof(address);
  int listener = new_socket(AF_INET, SOCK_STREAM);
  OK(bind(listener, ADDRESS(&address), size));
  OK(listen(listener, 1));
  OK(getsockname(listener, ADDRESS(&address), &size));
  ends[0] = dial(address);
  ends[1] = (int) accept(listener, NULL, NULL);
  CHECK(ends[1] >= 0);
  close_socket(listener);
}

/* Two stream sockets, between which a byte arrives as soon as it is sent. */
static inline void connect_pair(int ends[2]) {
#ifdef _WIN32
  connect_tcp_pair(ends);
  for (int i = 0; i < 2; i++) OK(setsockopt(ends[i], IPPROTO_TCP, TCP_NODELAY, (void*) &(int){1}, sizeof(int)));
#else
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
#endif
}

#endif
