/* What the library says about this machine and process, against the C library's answers. */
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <time.h>

#include "sized_text.h"

enum { UNKNOWN_ID = 1234567890, MIB = 1 << 20, MILLISECOND = 1000000, SECOND = 1000 * MILLISECOND };

TEST(the_system_is_named_as_uname_names_it) {
  struct utsname expected;
  uv_utsname_t names;
  OK(uname(&expected));
  OK(uv_os_uname(&names));
  STREQ(names.sysname, expected.sysname);
  STREQ(names.release, expected.release);
  STREQ(names.version, expected.version);
  STREQ(names.machine, expected.machine);
  EQ(uv_os_uname(NULL), UV_EINVAL);
  check_sized_text(uv_os_gethostname, expected.nodename);
}

TEST(process_ids_and_descriptors_are_the_systems) {
  EQ(uv_os_getpid(), getpid());
  EQ(uv_os_getppid(), getppid());
  EQ(uv_get_osfhandle(7), 7);
  EQ(uv_open_osfhandle(7), 7);
}

TEST(the_process_priority_is_its_nice_value) {
  int priority;
  OK(uv_os_setpriority(0, UV_PRIORITY_LOW));
  EQ(getpriority(PRIO_PROCESS, 0), UV_PRIORITY_LOW);
  OK(uv_os_getpriority(getpid(), &priority));
  EQ(priority, UV_PRIORITY_LOW);
  EQ(uv_os_setpriority(0, UV_PRIORITY_LOW + 1), UV_EINVAL);
  EQ(uv_os_setpriority(0, UV_PRIORITY_HIGHEST - 1), UV_EINVAL);
  EQ(uv_os_getpriority(0, NULL), UV_EINVAL);
  EQ(uv_os_getpriority(UNKNOWN_ID, &priority), UV_ESRCH);
}

TEST(a_priority_of_minus_one_is_not_an_error) {
  int priority;
  if (uv_os_setpriority(0, -1) == UV_EACCES) skip("the right to raise priorities");
  errno = EPERM;
  OK(uv_os_getpriority(0, &priority));
  EQ(priority, -1);
}

static void check_and_free_user(uv_passwd_t* user, const struct passwd* expected) {
  STREQ(user->username, expected->pw_name);
  STREQ(user->homedir, expected->pw_dir);
  STREQ(user->shell, expected->pw_shell);
  EQ(user->uid, expected->pw_uid);
  EQ(user->gid, expected->pw_gid);
  uv_os_free_passwd(user);
  CHECK(user->username == NULL && user->homedir == NULL && user->shell == NULL);
  uv_os_free_passwd(user);
}

TEST(users_come_from_the_user_database) {
  uv_passwd_t user;
  OK(uv_os_get_passwd2(&user, 0));
  check_and_free_user(&user, getpwuid(0));
  if (getpwuid(geteuid()) == NULL) skip("an entry in the user database");
  OK(uv_os_get_passwd(&user));
  check_and_free_user(&user, getpwuid(geteuid()));
}

TEST(groups_come_from_the_group_database) {
  uv_group_t group;
  OK(uv_os_get_group(&group, 0));
  STREQ(group.groupname, getgrgid(0)->gr_name);
  EQ(group.gid, 0);
  uv_os_free_group(&group);
  CHECK(group.groupname == NULL && group.members == NULL);
  uv_os_free_group(&group);
}

TEST(unknown_users_and_groups_are_errors) {
  uv_passwd_t user;
  uv_group_t group;
  EQ(uv_os_get_passwd2(&user, UNKNOWN_ID), UV_ENOENT);
  EQ(uv_os_get_group(&group, UNKNOWN_ID), UV_ENOENT);
  EQ(uv_os_get_passwd(NULL), UV_EINVAL);
  EQ(uv_os_get_passwd2(NULL, 0), UV_EINVAL);
  EQ(uv_os_get_group(NULL, 0), UV_EINVAL);
  uv_os_free_passwd(NULL);
  uv_os_free_group(NULL);
}

static void touch_memory(size_t size) {
  char* memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(memory != MAP_FAILED);
  memset(memory, 1, size);
}

TEST(the_resident_set_grows_with_use) {
  size_t before, after;
  OK(uv_resident_set_memory(&before));
  touch_memory(32 * MIB);
  OK(uv_resident_set_memory(&after));
  CHECK(after >= before + 16 * MIB);
}

