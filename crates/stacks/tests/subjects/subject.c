/* A program to be sampled. It prints a line when it is ready, and then does what its argument names.
 * A line with `here: NAME` is where a test expects that frame. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

#define KEEP static __attribute__((noinline))

static volatile sig_atomic_t signals_taken, should_end;
static volatile int sink;

static inline __attribute__((always_inline)) void inlined_loop(void) {
  while (!should_end) sink++; /* here: inlined_loop */
}

KEEP int compute(void) {
  inlined_loop(); /* here: compute */
  return sink;
}

/* A stop would make this call fail. The array gives it a large frame, as a loop's own polling has. */
KEEP int wait_for_events(void) {
  struct epoll_event events[1024];
  if (epoll_wait(epoll_create1(0), events, 1024, -1) < 0) exit(errno); /* here: wait_for_events */
  return sink;
}

KEEP int middle(int (*function)(void)) { return function() + 1; } /* here: middle */
static int (*volatile call_middle)(int (*)(void)) = middle;

KEEP int recurse(int depth) {
  sink = depth > 0 ? recurse(depth - 1) : compute();
  return sink;
}

static void count_signal(int number) { signals_taken++; }
static void end(int number) { should_end = 1; }
static void compute_in_handler(int number) { sink = compute(); }

/* Enters and leaves epoll_wait so often that many stops arrive just as it does. */
static int poll_often(void) {
  struct epoll_event event;
  int poller = epoll_create1(0);
  while (!should_end) {
    for (int i = 0; i < 20000; i++) sink++;
    if (epoll_wait(poller, &event, 1, 1) < 0 && !should_end) return errno;
  }
  return 0;
}

/* Fails unless the one call writes everything. */
static int write_a_lot(void) {
  enum { SIZE = 8 << 20 };
  return write(1, calloc(SIZE, 1), SIZE) != SIZE;
}

static int read_input(void* unused) { return read(0, (char[1]){0}, 1); }

/* The parent of a vfork sleeps, and cannot be stopped, until the child ends. */
KEEP int wait_for_vfork(void) {
  static char stack[1 << 16] __attribute__((aligned(16)));
  return clone(read_input, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL) < 0;
}

static void* run_thread(void* unused) {
  pthread_setname_np(pthread_self(), "a (worker)");
  sink = call_middle(compute);
  return NULL;
}

int main(int argc, char** argv) {
  const char* mode = argv[1];
  int (*plugin_call)(int (*)(void)) = argc > 2 ? dlsym(dlopen(argv[2], RTLD_NOW), "plugin_call") : NULL;
  pthread_t thread;

  alarm(120);
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  signal(SIGTERM, end);
  signal(SIGUSR1, compute_in_handler);
  signal(40, count_signal);
  printf("%p\n", (void*)middle);
  fflush(stdout);

  if (!strcmp(mode, "compute")) call_middle(compute); /* here: main */
  if (!strcmp(mode, "wait")) call_middle(wait_for_events);
  if (!strcmp(mode, "recurse")) recurse(5000);
  if (!strcmp(mode, "handler")) raise(SIGUSR1);
  if (!strcmp(mode, "plugin")) plugin_call(compute);
  if (!strcmp(mode, "poll")) return poll_often();
  if (!strcmp(mode, "write")) return write_a_lot();
  if (!strcmp(mode, "vfork")) return wait_for_vfork();
  if (!strcmp(mode, "thread") && pthread_create(&thread, NULL, run_thread, NULL) == 0) pthread_exit(NULL);
  printf("%d\n", signals_taken);
  return 0;
}
