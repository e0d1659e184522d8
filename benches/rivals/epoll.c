/* No library at all: the limit for anything built on epoll, read and write. */
#include <sys/epoll.h>
#include <unistd.h>

#include "echo.h"

enum { MAX_EVENTS = 1024 };

void rival_echo(struct end* ends, int count) {
  struct epoll_event events[MAX_EVENTS];
  int poller = epoll_create1(0);

  for (int i = 0; i < count; i++) {
    struct epoll_event interest = {.events = EPOLLIN, .data.ptr = &ends[i]};
    OK(epoll_ctl(poller, EPOLL_CTL_ADD, ends[i].fd, &interest));
  }
  for (bool busy = true; busy;) {
    int ready = epoll_wait(poller, events, MAX_EVENTS, -1);
    CHECK(ready > 0);
    for (int i = 0; i < ready; i++) busy &= echo_on_readable(events[i].data.ptr);
  }
  OK(close(poller));
}
