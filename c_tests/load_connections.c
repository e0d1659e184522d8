/* Many connections at once, with checked traffic and abrupt resets. */
#include <sys/resource.h>

#include "traffic.h"

TEST(every_byte_comes_back_while_neighbours_reset) {
  enum { OTHER_DESCRIPTORS = 64 };
  long connections = load_size(200, 9500);
  struct rlimit limit;
  OK(getrlimit(RLIMIT_NOFILE, &limit));
  limit.rlim_cur = 2 * connections + OTHER_DESCRIPTORS;
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0) skip("a higher limit on descriptors");
  start_echo_server();
  run_clients(connections, 32 << 10);
  printf("  %ld connections, %ld reset, %ld bytes checked\n", connections,
         connections - traffic.ended[COMPLETES], traffic.bytes_checked);
}

TEST(resets_arrive_while_writes_are_backed_up) {
  start_echo_server();
  run_clients(load_size(4, 64), load_size(1, 16) << 20);
}
