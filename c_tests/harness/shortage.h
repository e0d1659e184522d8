/* Refusing the nth request for memory, a descriptor, a thread, or a watch in epoll or inotify. */
#ifndef SHORTAGE_H
#define SHORTAGE_H

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/mman.h>

#include "interpose.h"
#include "test.h"

/* Each is the error that refuses it. */
enum resource { MEMORY = ENOMEM, DESCRIPTOR = EMFILE, THREAD = EAGAIN, WATCH = ENOSPC };

static enum resource scarce;
static atomic_long granted_before_refusal = -1;
static atomic_int has_refused;

static inline int refuses(enum resource resource) {
  if (resource != scarce || granted_before_refusal-- != 0) return 0;
  errno = resource;
  return has_refused = 1;
}

static inline void* scarce_malloc(size_t size) {
  return refuses(MEMORY) ? NULL : malloc(size);
}

static inline void* scarce_calloc(size_t count, size_t size) {
  return refuses(MEMORY) ? NULL : calloc(count, size);
}

static inline void* scarce_realloc(void* block, size_t size) {
  return refuses(MEMORY) ? NULL : realloc(block, size);
}

/* Call it before any thread starts. */
static inline void refuse_nth(enum resource resource, long nth) {
  OK(uv_replace_allocator(scarce_malloc, scarce_realloc, scarce_calloc, free));
  scarce = resource;
  granted_before_refusal = nth;
}

static inline void end_shortage(void) {
  granted_before_refusal = -1;
}

INTERPOSE(int, open, const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  return refuses(DESCRIPTOR) ? -1 : real_open(path, flags, mode);
}

INTERPOSE(DIR*, opendir, const char* path) {
  return refuses(DESCRIPTOR) ? NULL : real_opendir(path);
}

INTERPOSE(int, mkostemp, char* path, int flags) {
  return refuses(DESCRIPTOR) ? -1 : real_mkostemp(path, flags);
}

INTERPOSE(int, socket, int family, int kind, int protocol) {
  return refuses(DESCRIPTOR) ? -1 : real_socket(family, kind, protocol);
}

INTERPOSE(int, socketpair, int family, int kind, int protocol, int ends[2]) {
  return refuses(DESCRIPTOR) ? -1 : real_socketpair(family, kind, protocol, ends);
}

INTERPOSE(int, pipe2, int ends[2], int flags) {
  return refuses(DESCRIPTOR) ? -1 : real_pipe2(ends, flags);
}

INTERPOSE(int, epoll_create1, int flags) {
  return refuses(DESCRIPTOR) ? -1 : real_epoll_create1(flags);
}

INTERPOSE(int, eventfd, unsigned value, int flags) {
  return refuses(DESCRIPTOR) ? -1 : real_eventfd(value, flags);
}

INTERPOSE(int, memfd_create, const char* name, unsigned flags) {
  return refuses(DESCRIPTOR) ? -1 : real_memfd_create(name, flags);
}

INTERPOSE(int, inotify_init1, int flags) {
  return refuses(DESCRIPTOR) ? -1 : real_inotify_init1(flags);
}

INTERPOSE(int, inotify_add_watch, int inotify, const char* path, uint32_t mask) {
  return refuses(WATCH) ? -1 : real_inotify_add_watch(inotify, path, mask);
}

INTERPOSE(int, epoll_ctl, int epoll, int operation, int fd, struct epoll_event* event) {
  return operation == EPOLL_CTL_ADD && refuses(WATCH) ? -1 : real_epoll_ctl(epoll, operation, fd, event);
}

INTERPOSE(int, pthread_create, pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*),
          void* argument) {
  return refuses(THREAD) ? EAGAIN : real_pthread_create(thread, attributes, body, argument);
}

#endif
