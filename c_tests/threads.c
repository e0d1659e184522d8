/* Threads: starting, stacks, names, priorities, affinity, keys and uv_once. */
#ifndef _WIN32
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#endif

#include "test.h"

enum { KIB = 1024, MIB = 1024 * KIB };

static void run_thread(uv_thread_cb entry, void* argument) {
  uv_thread_t thread;
  OK(uv_thread_create(&thread, entry, argument));
  OK(uv_thread_join(&thread));
}

static void note_self(void* self) {
  *(uv_thread_t*) self = uv_thread_self();
}

TEST(a_thread_knows_itself) {
  uv_thread_t thread, seen, main_thread = uv_thread_self();
  OK(uv_thread_create(&thread, note_self, &seen));
  uv_thread_t created = thread; /* On Windows, joining clears it. */
  OK(uv_thread_join(&thread));
  CHECK(uv_thread_equal(&created, &seen));
  CHECK(!uv_thread_equal(&created, &main_thread));
#ifdef __GLIBC__ /* musl would wait for ever. */
  EQ(uv_thread_join(&main_thread), -EDEADLK);
#endif
}

#ifdef _WIN32
static void leave_early(void* unused) {
  (void) unused;
  ExitThread(7);
}

TEST(a_thread_is_a_handle_and_may_leave_early) {
  uv_thread_t thread;
  DWORD status;
  OK(uv_thread_create(&thread, leave_early, NULL));
  EQ(WaitForSingleObject(thread, INFINITE), WAIT_OBJECT_0);
  CHECK(GetExitCodeThread(thread, &status));
  EQ(status, 7);
  OK(uv_thread_join(&thread));
  EQ(uv_thread_join(&thread), UV_EBADF);
}
#else
static uv_sem_t started, released;

static void wait_for_release(void* unused) {
  (void) unused;
  uv_sem_post(&started);
  uv_sem_wait(&released);
}

static uv_thread_t start_waiting_thread(void) {
  uv_thread_t thread;
  OK(uv_sem_init(&started, 0));
  OK(uv_sem_init(&released, 0));
  OK(uv_thread_create(&thread, wait_for_release, NULL));
  uv_sem_wait(&started);
  return thread;
}

TEST(a_detached_thread_cannot_be_joined) {
  uv_thread_t thread = start_waiting_thread();
  OK(uv_thread_detach(&thread));
  EQ(uv_thread_join(&thread), UV_EINVAL);
}

static void leave_early(void* result) {
  pthread_exit(result);
}

TEST(pthread_exit_ends_only_its_thread) {
  uv_thread_t thread;
  void* result;
  OK(uv_thread_create(&thread, leave_early, &thread));
  OK(pthread_join(thread, &result));
  CHECK(result == &thread);
}
#endif

#ifdef _WIN32
static void note_stack_size(void* size) {
  ULONG_PTR low, high;
  GetCurrentThreadStackLimits(&low, &high);
  *(size_t*) size = high - low;
}
#else
static void note_stack_size(void* size) {
  pthread_attr_t attributes;
  OK(pthread_getattr_np(pthread_self(), &attributes));
  OK(pthread_attr_getstacksize(&attributes, size));
  OK(pthread_attr_destroy(&attributes));
}
#endif

static size_t stack_size_given(int flags, size_t requested) {
  uv_thread_options_t options = {flags, requested};
  uv_thread_t thread;
  size_t size;
  OK(uv_thread_create_ex(&thread, &options, note_stack_size, &size));
  OK(uv_thread_join(&thread));
  return size;
}

/* Sizes ascend in these tests, because the C library reuses a larger stack for a smaller request. */
TEST(requested_stack_sizes_are_honoured) {
  const size_t sizes[] = {1, 300 * KIB + 1, MIB, 16 * MIB + 7};
  for (size_t i = 0; i < COUNT(sizes); i++) {
    size_t size = stack_size_given(UV_THREAD_HAS_STACK_SIZE, sizes[i]);
    CHECK(size >= sizes[i] && size <= sizes[i] + MIB);
  }
}

#ifdef _WIN32
TEST(the_default_stack_is_as_large_as_the_main_threads) {
  size_t main_size;
  note_stack_size(&main_size);
  EQ(stack_size_given(UV_THREAD_HAS_STACK_SIZE, 0), main_size);
  EQ(stack_size_given(UV_THREAD_NO_FLAGS, 16 * MIB), main_size);
}
#else
static void limit_stack(rlim_t size) {
  struct rlimit limit;
  OK(getrlimit(RLIMIT_STACK, &limit));
  limit.rlim_cur = size;
  if (setrlimit(RLIMIT_STACK, &limit) != 0) skip("a higher stack limit");
}

