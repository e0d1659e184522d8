/* Takes time and the order of ready descriptors out of the kernel's hands, by defining the C library's
 * functions for them ahead of it. */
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

/* Only the kernel can say which descriptor a library's own token stands for. */
static int descriptor_of_token(int epoll, uint64_t token) {
  char text[256];
  int descriptor, found = -1;
  unsigned long long data;
  snprintf(text, sizeof(text), "/proc/self/fdinfo/%d", epoll);
  FILE* registrations = fopen(text, "r");
  REQUIRE(registrations != NULL);
  while (found < 0 && fgets(text, sizeof(text), registrations) != NULL)
    if (sscanf(text, "tfd: %d events: %*x data: %llx", &descriptor, &data) == 2 && data == token)
      found = descriptor;
  fclose(registrations);
  REQUIRE(found >= 0);
  return found;
}

static int compare_ranks(const void* left, const void* right, void* epoll) {
  const struct epoll_event *a = left, *b = right;
  return rank_of_descriptor(descriptor_of_token(*(int*) epoll, a->data.u64)) -
         rank_of_descriptor(descriptor_of_token(*(int*) epoll, b->data.u64));
}

int epoll_pwait(int epoll, struct epoll_event* events, int room, int timeout, const sigset_t* mask) {
  int count = syscall(SYS_epoll_pwait, epoll, events, room, timeout, mask, _NSIG / 8);
  if (count > 1) qsort_r(events, count, sizeof(*events), compare_ranks, &epoll);
  return count;
}

int epoll_wait(int epoll, struct epoll_event* events, int room, int timeout) {
  return epoll_pwait(epoll, events, room, timeout, NULL);
}
