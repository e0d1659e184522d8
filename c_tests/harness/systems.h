/* What the tests use of Linux's C library, in the terms of macOS and FreeBSD. */
#ifndef SYSTEMS_H
#define SYSTEMS_H

#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

extern char** environ;

#if defined(__FreeBSD__)
#include <pthread_np.h>

static inline int pthread_getattr_np(pthread_t thread, pthread_attr_t* attributes) {
  pthread_attr_init(attributes);
  return pthread_attr_get_np(thread, attributes);
}
#elif defined(__APPLE__)
#define TCP_KEEPIDLE TCP_KEEPALIVE

static inline void explicit_bzero(void* memory, size_t size) {
  memset(memory, 0, size);
  __asm__ volatile("" : : "r"(memory) : "memory");
}

/* Only the stack's size is filled in. */
static inline int pthread_getattr_np(pthread_t thread, pthread_attr_t* attributes) {
  size_t size = pthread_get_stacksize_np(thread);
  pthread_attr_init(attributes);
  return pthread_attr_setstacksize(attributes, size - size % getpagesize());
}

static inline int pipe2(int ends[2], int flags) {
  if (pipe(ends) != 0) return -1;
  for (int i = 0; i < 2; i++) {
    fcntl(ends[i], F_SETFD, flags & O_CLOEXEC ? FD_CLOEXEC : 0);
    fcntl(ends[i], F_SETFL, flags & O_NONBLOCK);
  }
  return 0;
}

/* macOS declares unnamed semaphores, but sem_init() always fails. */
#define sem_t semaphore_t
#define sem_init(semaphore, shared, value) semaphore_create(mach_task_self(), semaphore, SYNC_POLICY_FIFO, value)
#define sem_post(semaphore) semaphore_signal(*(semaphore))
#define sem_wait(semaphore) semaphore_wait(*(semaphore))
#endif

#endif
