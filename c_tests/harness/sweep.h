/* Runs a scenario with its first request for a resource refused, then its second, and so on.
 *
 * Each run has a new process, so that what is set up on first use is refused too. The scenario must
 * succeed or give that resource's error, each accepted request must call back once, and the scenario
 * must then succeed on the same loop. The memory checkers look for leaks as each process ends.
 */
#ifndef SWEEP_H
#define SWEEP_H

#include "observe.h"
#include "shortage.h"

/* The body returns 0 or the first error. Its handles and requests must be static. */
#define SWEEP(name)                                            \
  static int name(void);                                       \
  TEST_DIFFERS(name, "libuv aborts on some of the refusals") { \
    sweep(name);                                               \
  }                                                            \
  static int name(void)

#define TRY(call)                    \
  do {                               \
    int status_ = (call);            \
    if (status_ < 0) return status_; \
  } while (0)

/* Makes a request whose callback calls answered(). */
#define SUBMIT(call) \
  do {               \
    TRY(call);       \
    unanswered++;    \
  } while (0)

#define AWAIT(condition)                                                          \
  do {                                                                            \
    while (!(condition) && reported_error == 0) uv_run(test_loop(), UV_RUN_ONCE); \
    TRY(reported_error);                                                          \
  } while (0)

/* Makes a request and waits for it. */
#define COMPLETE(call)      \
  do {                      \
    SUBMIT(call);           \
    AWAIT(unanswered == 0); \
  } while (0)

static int unanswered, reported_error;

/* A scenario sets it if the library may keep descriptors for the life of the process. */
static int lasting_descriptors;

static inline void report(ssize_t status) {
  if (reported_error == 0 && status < 0) reported_error = status;
}

static inline void answered(ssize_t status) {
  CHECK(unanswered-- > 0);
  report(status);
}

static inline void close_unless_closing(uv_handle_t* handle, void* unused) {
  (void) unused;
  if (!uv_is_closing(handle)) uv_close(handle, NULL);
}

static inline int attempt(int (*scenario)(void)) {
  reported_error = 0;
  int status = scenario();
  uv_walk(test_loop(), close_unless_closing, NULL);
  run_loop();
  EQ(unanswered, 0);
  return status;
}

static struct {
  int (*scenario)(void);
  enum resource resource;
  long nth;
  int* was_refused;
} this_run;

static inline void run_with_a_refusal(void) {
  int descriptors = descriptor_count();
  uv_loop_t* loop = test_loop();
  refuse_nth(this_run.resource, this_run.nth);
  int status = attempt(this_run.scenario);
  end_shortage();
  *this_run.was_refused = has_refused;
  int is_lookup_memory = this_run.resource == MEMORY && status == UV_EAI_MEMORY;
  if (status != 0 && !(has_refused && (status == -(int) this_run.resource || is_lookup_memory)))
    test_fail(__FILE__, __LINE__, "%s for request %ld gave %s", uv_err_name(-this_run.resource), this_run.nth,
              uv_err_name(status));
  OK(attempt(this_run.scenario));
  OK(uv_loop_close(loop));
  CHECK(descriptor_count() >= descriptors && descriptor_count() <= descriptors + lasting_descriptors);
}

static inline void sweep(int (*scenario)(void)) {
  static const enum resource resources[] = {MEMORY, DESCRIPTOR, THREAD, WATCH};
  long refusals = 0;
  this_run.scenario = scenario;
  this_run.was_refused = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  CHECK(this_run.was_refused != MAP_FAILED);
  for (size_t i = 0; i < COUNT(resources); i++) {
    this_run.resource = resources[i];
    for (this_run.nth = 0;; this_run.nth++, refusals++) {
      alarm(TEST_WATCHDOG_SECONDS);
      run_forked(run_with_a_refusal);
      if (!*this_run.was_refused) break;
    }
  }
  CHECK(refusals > 0);
}

#endif
