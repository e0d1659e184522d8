/* Threads: starting, stacks, names, priorities, affinity, keys and uv_once. */
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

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
  OK(uv_thread_join(&thread));
  CHECK(uv_thread_equal(&thread, &seen));
  CHECK(!uv_thread_equal(&thread, &main_thread));
#ifdef __GLIBC__ /* musl would wait for ever. */
  EQ(uv_thread_join(&main_thread), -EDEADLK);
#endif
}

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

static void note_stack_size(void* size) {
  pthread_attr_t attributes;
  OK(pthread_getattr_np(pthread_self(), &attributes));
  OK(pthread_attr_getstacksize(&attributes, size));
  OK(pthread_attr_destroy(&attributes));
}

static size_t stack_size_given(int flags, size_t requested) {
  uv_thread_options_t options = {flags, requested};
  uv_thread_t thread;
  size_t size;
  OK(uv_thread_create_ex(&thread, &options, note_stack_size, &size));
  OK(uv_thread_join(&thread));
  return size;
}

static void limit_stack(rlim_t size) {
  struct rlimit limit;
  OK(getrlimit(RLIMIT_STACK, &limit));
  limit.rlim_cur = size;
  if (setrlimit(RLIMIT_STACK, &limit) != 0) skip("a higher stack limit");
}

/* Sizes ascend in these tests, because the C library reuses a larger stack for a smaller request. */
TEST(requested_stack_sizes_are_honoured) {
  const size_t sizes[] = {1, 300 * KIB + 1, MIB, 16 * MIB + 7};
  for (size_t i = 0; i < COUNT(sizes); i++) {
    size_t size = stack_size_given(UV_THREAD_HAS_STACK_SIZE, sizes[i]);
    CHECK(size >= sizes[i] && size <= sizes[i] + MIB);
  }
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

TEST_DIFFERS(an_impossible_stack_is_refused, "libuv rounds the size past zero and gives the smallest stack") {
  uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, SIZE_MAX};
  uv_thread_t thread;
  EQ(uv_thread_create_ex(&thread, &options, leave_early, NULL), UV_EINVAL);
}

TEST(names_are_cut_to_fit) {
  const char* kept = "caf\xe9-0123456789";
  uv_thread_t self = uv_thread_self();
  OK(uv_thread_setname("caf\xe9-0123456789abcdef"));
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
  EQ(status, UV_EAGAIN);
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
