/* A pool of one thread that a test can keep busy, so that requests stay queued. */
#ifndef HELD_POOL_H
#define HELD_POOL_H

#include <semaphore.h>

#include "test.h"

static sem_t pool_released;

static inline void wait_for_release(uv_work_t* work) {
  (void) work;
  OK(sem_wait(&pool_released));
}

/* Must be the test's first use of the pool. */
static inline void hold_pool(void) {
  static uv_work_t work;
  OK(setenv("UV_THREADPOOL_SIZE", "1", 1));
  OK(sem_init(&pool_released, 0, 0));
  OK(uv_queue_work(test_loop(), &work, wait_for_release, NULL));
}

/* Lets the queued requests run, and waits for them. */
static inline void release_pool(void) {
  OK(sem_post(&pool_released));
  run_loop();
}

#endif