TEST(the_default_stack_follows_the_stack_limit) {
  size_t size;
  limit_stack(3 * MIB + 1);
  run_thread(note_stack_size, &size);
  EQ(size, 3 * MIB);
  EQ(stack_size_given(UV_THREAD_HAS_STACK_SIZE, 0), 3 * MIB);
  EQ(stack_size_given(UV_THREAD_NO_FLAGS, 16 * MIB), 3 * MIB);
}

TEST(an_unlimited_stack_gives_threads_two_mebibytes) {
  limit_stack(RLIM_INFINITY);
  EQ(stack_size_given(UV_THREAD_NO_FLAGS, 0), 2 * MIB);
}
#endif

TEST_DIFFERS(an_impossible_stack_is_refused, "libuv rounds the size past zero and gives the smallest stack") {
  uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, SIZE_MAX};
  uv_thread_t thread;
  EQ(uv_thread_create_ex(&thread, &options, leave_early, NULL), UV_EINVAL);
}

TEST(names_are_cut_to_fit) {
#ifdef _WIN32
  const char *whole = "caf\xc3\xa9-0123456789abcdef", *kept = whole;
#else
  const char *whole = "caf\xe9-0123456789abcdef", *kept = "caf\xe9-0123456789";
#endif
  uv_thread_t self = uv_thread_self();
  OK(uv_thread_setname(whole));
  for (size_t size = 1; size <= 18; size++) {
    char name[20];
    size_t length = size <= strlen(kept) ? size - 1 : strlen(kept);
    memset(name, '#', sizeof(name));
    OK(uv_thread_getname(&self, name, size));
    EQ(strlen(name), length);
    OK(memcmp(name, kept, length));
    EQ(name[size], '#');
  }
}

TEST(names_need_a_string_and_a_buffer) {
  uv_thread_t self = uv_thread_self();
  char name[16];
  EQ(uv_thread_setname(NULL), UV_EINVAL);
  EQ(uv_thread_getname(&self, NULL, sizeof(name)), UV_EINVAL);
  EQ(uv_thread_getname(&self, name, 0), UV_EINVAL);
}

#ifdef _WIN32
TEST(the_priorities_are_those_of_windows) {
  int priority;
  for (int level = UV_THREAD_PRIORITY_LOWEST; level <= UV_THREAD_PRIORITY_HIGHEST; level++) {
    OK(uv_thread_setpriority(uv_thread_self(), level));
    OK(uv_thread_getpriority(uv_thread_self(), &priority));
    CHECK(priority == level && GetThreadPriority(GetCurrentThread()) == level);
  }
  EQ(uv_thread_getpriority(NULL, &priority), UV_ESRCH);
}

TEST(affinity_pins_a_thread) {
  char before[64], pinned[64] = {0}, seen[64];
  uv_thread_t self = uv_thread_self();
  int cpu = 0;
  EQ(uv_cpumask_size(), sizeof(before));
  EQ(uv_thread_setaffinity(&self, pinned, NULL, sizeof(pinned)), UV_EINVAL);
  OK(uv_thread_getaffinity(&self, before, sizeof(before)));
  while (!before[cpu]) cpu++;
  pinned[cpu] = 1;
  OK(uv_thread_setaffinity(&self, pinned, seen, sizeof(pinned)));
  OK(memcmp(seen, before, sizeof(seen)));
  OK(uv_thread_getaffinity(&self, seen, sizeof(seen)));
  OK(memcmp(seen, pinned, sizeof(seen)));
  EQ(uv_thread_getcpu(), cpu);
}
#else
TEST(another_threads_name_can_be_read) {
  char name[16];
  OK(uv_thread_setname("inherited"));
  uv_thread_t thread = start_waiting_thread();
  OK(uv_thread_setname("main"));
  OK(uv_thread_getname(&thread, name, sizeof(name)));
  STREQ(name, "inherited");
}

TEST(a_threads_own_priority_is_its_nice_value) {
  int priority;
  if (getpriority(PRIO_PROCESS, 0) > 2) skip("a nice value of 2 or less");
  OK(uv_thread_setpriority(uv_thread_self(), UV_THREAD_PRIORITY_BELOW_NORMAL));
  OK(uv_thread_getpriority(uv_thread_self(), &priority));
  EQ(priority, 2);
  OK(uv_thread_setpriority(uv_thread_self(), UV_THREAD_PRIORITY_LOWEST));
  EQ(getpriority(PRIO_PROCESS, 0), 4);
  EQ(uv_thread_setpriority(uv_thread_self(), UV_THREAD_PRIORITY_LOWEST - 1), UV_EINVAL);
  EQ(uv_thread_setpriority(uv_thread_self(), UV_THREAD_PRIORITY_HIGHEST + 1), UV_EINVAL);
  EQ(uv_thread_getpriority(uv_thread_self(), NULL), UV_EINVAL);
}

