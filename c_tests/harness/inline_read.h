/* Whether reads can skip the pool here. */
#ifndef INLINE_READ_H
#define INLINE_READ_H

#include <sys/prctl.h>

#include "test.h"

/* Whether the library could read the first byte of a cached file on the loop's thread. */
static inline int can_read_without_waiting(int fd) {
  char byte;
  struct iovec probe = {&byte, 1};
  return prctl(PR_GET_SECCOMP) == 0 && syscall(SYS_preadv2, fd, &probe, 1, 0L, 0L, RWF_NOWAIT) == 1;
}

#endif
