/* Telling whether a loop spins before it sleeps. */
#ifndef SPINNING_H
#define SPINNING_H

#include <semaphore.h>
#include <sys/epoll.h>

#include "cores.h"
#include "interpose.h"

static sem_t loop_has_slept;
static int is_watching_waits, looks_without_waiting;

INTERPOSE(int, epoll_pwait, int fd, struct epoll_event* events, int room, int millis, const sigset_t* mask) {
  if (is_watching_waits && millis == 0) looks_without_waiting++;
  if (is_watching_waits && millis != 0) {
    is_watching_waits = 0;
    OK(sem_post(&loop_has_slept));
  }
  return real_epoll_pwait(fd, events, room, millis, mask);
}

static inline void outlast_the_spin(uv_work_t* work) {
  move_to_core(work->data, 1);
  OK(sem_wait(&loop_has_slept));
}

static inline void expect_no_event(uv_poll_t* poll, int status, int events) {
  (void) poll, (void) status, (void) events;
  abort();
}

/* A loop that spins keeps looking at its descriptors. After spins that failed, it sits out up to 256 waits. */
static inline int spins_for_a_job(void) {
  static uv_poll_t quiet;
  cpu_set_t allowed;
  uv_work_t work = {.data = &allowed};
  int ends[2];
  find_two_cores(&allowed);
  OK(pipe(ends));
  OK(sem_init(&loop_has_slept, 0, 0));
  OK(uv_poll_init(test_loop(), &quiet, ends[0]));
  OK(uv_poll_start(&quiet, UV_READABLE, expect_no_event));
  uv_unref(HANDLE(&quiet));
  for (int i = 0; i < 300 && looks_without_waiting == 0; i++) {
    OK(uv_queue_work(test_loop(), &work, outlast_the_spin, NULL));
    move_to_core(&allowed, 0);
    is_watching_waits = 1;
    run_loop();
  }
  uv_close(HANDLE(&quiet), NULL);
  OK(close(ends[0]));
  OK(close(ends[1]));
  return looks_without_waiting > 0;
}

#endif
