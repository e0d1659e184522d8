/* Takes time and the order of ready descriptors out of the kernel's hands, by defining the C library's
 * functions for them ahead of it. */
#include <limits.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

#include "sequence.h"

/* Zero, which means real time, on every thread but the sequence's. Whole milliseconds leave libuv's timers
 * no room to fire early, which is a documented difference. */
static _Thread_local uint64_t clock_milliseconds;

void reset_clock(uint64_t milliseconds) {
  clock_milliseconds = milliseconds;
}

void advance_clock(uint64_t milliseconds) {
  clock_milliseconds += milliseconds;
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  if (clock_milliseconds == 0) return syscall(SYS_clock_gettime, clock, time);
  *time = (struct timespec){clock_milliseconds / 1000, clock_milliseconds % 1000 * 1000000};
  return 0;
}

void await_events(int descriptor, short events) {
  REQUIRE(poll(&(struct pollfd){.fd = descriptor, .events = events}, 1, -1) == 1);
}

/* Both libraries register a descriptor under its own number. */
static int rank(const struct epoll_event* event) {
  struct object* owner = owner_of(event->data.fd);
  return owner != NULL ? owner->slot : INT_MAX; /* The library's wake-up comes last. */
}

static int compare_ranks(const void* left, const void* right) {
  return rank(left) - rank(right);
}

/* libuv leaves a stream registered when it stops, so one that restarts can get an event a poll early. */
static bool is_leftover(const struct epoll_event* event) {
  struct object* owner = owner_of(event->data.fd);
  return owner != NULL && !uv_is_active(&owner->as.handle) && owner->as.handle.type != UV_POLL &&
         !owner->connecting && owner->as.stream.write_queue_size == 0;
}

int epoll_pwait(int epoll, struct epoll_event* events, int room, int timeout, const sigset_t* mask) {
  int count = syscall(SYS_epoll_pwait, epoll, events, room, timeout, mask, _NSIG / 8), kept = 0;
  REQUIRE(count >= 0);
  for (int i = 0; i < count; i++)
    if (!is_leftover(&events[i])) events[kept++] = events[i];
  qsort(events, kept, sizeof(*events), compare_ranks);
  return kept;
}

int epoll_wait(int epoll, struct epoll_event* events, int room, int timeout) {
  return epoll_pwait(epoll, events, room, timeout, NULL);
}
