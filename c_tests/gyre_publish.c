/* GYRE_MONITOR: what a process that publishes its figures has, and what it leaves. */
#include <limits.h>
#include <link.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "child.h"
#include "observe.h"
#include "stderr.h"
#include "tasks.h"

static const char PAGE_LINK[] = "/memfd:gyre-monitor (deleted)";

/* Counts the descriptors whose link starts with `prefix`. `status` describes the last. */
static int count_descriptors(const char* prefix, struct stat* status) {
  int count = 0;
  DIR* directory = opendir("/proc/self/fd");
  for (struct dirent* entry; (entry = readdir(directory)) != NULL;) {
    char target[PATH_MAX] = "";
    if (readlinkat(dirfd(directory), entry->d_name, target, sizeof(target) - 1) < 0) continue;
    if (strncmp(target, prefix, strlen(prefix)) != 0) continue;
    OK(fstat(atoi(entry->d_name), status));
    count++;
  }
  OK(closedir(directory));
  return count;
}

static int is_publishing(void) {
  struct stat status;
  gyre_loop_stats_t stats;
  idle_for(1);
  OK(gyre_loop_stats(test_loop(), &stats));
  int pages = count_descriptors(PAGE_LINK, &status);
  EQ(pages, stats.callbacks > 0);
  return pages;
}

static const char* setting;
static int expected;

static void check_setting(void) {
  OK(setting ? setenv("GYRE_MONITOR", setting, 1) : unsetenv("GYRE_MONITOR"));
  EQ(is_publishing(), expected);
}

static void check_setting_in_a_fork(void) {
  run_forked(check_setting);
}

/* Returns what was printed on stderr. */
static const char* expect_publishing(const char* value, int publishes) {
  setting = value;
  expected = publishes;
  return stderr_of(check_setting_in_a_fork);
}

TEST(the_setting_is_read_as_people_type_it) {
  const char* on[] = {"1", " 1 ", "1\r", "on", "TRUE", "Yes\n"};
  const char* off[] = {NULL, "", " ", "0", "0\r", "OFF", "false", "No"};
  for (size_t i = 0; i < COUNT(on); i++) STREQ(expect_publishing(on[i], 1), "");
  for (size_t i = 0; i < COUNT(off); i++) STREQ(expect_publishing(off[i], 0), "");
}

TEST(any_other_value_gets_one_line_and_no_monitoring) {
  const char* values[] = {"2", "maybe", "1\n1", "\033[2J", "\xff"};
  for (size_t i = 0; i < COUNT(values); i++) {
    const char* printed = expect_publishing(values[i], 0);
    CHECK(is_one_line(printed) && strstr(printed, "GYRE_MONITOR") && !strchr(printed, '\033'));
  }
}

static void publish_several_loops(void) {
  enum { LOOPS = 4, MOST_BYTES_PER_LOOP = 256 << 10 };
  struct stat status;
  uv_loop_t loops[LOOPS - 1];
  int threads = thread_count(), sockets = count_descriptors("socket:", &status);
  OK(setenv("GYRE_MONITOR", "1", 1));
  CHECK(is_publishing());
  for (size_t i = 0; i < COUNT(loops); i++) OK(uv_loop_init(&loops[i]));
  EQ(thread_count(), threads);
  EQ(count_descriptors("socket:", &status), sockets);
  EQ(count_descriptors(PAGE_LINK, &status), 1);
  EQ(status.st_mode & 0777, 0600);
  EQ(status.st_nlink, 0);
  CHECK(status.st_blocks * 512 < LOOPS * MOST_BYTES_PER_LOOP);
  for (size_t i = 0; i < COUNT(loops); i++) OK(uv_loop_close(&loops[i]));
}

/* A file with no name vanishes with its last user, however that one ends. */
TEST(it_takes_no_thread_and_no_socket_and_only_a_private_nameless_file) {
  run_forked(publish_several_loops);
  EQ(count_directory_entries("."), 0);
}

enum { RACERS = 4 };
static atomic_int racers_ready;

static void make_a_loop_with_the_others(void* unused) {
  uv_loop_t loop;
  (void) unused;
  racers_ready++;
  while (racers_ready < RACERS) sched_yield();
  OK(uv_loop_init(&loop));
  OK(uv_loop_close(&loop));
}

static void race_for_the_first_loop(void) {
  uv_thread_t threads[RACERS];
  OK(setenv("GYRE_MONITOR", "1", 1));
  for (int i = 0; i < RACERS; i++) OK(uv_thread_create(&threads[i], make_a_loop_with_the_others, NULL));
  for (int i = 0; i < RACERS; i++) OK(uv_thread_join(&threads[i]));
  EQ(is_publishing(), 1);
}

TEST(threads_that_make_their_first_loops_at_once_share_one_arena) {
  for (int round = 0; round < 10; round++) run_forked(race_for_the_first_loop);
}

static void limit_file_sizes(void) {
  OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}));
  OK(setenv("GYRE_MONITOR", "1", 1));
  CHECK(!is_publishing());
}