static void note_thread_usage(void* usage) {
  OK(uv_getrusage_thread(usage));
}

TEST(usage_is_counted_per_process_and_per_thread) {
  struct rusage before, after;
  uv_rusage_t process, fresh_thread;
  uv_thread_t thread;
  touch_memory(32 * MIB);
  OK(uv_thread_create(&thread, note_thread_usage, &fresh_thread));
  OK(uv_thread_join(&thread));
  OK(getrusage(RUSAGE_SELF, &before));
  OK(uv_getrusage(&process));
  OK(getrusage(RUSAGE_SELF, &after));
  CHECK(before.ru_minflt <= (long) process.ru_minflt && (long) process.ru_minflt <= after.ru_minflt);
  CHECK(process.ru_maxrss > 16 * 1024 && process.ru_maxrss < 16 * MIB);
  CHECK(!timercmp(&process.ru_utime, &before.ru_utime, <));
  CHECK(!timercmp(&process.ru_utime, &after.ru_utime, >));
  CHECK(fresh_thread.ru_minflt < process.ru_minflt);
}

static int64_t read_clock(clockid_t clock) {
  struct timespec now;
  OK(clock_gettime(clock, &now));
  return now.tv_sec * SECOND + now.tv_nsec;
}

static int64_t read_uv_clock(uv_clock_id clock) {
  uv_timespec64_t now;
  OK(uv_clock_gettime(clock, &now));
  return now.tv_sec * SECOND + now.tv_nsec;
}

TEST(the_monotonic_clocks_agree) {
  int64_t first = read_clock(CLOCK_MONOTONIC);
  int64_t second = uv_hrtime();
  int64_t third = read_uv_clock(UV_CLOCK_MONOTONIC);
  CHECK(first <= second && second <= third && third <= read_clock(CLOCK_MONOTONIC));
}

TEST(the_wall_clocks_agree) {
  uv_timeval64_t day;
  int64_t first = read_clock(CLOCK_REALTIME);
  int64_t second = read_uv_clock(UV_CLOCK_REALTIME);
  OK(uv_gettimeofday(&day));
  int64_t microseconds = day.tv_sec * 1000000 + day.tv_usec;
  CHECK(first <= second && second / 1000 <= microseconds);
  CHECK(microseconds <= read_clock(CLOCK_REALTIME) / 1000);
}

TEST(clocks_refuse_bad_arguments) {
  uv_timespec64_t now;
  EQ(uv_clock_gettime((uv_clock_id) 2, &now), UV_EINVAL);
  EQ(uv_clock_gettime((uv_clock_id) 2, NULL), UV_EFAULT);
  EQ(uv_gettimeofday(NULL), UV_EINVAL);
}

#ifdef __linux__
static volatile sig_atomic_t interruptions;

static void count_interruption(int number) {
  (void) number;
  interruptions++;
}

TEST(signals_do_not_shorten_a_sleep) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
  timer_t timer;
  OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_interruption}, NULL));
  OK(timer_create(CLOCK_MONOTONIC, &event, &timer));
  OK(timer_settime(timer, 0, &(struct itimerspec){{0, 5 * MILLISECOND}, {0, 5 * MILLISECOND}}, NULL));
  uint64_t start = uv_hrtime();
  uv_sleep(40);
  CHECK(uv_hrtime() - start >= 40 * MILLISECOND);
  CHECK(interruptions > 0);
  OK(timer_delete(timer));
}
#endif

TEST(memory_figures_are_ordered) {
  EQ(uv_get_total_memory(), (uint64_t) sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  CHECK(uv_get_free_memory() > 0 && uv_get_free_memory() < uv_get_total_memory());
  CHECK(uv_get_available_memory() < uv_get_total_memory());
}

TEST(every_online_cpu_is_described) {
  uv_cpu_info_t* cpus;
  int count;
  OK(uv_cpu_info(&cpus, &count));
  EQ(count, sysconf(_SC_NPROCESSORS_ONLN));
  for (int i = 0; i < count; i++) CHECK(cpus[i].model[0] != '\0');
  CHECK(uv_available_parallelism() >= 1 && uv_available_parallelism() <= (unsigned) count);
  uv_free_cpu_info(cpus, count);
}
