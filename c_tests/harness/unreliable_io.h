/* System calls that fail or fall short at seeded random moments, and a disk that fills up. */
#ifndef UNRELIABLE_IO_H
#define UNRELIABLE_IO_H

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "interpose.h"
#include "load.h"

enum fault { INTERRUPTED, WOULD_BLOCK, SHORT, FAULTS };

/* A test sets these. */
static atomic_int injecting[FAULTS];
static atomic_long disk_room = LONG_MAX;

static atomic_long injected[FAULTS], fault_seed;

static inline int strikes(enum fault fault) {
  if (!injecting[fault] || scrambled(fault_seed++, 4) != 0) return 0;
  injected[fault]++;
  errno = fault == INTERRUPTED ? EINTR : EAGAIN;
  return 1;
}

static inline mode_t kind_of(int fd) {
  struct stat status;
  return fstat(fd, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

static inline int fails_for_now(int fd) {
  int may_be_unready = kind_of(fd) != S_IFREG && fcntl(fd, F_GETFL) & O_NONBLOCK;
  return strikes(INTERRUPTED) || (may_be_unready && strikes(WOULD_BLOCK));
}

static inline int carries_a_byte_stream(int fd) {
  int type;
  socklen_t size = sizeof(type);
  if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0) return type == SOCK_STREAM;
  return kind_of(fd) == S_IFREG || kind_of(fd) == S_IFIFO;
}

/* How many of `size` bytes may move, or -1 with errno set. */
static inline ssize_t may_move(int fd, size_t size) {
  if (fails_for_now(fd)) return -1;
  if (size < 2 || !carries_a_byte_stream(fd) || !strikes(SHORT)) return size;
  return 1 + scrambled(fault_seed++, size - 1 < INT_MAX ? size - 1 : INT_MAX);
}

static inline ssize_t may_write(int fd, size_t size) {
  ssize_t allowed = may_move(fd, size);
  if (allowed <= 0 || kind_of(fd) != S_IFREG) return allowed;
  if (disk_room == 0) return errno = ENOSPC, -1;
  if (allowed > disk_room) allowed = disk_room;
  disk_room -= allowed;
  return allowed;
}

/* Copies as much of `vectors` to `cut` as `limit` allows. Returns how many that makes, or -1. */
static inline int cut_vectors(int fd, const struct iovec* vectors, int count, struct iovec cut[IOV_MAX],
                              ssize_t (*limit)(int, size_t)) {
  size_t size = 0;
  int kept = 0;
  CHECK(count <= IOV_MAX);
  for (int i = 0; i < count; i++) size += vectors[i].iov_len;
  ssize_t left = limit(fd, size);
  if (left < 0) return -1;
  for (; kept < count && (left > 0 || size == 0); left -= cut[kept++].iov_len) {
    cut[kept] = vectors[kept];
    if (cut[kept].iov_len > (size_t) left) cut[kept].iov_len = left;
  }
  return kept;
}

/* Makes `call` with the `allowed` part of `size` bytes. */
#define MOVE_BYTES(limit, call)      \
  ssize_t allowed = limit(fd, size); \
  return allowed < 0 ? -1 : (call)

/* Makes `call` with the `kept` vectors in `cut`. */
#define MOVE_VECTORS(limit, vectors, count, call)         \
  struct iovec cut[IOV_MAX];                              \
  int kept = cut_vectors(fd, vectors, count, cut, limit); \
  return kept < 0 ? -1 : (call)

INTERPOSE(ssize_t, read, int fd, void* bytes, size_t size) {
  MOVE_BYTES(may_move, real_read(fd, bytes, allowed));
}

INTERPOSE(ssize_t, write, int fd, const void* bytes, size_t size) {
  /* A wake-up, which the kernel takes whole and without waiting. */
  if (size == sizeof(uint64_t) && kind_of(fd) != S_IFREG) return real_write(fd, bytes, size);
  MOVE_BYTES(may_write, real_write(fd, bytes, allowed));
}

INTERPOSE(ssize_t, pread, int fd, void* bytes, size_t size, off_t offset) {
  MOVE_BYTES(may_move, real_pread(fd, bytes, allowed, offset));
}

INTERPOSE(ssize_t, pwrite, int fd, const void* bytes, size_t size, off_t offset) {
  MOVE_BYTES(may_write, real_pwrite(fd, bytes, allowed, offset));
}

INTERPOSE(ssize_t, sendfile, int fd, int from, off_t* offset, size_t size) {
  MOVE_BYTES(may_write, real_sendfile(fd, from, offset, allowed));
}

INTERPOSE(ssize_t, readv, int fd, const struct iovec* vectors, int count) {
  MOVE_VECTORS(may_move, vectors, count, real_readv(fd, cut, kept));
}

INTERPOSE(ssize_t, writev, int fd, const struct iovec* vectors, int count) {
  MOVE_VECTORS(may_write, vectors, count, real_writev(fd, cut, kept));
}

INTERPOSE(ssize_t, preadv, int fd, const struct iovec* vectors, int count, off_t offset) {
  MOVE_VECTORS(may_move, vectors, count, real_preadv(fd, cut, kept, offset));
}

INTERPOSE(ssize_t, pwritev, int fd, const struct iovec* vectors, int count, off_t offset) {
  MOVE_VECTORS(may_write, vectors, count, real_pwritev(fd, cut, kept, offset));
}

INTERPOSE(ssize_t, sendmsg, int fd, const struct msghdr* message, int flags) {
  struct msghdr part = *message;
  MOVE_VECTORS(may_move, part.msg_iov, part.msg_iovlen,
               (part.msg_iov = cut, part.msg_iovlen = kept, real_sendmsg(fd, &part, flags)));
}

INTERPOSE(ssize_t, recvmsg, int fd, struct msghdr* message, int flags) {
  return fails_for_now(fd) ? -1 : real_recvmsg(fd, message, flags);
}

INTERPOSE(int, recvmmsg, int fd, struct mmsghdr* messages, unsigned count, batch_flags flags, struct timespec* time) {
  return fails_for_now(fd) ? -1 : real_recvmmsg(fd, messages, strikes(SHORT) ? 1 : count, flags, time);
}

INTERPOSE(int, sendmmsg, int fd, struct mmsghdr* messages, unsigned count, batch_flags flags) {
  return fails_for_now(fd) ? -1 : real_sendmmsg(fd, messages, strikes(SHORT) ? 1 : count, flags);
}

INTERPOSE(int, accept4, int fd, __SOCKADDR_ARG from, socklen_t* length, int flags) {
  return fails_for_now(fd) ? -1 : real_accept4(fd, from, length, flags);
}

INTERPOSE(int, connect, int fd, __CONST_SOCKADDR_ARG to, socklen_t length) {
  return strikes(INTERRUPTED) ? -1 : real_connect(fd, to, length);
}

INTERPOSE(int, poll, struct pollfd* entries, nfds_t count, int timeout) {
  return strikes(INTERRUPTED) ? -1 : real_poll(entries, count, timeout);
}

INTERPOSE(int, epoll_pwait, int epoll, struct epoll_event* events, int room, int timeout,
          const sigset_t* mask) {
  return strikes(INTERRUPTED) ? -1 : real_epoll_pwait(epoll, events, room, timeout, mask);
}

/* The calls that the library makes by number. It cannot know how many arguments there are, so it takes as many
 * as any call has. */
__attribute__((no_sanitize_address)) static void take_arguments(long arguments[6], va_list rest) {
  for (int i = 0; i < 6; i++) arguments[i] = va_arg(rest, long);
}

INTERPOSE(long, syscall, long number, ...) {
  long a[6];
  va_list rest;
  va_start(rest, number);
  take_arguments(a, rest);
  va_end(rest);
  if (number == SYS_getrandom) {
    if (a[1] > 1 && strikes(SHORT)) a[1] /= 2;
    if (strikes(INTERRUPTED)) return -1;
  } else if (number == SYS_copy_file_range) {
    if ((a[4] = may_write(a[2], a[4])) < 0) return -1;
  } else if (number == SYS_preadv2) {
    int fd = a[0];
    if (strikes(WOULD_BLOCK)) return -1;
    MOVE_VECTORS(may_move, (struct iovec*) a[1], a[2], real_syscall(number, a[0], cut, (long) kept, a[3], a[4], a[5]));
  }
  return real_syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

#endif
