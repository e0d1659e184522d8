/* Mutexes, read-write locks, semaphores, condition variables and barriers. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "test.h"

enum { THREADS = 4, ROUNDS = 2000, MILLISECOND = 1000000 };

static uv_mutex_t mutex;
static uv_rwlock_t rwlock;
static uv_sem_t semaphore;
static uv_cond_t condition;
static uv_barrier_t barrier;
static uv_thread_t threads[THREADS];
static int guarded;

static void start_threads(int count, uv_thread_cb entry) {
  for (int i = 0; i < count; i++) OK(uv_thread_create(&threads[i], entry, NULL));
}

static void join_threads(int count) {
  for (int i = 0; i < count; i++) OK(uv_thread_join(&threads[i]));
}

static void count_under_mutex(void* unused) {
  (void) unused;
  for (int i = 0; i < ROUNDS; i++) {
    uv_mutex_lock(&mutex);
    guarded++;
    uv_mutex_unlock(&mutex);
  }
}

static void find_mutex_busy(void* unused) {
  (void) unused;
  EQ(uv_mutex_trylock(&mutex), UV_EBUSY);
}

static void check_mutex_is_held(void) {
#ifndef _WIN32 /* There every mutex is recursive. */
  find_mutex_busy(NULL);
#endif
  start_threads(1, find_mutex_busy);
  join_threads(1);
}

TEST(a_mutex_excludes) {
  OK(uv_mutex_init(&mutex));
  OK(uv_mutex_trylock(&mutex));
  check_mutex_is_held();
  start_threads(THREADS, count_under_mutex);
  uv_sleep(5);
  EQ(guarded, 0);
  uv_mutex_unlock(&mutex);
  join_threads(THREADS);
  EQ(guarded, THREADS * ROUNDS);
  uv_mutex_destroy(&mutex);
}

TEST(a_recursive_mutex_admits_only_its_owner) {
  OK(uv_mutex_init_recursive(&mutex));
  uv_mutex_lock(&mutex);
  OK(uv_mutex_trylock(&mutex));
  uv_mutex_unlock(&mutex);
  start_threads(1, find_mutex_busy);
  join_threads(1);
  uv_mutex_unlock(&mutex);
  uv_mutex_destroy(&mutex);
}

#ifdef _WIN32
TEST(a_mutex_is_a_critical_section) {
  InitializeCriticalSection(&mutex);
  uv_mutex_lock(&mutex);
  check_mutex_is_held();
  LeaveCriticalSection(&mutex);
  start_threads(1, count_under_mutex);
  join_threads(1);
}
#else
TEST(locks_are_the_c_librarys) {
  static uv_mutex_t preset = PTHREAD_MUTEX_INITIALIZER;
  uv_mutex_lock(&preset);
  EQ(pthread_mutex_trylock(&preset), EBUSY);
  OK(pthread_mutex_unlock(&preset));
  OK(uv_mutex_trylock(&preset));
}
#endif

static void join_the_readers(void* unused) {
  (void) unused;
  EQ(uv_rwlock_trywrlock(&rwlock), UV_EBUSY);
  OK(uv_rwlock_tryrdlock(&rwlock));
  uv_rwlock_rdunlock(&rwlock);
}

static void find_a_writer(void* unused) {
  (void) unused;
  EQ(uv_rwlock_trywrlock(&rwlock), UV_EBUSY);
  EQ(uv_rwlock_tryrdlock(&rwlock), UV_EBUSY);
}

TEST(readers_share_and_writers_exclude) {
  OK(uv_rwlock_init(&rwlock));
  uv_rwlock_rdlock(&rwlock);
  start_threads(THREADS, join_the_readers);
  join_threads(THREADS);
  uv_rwlock_rdunlock(&rwlock);

  uv_rwlock_wrlock(&rwlock);
  start_threads(THREADS, find_a_writer);
  join_threads(THREADS);
  uv_rwlock_wrunlock(&rwlock);

  OK(uv_rwlock_trywrlock(&rwlock));
  uv_rwlock_wrunlock(&rwlock);
  uv_rwlock_destroy(&rwlock);
}

TEST(a_semaphore_counts) {
  EQ(uv_sem_init(&semaphore, UINT32_MAX), UV_EINVAL);
  OK(uv_sem_init(&semaphore, 2));
  uv_sem_wait(&semaphore);
  OK(uv_sem_trywait(&semaphore));
  EQ(uv_sem_trywait(&semaphore), UV_EAGAIN);
  uv_sem_post(&semaphore);
  OK(uv_sem_trywait(&semaphore));
  uv_sem_destroy(&semaphore);
}

#ifndef _WIN32
static atomic_int finished;

static void wait_for_semaphore(void* unused) {
  (void) unused;
  uv_sem_wait(&semaphore);
  finished++;
}

static void ignore_signal(int number) {
  (void) number;
}

