/* uvbench's TCP round trips for loops that only report readiness. The sockets are read and written
 * directly, with no buffering layer, which is the fastest way to use such a library. */
#ifndef ECHO_H
#define ECHO_H

#include <stdbool.h>

#include "../harness/harness.h"

struct end {
  int fd;
  bool is_client;
  uint64_t sent, received;
};

/* Reads, verifies and answers. Returns false once every connection has finished. */
bool echo_on_readable(struct end* end);

/* Each rival provides this: it watches `ends` until echo_on_readable() returns false. */
void rival_echo(struct end* ends, int count);

#endif
