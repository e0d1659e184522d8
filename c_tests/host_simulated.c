/* Machines that this one is not, made of files in a private mount namespace. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "spinning.h"

#define CGROUP "/sys/fs/cgroup"
#define V1_UNLIMITED "9223372036854771712\n"

static const uint64_t FREE = 500000 * 1024;
static const char* const REPLACED[] = {"/proc", "/sys", "/etc"};

static void put(const char* path, const char* text) {
  for (const char* slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
    char* directory = strndup(path, slash - path);
    CHECK(mkdir(directory, 0700) == 0 || errno == EEXIST);
    free(directory);
  }
  FILE* file = fopen(path, "w");
  CHECK(file != NULL && fputs(text, file) >= 0);
  OK(fclose(file));
}

static int enter_mount_namespace(void) {
  char user[32], group[32];
  snprintf(user, sizeof(user), "0 %u 1", geteuid());
  snprintf(group, sizeof(group), "0 %u 1", getegid());
  if (unshare(CLONE_NEWNS) != 0) {
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0 || access("/proc/self/uid_map", W_OK) != 0) return 0;
    if (mount(NULL, "/", "none", MS_REC | MS_PRIVATE, NULL) != 0) return 0;
    put("/proc/self/setgroups", "deny");
    put("/proc/self/uid_map", user);
    put("/proc/self/gid_map", group);
  }
  return mount(NULL, "/", "none", MS_REC | MS_PRIVATE, NULL) == 0;
}

static void simulate(void (*body)(void)) {
  if (!enter_mount_namespace()) skip("a mount namespace");
  for (size_t i = 0; i < COUNT(REPLACED); i++) OK(mount("none", REPLACED[i], "tmpfs", 0, NULL));
  put("/proc/meminfo", "MemTotal:  1000000 kB\nMemFree:  7 kB\nMemAvailable:   500000 kB\n");
  body();
  for (size_t i = 0; i < COUNT(REPLACED); i++) OK(umount2(REPLACED[i], MNT_DETACH));
}

#define SIMULATION_DIFFERS(name, why) \
  static void name(void);             \
  TEST_DIFFERS(name, why) {           \
    simulate(name);                   \
  }                                   \
  static void name(void)
#define SIMULATION(name) SIMULATION_DIFFERS(name, NULL)

static void check_memory(uint64_t constrained, uint64_t available) {
  EQ(uv_get_constrained_memory(), constrained);
  EQ(uv_get_available_memory(), available);
}

SIMULATION(figures_come_from_proc) {
  double load[3], uptime;
  put("/proc/loadavg", "0.25 1.50 12.75 1/100 4242\n");
  put("/proc/uptime", "1234.50 99.00\n");
  uv_loadavg(load);
  CHECK(load[0] == 0.25 && load[1] == 1.5 && load[2] == 12.75);
  OK(uv_uptime(&uptime));
  CHECK(uptime == 1234.5);
  EQ(uv_get_total_memory(), 1000000 * 1024);
  EQ(uv_get_free_memory(), FREE);
}

SIMULATION(without_proc_the_kernel_is_asked) {
  double load[3] = {-1, -1, -1}, uptime;
  uv_cpu_info_t* cpus;
  size_t resident;
  int count;
  OK(unlink("/proc/meminfo"));
  uv_loadavg(load);
  CHECK(load[0] >= 0 && load[1] >= 0 && load[2] >= 0);
  OK(uv_uptime(&uptime));
  CHECK(uptime > 0);
  CHECK(uv_get_free_memory() > 0 && uv_get_free_memory() < uv_get_total_memory());
  EQ(uv_get_constrained_memory(), 0);
  EQ(uv_resident_set_memory(&resident), UV_ENOENT);
  EQ(uv_cpu_info(&cpus, &count), UV_ENOENT);
}

SIMULATION_DIFFERS(without_cgroups_all_free_memory_is_available, "libuv says none is") {
  check_memory(0, FREE);
}

SIMULATION(cpus_keep_their_numbers_when_one_is_offline) {
  uv_cpu_info_t* cpus;
  int count;
  put("/proc/stat", "cpu  9 9 9 9 9 9 9\ncpu0 1 2 3 4 5 6 7\ncpu2 11 12 13 14 15 16 17\nintr 1\n");
  put("/sys/devices/system/cpu/cpu2/cpufreq/scaling_max_freq", "1234567\n");
  OK(uv_cpu_info(&cpus, &count));
  EQ(count, 2);
  STREQ(cpus[1].model, "unknown");
  EQ(cpus[0].speed, 0);
  EQ(cpus[1].speed, 1234);
  struct uv_cpu_times_s expected = {.user = 110, .nice = 120, .sys = 130, .idle = 140, .irq = 160};
  OK(memcmp(&cpus[1].cpu_times, &expected, sizeof(expected)));
  uv_free_cpu_info(cpus, count);
}

SIMULATION(cgroup_v2_limits_memory) {
  put("/proc/self/cgroup", "0::/a/caf\xe9\n");
  put(CGROUP "/a/caf\xe9/memory.max", "max\n");
  put(CGROUP "/a/caf\xe9/memory.high", "max\n");
  put(CGROUP "/a/caf\xe9/memory.current", "100\n");
  check_memory(UINT64_MAX, FREE);
  put(CGROUP "/a/caf\xe9/memory.max", "9000\n");
  check_memory(9000, 8900);
  put(CGROUP "/a/caf\xe9/memory.high", "5000\n");
  check_memory(5000, 4900);
  put(CGROUP "/a/caf\xe9/memory.current", "5001\n");
  check_memory(5000, 0);
}

SIMULATION(cgroup_v1_limits_memory) {
  put("/proc/self/cgroup", "5:pids:/\n4:memory:/a\n0::/\n");
  put(CGROUP "/memory/a/memory.limit_in_bytes", V1_UNLIMITED);
  put(CGROUP "/memory/a/memory.soft_limit_in_bytes", V1_UNLIMITED);
  put(CGROUP "/memory/a/memory.usage_in_bytes", "100\n");
  check_memory(UINT64_MAX, FREE);
  put(CGROUP "/memory/a/memory.limit_in_bytes", "9000\n");
  check_memory(9000, 8900);
  put(CGROUP "/memory/a/memory.soft_limit_in_bytes", "5000\n");
  check_memory(5000, 4900);
}

SIMULATION(a_container_sees_its_cgroup_as_the_root) {
  put("/proc/self/cgroup", "4:memory:/docker/0123abc\n");
  put(CGROUP "/memory/memory.limit_in_bytes", "9000\n");
  put(CGROUP "/memory/memory.soft_limit_in_bytes", V1_UNLIMITED);
  put(CGROUP "/memory/memory.usage_in_bytes", "100\n");
  check_memory(9000, 8900);
}

SIMULATION_DIFFERS(ancestors_limit_memory_too, "libuv reads only the process's own cgroup") {
  put("/proc/self/cgroup", "0::/a/b\n");
  put(CGROUP "/a/b/memory.max", "max\n");
  put(CGROUP "/a/b/memory.current", "100\n");
  put(CGROUP "/a/memory.max", "9000\n");
  put(CGROUP "/a/memory.current", "8000\n");
  check_memory(9000, 1000);
  put(CGROUP "/a/b/memory.max", "5000\n");
  check_memory(5000, 1000);
}

SIMULATION_DIFFERS(no_more_is_available_than_is_free, "libuv counts the whole of the cgroup's allowance") {
  put("/proc/self/cgroup", "0::/\n");
  put(CGROUP "/memory.max", "900000000\n");
  put(CGROUP "/memory.high", "max\n");
  put(CGROUP "/memory.current", "100\n");
  check_memory(900000000, FREE);
}

SIMULATION(resource_limits_constrain_memory) {
  const rlim_t huge = (rlim_t) 1 << 60;
  OK(setrlimit(RLIMIT_AS, &(struct rlimit){huge, huge}));
  EQ(uv_get_constrained_memory(), huge);
  put("/proc/self/cgroup", "0::/\n");
  put(CGROUP "/memory.max", "max\n");
  put(CGROUP "/memory.high", "max\n");
  OK(setrlimit(RLIMIT_DATA, &(struct rlimit){huge / 2, huge}));
  check_memory(huge / 2, FREE);
}

static unsigned usable_cpus(void) {
  cpu_set_t cpus;
  OK(sched_getaffinity(0, sizeof(cpus), &cpus));
  if (CPU_COUNT(&cpus) < 2) skip("two CPUs");
  return CPU_COUNT(&cpus);
}

SIMULATION(cgroup_v2_limits_parallelism) {
  put("/proc/self/cgroup", "0::/a/b\n");
  put(CGROUP "/a/b/cgroup.controllers", "cpu\n");
  put(CGROUP "/a/b/cpu.max", "max 100000\n");
  EQ(uv_available_parallelism(), usable_cpus());
  put(CGROUP "/a/b/cpu.max", "900000000 100000\n");
  EQ(uv_available_parallelism(), usable_cpus());
  put(CGROUP "/a/cpu.max", "199999 100000\n");
  EQ(uv_available_parallelism(), 1);
  put(CGROUP "/a/cpu.max", "1000 100000\n");
  EQ(uv_available_parallelism(), 1);
}

SIMULATION(a_quota_of_one_core_is_not_spent_on_spinning) {
  put("/proc/self/cgroup", "0::/a\n");
  put(CGROUP "/a/cgroup.controllers", "cpu\n");
  put(CGROUP "/a/cpu.max", "100000 100000\n");
  CHECK(!spins_for_a_job());
}

SIMULATION_DIFFERS(cgroup_v1_limits_parallelism, "libuv looks for the quota in the wrong directory") {
  put("/proc/self/cgroup", "4:cpuset:/other\n3:cpu,cpuacct:/a/b\n");
  put(CGROUP "/cpu/a/b/cpu.cfs_quota_us", "-1\n");
  put(CGROUP "/cpu/a/b/cpu.cfs_period_us", "100000\n");
  EQ(uv_available_parallelism(), usable_cpus());
  put(CGROUP "/cpu/a/cpu.cfs_quota_us", "50000\n");
  put(CGROUP "/cpu/a/cpu.cfs_period_us", "50000\n");
  EQ(uv_available_parallelism(), 1);
}

SIMULATION(a_large_group_lists_every_member) {
  enum { MEMBERS = 3000 };
  static char line[MEMBERS * 16] = "caf\xe9:x:77:member0";
  uv_group_t group;
  for (int i = 1; i < MEMBERS; i++) sprintf(line + strlen(line), ",member%d", i);
  put("/etc/group", strcat(line, "\n"));
  OK(uv_os_get_group(&group, 77));
  STREQ(group.groupname, "caf\xe9");
  EQ(group.gid, 77);
  STREQ(group.members[0], "member0");
  STREQ(group.members[MEMBERS - 1], "member2999");
  CHECK(group.members[MEMBERS] == NULL);
  uv_os_free_group(&group);
}