TEST(an_ordinary_thread_has_one_priority_for_others) {
  int priority = -1;
  uv_thread_t thread = start_waiting_thread();
  OK(uv_thread_setpriority(thread, UV_THREAD_PRIORITY_LOWEST));
  OK(uv_thread_getpriority(thread, &priority));
  EQ(priority, 0);
}

TEST(real_time_priorities_span_the_policys_range) {
  const int expected[] = {1, 25, 50, 74, 99};
  uv_thread_t thread = start_waiting_thread();
  struct sched_param highest = {.sched_priority = 99};
  if (pthread_setschedparam(thread, SCHED_RR, &highest) != 0) skip("real-time scheduling");
  for (int level = UV_THREAD_PRIORITY_LOWEST; level <= UV_THREAD_PRIORITY_HIGHEST; level++) {
    int priority;
    OK(uv_thread_setpriority(thread, level));
    OK(uv_thread_getpriority(thread, &priority));
    EQ(priority, expected[level - UV_THREAD_PRIORITY_LOWEST]);
  }
}
#endif

#ifdef __linux__
TEST(affinity_pins_a_thread) {
  static char before[CPU_SETSIZE], pinned[CPU_SETSIZE], seen[CPU_SETSIZE + 1];
  uv_thread_t self = uv_thread_self();
  int cpu = uv_thread_getcpu();
  EQ(uv_cpumask_size(), CPU_SETSIZE);
  OK(uv_thread_getaffinity(&self, before, CPU_SETSIZE));
  EQ(before[cpu], 1);

  pinned[cpu] = 1;
  OK(uv_thread_setaffinity(&self, pinned, seen, CPU_SETSIZE));
  OK(memcmp(seen, before, CPU_SETSIZE));
  memset(seen, '#', sizeof(seen));
  OK(uv_thread_getaffinity(&self, seen, sizeof(seen)));
  OK(memcmp(seen, pinned, CPU_SETSIZE));
  EQ(seen[CPU_SETSIZE], '#');
  EQ(uv_thread_getcpu(), cpu);
  EQ(uv_available_parallelism(), 1);
}

TEST(affinity_refuses_short_and_empty_masks) {
  static char mask[CPU_SETSIZE];
  uv_thread_t self = uv_thread_self();
  EQ(uv_thread_setaffinity(&self, mask, NULL, CPU_SETSIZE), UV_EINVAL);
  memset(mask, 1, sizeof(mask));
  EQ(uv_thread_setaffinity(&self, mask, NULL, CPU_SETSIZE - 1), UV_EINVAL);
  EQ(uv_thread_getaffinity(&self, mask, CPU_SETSIZE - 1), UV_EINVAL);
}
#endif

static void overwrite_key(void* key) {
  CHECK(uv_key_get(key) == NULL);
  uv_key_set(key, &key);
  CHECK(uv_key_get(key) == &key);
}

TEST(keys_hold_a_value_per_thread) {
  uv_key_t key;
  OK(uv_key_create(&key));
  uv_key_set(&key, &key);
  run_thread(overwrite_key, &key);
  CHECK(uv_key_get(&key) == &key);
  uv_key_delete(&key);
}

TEST(keys_run_out_and_come_back) {
  uv_key_t key, last;
  int status;
  while ((status = uv_key_create(&key)) == 0) last = key;
#ifdef _WIN32
  EQ(status, UV_ENOMEM);
#else
  EQ(status, UV_EAGAIN);
#endif
  uv_key_delete(&last);
  OK(uv_key_create(&key));
}

static uv_once_t once = UV_ONCE_INIT;
static int initialisations;

static void initialise_slowly(void) {
  uv_sleep(10);
  initialisations++;
}

static void need_initialisation(void* unused) {
  (void) unused;
  uv_once(&once, initialise_slowly);
  EQ(initialisations, 1);
}

TEST(once_runs_once_and_makes_the_others_wait) {
  uv_thread_t threads[4];
  for (size_t i = 0; i < COUNT(threads); i++) OK(uv_thread_create(&threads[i], need_initialisation, NULL));
  for (size_t i = 0; i < COUNT(threads); i++) OK(uv_thread_join(&threads[i]));
}

#ifndef _WIN32
static void abandon_initialisation(void) {
  pthread_exit(NULL);
}

static void exit_inside_once(void* unused) {
  (void) unused;
  uv_once(&once, abandon_initialisation);
}

TEST(an_abandoned_once_runs_again) {
  run_thread(exit_inside_once, NULL);
  need_initialisation(NULL);
}
#endif
