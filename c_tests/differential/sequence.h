/* Seeded random sequences of API calls, whose traces must be the same on Gyre and on libuv.
 *
 * A sequence acts on a few handles in slots, between runs of the loop and from inside its callbacks.
 * determinism.c removes all that the kernel and the scheduler would otherwise decide. */
#ifndef SEQUENCE_H
#define SEQUENCE_H

#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ONE_OF(...) ((const uint64_t[]){__VA_ARGS__})[below(COUNT(((const uint64_t[]){__VA_ARGS__})))]

/* For what the test itself needs, as opposed to what it compares. */
#define REQUIRE(condition) ((condition) ? (void) 0 : give_up(__FILE__, __LINE__, #condition))

/* Makes a call about `object` and traces its text and result. */
#define TRACED(object, call) record("#%d %s = %ld", (object)->id, #call, (long) (call))

struct object {
  union uv_any_handle as;
  const struct kind* kind;
  int id, slot;
  int watched, peer; /* The two ends of its connection, or -1. */
  int writes;
  bool connecting, never_connected, inside_write, peer_finished;
};

struct kind {
  const char* name;
  void (*open)(struct object*);
  void (*act)(struct object*);
};

extern const struct kind timer_kind, idle_kind, prepare_kind, check_kind, async_kind, poll_kind;
extern const struct kind pipe_kind, tcp_kind;

/* sequence.c */
extern uv_loop_t loop;
extern bool inside_run, inside_timer, inside_wake_up;
void run_sequence(void);
void close_object(struct object*);
/* Traces a callback of `object` and maybe acts from inside it. */
void called_back(void* object, const char* event, long value);
void maybe_act(struct object* preferred);
/* The open object that watches `descriptor`, or null. */
struct object* owner_of(int descriptor);

/* main.c */
unsigned below(unsigned limit);
__attribute__((format(printf, 1, 2))) void record(const char* format, ...);
__attribute__((noreturn)) void give_up(const char* file, int line, const char* condition);

/* jobs.c */
void hold_pool(void);
void release_pool(void);
void act_on_jobs(void);
void finish_jobs(void);

/* determinism.c */
void reset_clock(uint64_t milliseconds);
void advance_clock(uint64_t milliseconds);
void await_events(int descriptor, short events);

#endif
