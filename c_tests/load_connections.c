/* Many connections at once, with checked traffic and abrupt resets. */
#ifndef _WIN32
#include <sys/resource.h>
#endif

#include "traffic.h"

TEST(every_byte_comes_back_while_neighbours_reset) {
  long connections = load_size(200, UNIX_OR_WINDOWS(9500, 5000));
#ifndef _WIN32
  enum { OTHER_DESCRIPTORS = 64 };
  struct rlimit limit;
  OK(getrlimit(RLIMIT_NOFILE, &limit));
  limit.rlim_cur = 2 * connections + OTHER_DESCRIPTORS;
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0) skip("a higher limit on descriptors");
#endif
  start_echo_server();
  run_clients(connections, 32 << 10);
  printf("  %ld connections, %ld reset, %ld bytes checked\n", connections,
         connections - traffic.ended[COMPLETES], traffic.bytes_checked);
}

TEST(resets_arrive_while_writes_are_backed_up) {
  start_echo_server();
  run_clients(load_size(4, 64), load_size(1, 16) << 20);
}