static void limit_file_sizes_in_a_fork(void) {
  run_forked(limit_file_sizes);
}

TEST(a_low_limit_on_file_size_gets_one_line_and_no_monitoring) {
  const char* printed = stderr_of(limit_file_sizes_in_a_fork);
  CHECK(is_one_line(printed) && strstr(printed, "GYRE_MONITOR") && strstr(printed, "too large"));
}

/* The loop's own two descriptors take 0 and 1. */
static void publish_without_stdio(void) {
  OK(setenv("GYRE_MONITOR", "1", 1));
  for (int fd = 0; fd <= STDERR_FILENO; fd++) OK(close(fd));
  CHECK(is_publishing());
  EQ(write(STDERR_FILENO, "not for the arena", 17), -1);
}

TEST(the_arena_never_stands_in_for_a_closed_stderr) {
  run_forked(publish_without_stdio);
}

static void reuse_pages(void) {
  OK(setenv("GYRE_MONITOR", "1", 1));
  for (int i = 0; i < 1100; i++) {
    uv_loop_t loop;
    OK(uv_loop_init(&loop));
    OK(uv_loop_close(&loop));
  }
  CHECK(is_publishing());
}

TEST(a_closed_loop_gives_its_page_back) {
  run_forked(reuse_pages);
}

static void run_inherited_loop(void) {
  OK(uv_loop_fork(test_loop()));
  CHECK(is_publishing());
}

static void fork_while_publishing(void) {
  gyre_loop_stats_t before, after;
  OK(setenv("GYRE_MONITOR", "1", 1));
  CHECK(is_publishing());
  OK(gyre_loop_stats(test_loop(), &before));
  run_forked(run_inherited_loop);
  OK(gyre_loop_stats(test_loop(), &after));
  EQ(after.callbacks, before.callbacks);
}

TEST(a_forked_child_leaves_its_parents_page_alone) {
  run_forked(fork_while_publishing);
}

static uv_sem_t walk_has_begun, walk_may_end;

static int linger(struct dl_phdr_info* object, size_t size, void* unused) {
  (void) object, (void) size, (void) unused;
  uv_sem_post(&walk_has_begun);
  uv_sem_wait(&walk_may_end);
  return 1;
}

static void walk_libraries(void* unused) {
  dl_iterate_phdr(linger, unused);
}

static void take_2_ms(uv_timer_t* timer) {
  uv_sleep(2);
  uv_close((uv_handle_t*) timer, NULL);
}

static void run_and_name_a_slow_callback(void) {
  uv_timer_t timer;
  char name[PATH_MAX];
  size_t size = sizeof(name);
  alarm(30);
  OK(uv_loop_fork(test_loop()));
  OK(uv_timer_init(test_loop(), &timer));
  OK(uv_timer_start(&timer, take_2_ms, 0, 0));
  OK(uv_run(test_loop(), UV_RUN_DEFAULT));
  OK(gyre_function_name(take_2_ms, name, &size));
  STREQ(name, "take_2_ms");
  /* A leak checker would walk the libraries too. */
  _exit(0);
}

static void fork_during_a_walk(void) {
  uv_thread_t walker;
  OK(setenv("GYRE_MONITOR", "1", 1));
  CHECK(is_publishing());
  OK(uv_sem_init(&walk_has_begun, 0));
  OK(uv_sem_init(&walk_may_end, 0));
  OK(uv_thread_create(&walker, walk_libraries, NULL));
  uv_sem_wait(&walk_has_begun);
  run_forked(run_and_name_a_slow_callback);
  uv_sem_post(&walk_may_end);
  OK(uv_thread_join(&walker));
}

/* Profilers and backtraces walk the loaded libraries, under a lock that a child inherits for good. */
TEST(a_forked_child_runs_though_another_thread_held_the_loaders_lock) {
  run_forked(fork_during_a_walk);
}

static void offer_an_ordinary_file_as_the_arena(void) {
  OK(setenv("GYRE_MONITOR_ARENA", "notes", 1));
  OK(setenv("GYRE_MONITOR", "1", 1));
  CHECK(is_publishing());
}

TEST(a_file_that_is_no_arena_is_left_alone) {
  write_file("notes", "mine");
  run_forked(offer_an_ordinary_file_as_the_arena);
  STREQ(file_text("notes"), "mine");
}

HELPER(privileged) {
  STREQ(getenv("GYRE_MONITOR"), "1");
  CHECK(getegid() != getgid());
  /* Leak checkers cannot attach to such a process. */
  _exit(is_publishing());
}

/* The kernel flags this start as it does that of a setuid or setgid file. */
static void start_with_another_group(void) {
  OK(setenv("GYRE_MONITOR", "1", 1));
  OK(setegid(NOBODY));
  OK(execv(test_program(), SELF("privileged")));
}

TEST(a_privileged_program_ignores_the_setting) {
  if (geteuid() != 0) skip("root");
  run_forked(start_with_another_group);
}
