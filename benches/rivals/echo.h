/* uvbench's TCP round trips for loops that only report readiness. The sockets are read and written
 * directly, with no buffering layer, which is the fastest way to use such a library. */
#ifndef ECHO_H
#define ECHO_H

#include <stdbool.h>
#include <sys/types.h>

#include "../harness/harness.h"

struct end {
  int fd;
  bool is_client;
  uint64_t sent, received;
};

typedef ssize_t (*echo_writer)(struct end* end, char* bytes, ssize_t size);

extern char echo_space[PATTERN_SPAN];

/* Verifies what was read into echo_space, and answers. Returns false once every connection has finished. */
bool echo_on_bytes(struct end* end, ssize_t size, echo_writer writer);

/* The same, with read() and write(). */
bool echo_on_readable(struct end* end);

/* Each rival provides this: it watches `ends` until one of those returns false. */
void rival_echo(struct end* ends, int count);

#endif