TEST(signals_do_not_end_a_semaphore_wait) {
  OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore_signal}, NULL));
  OK(uv_sem_init(&semaphore, 0));
  start_threads(1, wait_for_semaphore);
  for (int i = 0; i < 10; i++) {
    OK(pthread_kill(threads[0], SIGUSR1));
    uv_sleep(1);
  }
  EQ(finished, 0);
  uv_sem_post(&semaphore);
  join_threads(1);
  EQ(finished, 1);
}
#endif

static void take_a_ticket(void* unused) {
  (void) unused;
  uv_mutex_lock(&mutex);
  uv_sem_post(&semaphore);
  while (guarded == 0) uv_cond_wait(&condition, &mutex);
  guarded--;
  uv_mutex_unlock(&mutex);
}

static void init_condition(void) {
  OK(uv_mutex_init(&mutex));
  OK(uv_sem_init(&semaphore, 0));
  OK(uv_cond_init(&condition));
}

/* Returns with the mutex held and every thread waiting on the condition. */
static void start_waiters(int count, uv_thread_cb entry) {
  init_condition();
  start_threads(count, entry);
  for (int i = 0; i < count; i++) uv_sem_wait(&semaphore);
  uv_sleep(20); /* Time for a wait that ends by itself to do so. */
  uv_mutex_lock(&mutex);
}

static void wake_waiters(int count, uv_thread_cb entry, void (*wake)(uv_cond_t*)) {
  start_waiters(count, entry);
  guarded = count;
  wake(&condition);
  uv_mutex_unlock(&mutex);
  join_threads(count);
  EQ(guarded, 0);
  uv_cond_destroy(&condition);
}

TEST(signal_wakes_a_waiter) {
  wake_waiters(1, take_a_ticket, uv_cond_signal);
}

TEST(broadcast_wakes_every_waiter) {
  wake_waiters(THREADS, take_a_ticket, uv_cond_broadcast);
}

static void take_a_ticket_eventually(void* unused) {
  (void) unused;
  uv_mutex_lock(&mutex);
  uv_sem_post(&semaphore);
  while (guarded == 0) OK(uv_cond_timedwait(&condition, &mutex, UINT64_MAX));
  guarded--;
  uv_mutex_unlock(&mutex);
}

TEST_DIFFERS(the_longest_timeout_waits, "libuv's deadline wraps round, so it times out at once") {
  wake_waiters(1, take_a_ticket_eventually, uv_cond_signal);
}

TEST(a_timed_wait_lasts_its_timeout) {
  init_condition();
  uv_mutex_lock(&mutex);
  EQ(uv_cond_timedwait(&condition, &mutex, 0), UV_ETIMEDOUT);
  uint64_t start = uv_hrtime();
  EQ(uv_cond_timedwait(&condition, &mutex, 20 * MILLISECOND), UV_ETIMEDOUT);
  CHECK(uv_hrtime() - start >= 20 * MILLISECOND);
  check_mutex_is_held();
}

#ifndef _WIN32
static void sleep_for_long(void* unused) {
  (void) unused;
  uv_sleep(UINT32_MAX);
}

static void wait_an_hour(void* unused) {
  (void) unused;
  uv_mutex_lock(&mutex);
  for (;;) uv_cond_timedwait(&condition, &mutex, UINT64_C(3600000) * MILLISECOND);
}

static void join_main_thread(void* main_thread) {
  uv_thread_join(main_thread);
}

TEST(every_wait_can_be_cancelled) {
  const uv_thread_cb waits[] = {wait_for_semaphore, take_a_ticket, wait_an_hour, sleep_for_long,
                                join_main_thread};
  uv_thread_t self = uv_thread_self();
  for (size_t i = 0; i < COUNT(waits); i++) {
    void* result;
    init_condition();
    OK(uv_thread_create(&threads[0], waits[i], &self));
    OK(pthread_cancel(threads[0]));
    OK(pthread_join(threads[0], &result));
    CHECK(result == PTHREAD_CANCELED);
  }
}
#endif

static atomic_int arrivals, chosen;

static void meet_repeatedly(void* unused) {
  (void) unused;
  for (int round = 1; round <= 50; round++) {
    arrivals++;
    chosen += uv_barrier_wait(&barrier);
    CHECK(arrivals >= round * THREADS);
  }
}

TEST(a_barrier_chooses_one_thread_each_round) {
  EQ(uv_barrier_init(&barrier, 0), UV_EINVAL);
  OK(uv_barrier_init(&barrier, THREADS));
  start_threads(THREADS, meet_repeatedly);
  join_threads(THREADS);
  EQ(chosen, 50);
  uv_barrier_destroy(&barrier);
}

static void meet_and_free(void* shared) {
  if (uv_barrier_wait(shared) == 0) return;
  uv_barrier_destroy(shared);
  memset(shared, 0xff, sizeof(uv_barrier_t));
}

TEST(the_chosen_thread_may_destroy_the_barrier_at_once) {
  for (int round = 0; round < 20; round++) {
    OK(uv_barrier_init(&barrier, THREADS));
    for (int i = 0; i < THREADS; i++) OK(uv_thread_create(&threads[i], meet_and_free, &barrier));
    join_threads(THREADS);
  }
}
