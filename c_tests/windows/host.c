/* What the library says about this machine and process, against the system's answers. */
#include "network.h"
#include "sized_text.h"

#include <iphlpapi.h>

enum { UNKNOWN_ID = 1234567890, MIB = 1 << 20, MILLISECOND = 1000000 };

TEST_DIFFERS(the_system_is_named, "libuv says MINGW32_NT if mingw built it") {
  uv_utsname_t names;
  char host[UV_MAXHOSTNAMESIZE];
  unsigned major, minor, build;
  OK(uv_os_uname(&names));
  STREQ(names.sysname, "Windows_NT");
  EQ(sscanf(names.release, "%u.%u.%u", &major, &minor, &build), 3);
  CHECK(major >= 10 && strstr(names.version, "Windows") != NULL);
  STREQ(names.machine, "x86_64");
  OK(gethostname(host, sizeof(host)));
  check_sized_text(uv_os_gethostname, host);
}

/* A helper's process has not started Winsock or chosen an error mode of its own. */
HELPER(use_winsock_and_give_the_parents_id) {
  uv_loop_t loop;
  SetErrorMode(0);
  _set_invalid_parameter_handler(NULL);
  OK(uv_loop_init(&loop));
  CHECK(socket(AF_INET, SOCK_DGRAM, 0) != INVALID_SOCKET);
  CHECK(GetErrorMode() & SEM_FAILCRITICALERRORS);
  CHECK(_get_invalid_parameter_handler() != NULL);
  EQ(uv_os_getppid(), atoi(test_argv[3]));
  return 0;
}

HELPER(look_up_without_a_loop) {
  struct addrinfo hints = {.ai_flags = AI_NUMERICHOST};
  uv_getaddrinfo_t request;
  return uv_getaddrinfo(NULL, &request, NULL, "127.0.0.1", NULL, &hints);
}

static intptr_t run_helper(const char* name) {
  char id[16];
  snprintf(id, sizeof(id), "%lu", GetCurrentProcessId());
  return _spawnl(_P_WAIT, test_program(), "helper", "--helper", name, id, NULL);
}

TEST(a_new_process_knows_its_parent_and_gets_winsock_started) {
  EQ(uv_os_getpid(), GetCurrentProcessId());
  OK(run_helper("use_winsock_and_give_the_parents_id"));
  OK(run_helper("look_up_without_a_loop"));
}

TEST(what_a_loop_cannot_do_here_is_refused) {
  EQ(uv_loop_fork(test_loop()), UV_ENOSYS);
  EQ(uv_loop_configure(test_loop(), UV_LOOP_BLOCK_SIGNAL, SIGINT), UV_ENOSYS);
  EQ(uv_loop_configure(test_loop(), UV_LOOP_USE_IO_URING_SQPOLL), UV_ENOSYS);
  EQ(uv_backend_fd(test_loop()), -1);
}

TEST(nice_values_fall_into_priority_classes) {
  int priority;
  OK(uv_os_setpriority(0, UV_PRIORITY_LOW - 1));
  EQ(GetPriorityClass(GetCurrentProcess()), BELOW_NORMAL_PRIORITY_CLASS);
  OK(uv_os_getpriority(uv_os_getpid(), &priority));
  EQ(priority, UV_PRIORITY_BELOW_NORMAL);
  OK(uv_os_setpriority(0, UV_PRIORITY_LOW));
  EQ(GetPriorityClass(GetCurrentProcess()), IDLE_PRIORITY_CLASS);
  EQ(uv_os_setpriority(0, UV_PRIORITY_LOW + 1), UV_EINVAL);
  EQ(uv_os_getpriority(UNKNOWN_ID, &priority), UV_ESRCH);
}

TEST(the_user_has_a_name_and_a_home_but_no_ids) {
  uv_passwd_t user;
  uv_group_t group;
  char name[257];
  DWORD size = sizeof(name);
  OK(uv_os_get_passwd(&user));
  CHECK(GetUserNameA(name, &size));
  STREQ(user.username, name);
  CHECK(GetFileAttributesA(user.homedir) != INVALID_FILE_ATTRIBUTES);
  CHECK(user.shell == NULL && user.uid == (unsigned long) -1 && user.gid == (unsigned long) -1);
  uv_os_free_passwd(&user);
  EQ(uv_os_get_passwd2(&user, 0), UV_ENOTSUP);
  EQ(uv_os_get_group(&group, 0), UV_ENOTSUP);
}

static int64_t microseconds_used(const uv_rusage_t* usage) {
  return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * INT64_C(1000000) + usage->ru_utime.tv_usec +
         usage->ru_stime.tv_usec;
}

static void note_thread_usage(void* usage) {
  OK(uv_getrusage_thread(usage));
}

TEST(memory_and_time_are_counted) {
  size_t before, after;
  uv_rusage_t process, fresh_thread;
  uv_thread_t thread;
  OK(uv_resident_set_memory(&before));
  memset(VirtualAlloc(NULL, 32 * MIB, MEM_COMMIT, PAGE_READWRITE), 1, 32 * MIB);
  OK(uv_resident_set_memory(&after));
  CHECK(after >= before + 16 * MIB);
  do OK(uv_getrusage(&process));
  while (microseconds_used(&process) < 100000);
  CHECK(process.ru_maxrss > 16 * 1024 && process.ru_maxrss < 16 * MIB);
  OK(uv_thread_create(&thread, note_thread_usage, &fresh_thread));
  OK(uv_thread_join(&thread));
  CHECK(microseconds_used(&fresh_thread) < 100000);
}

TEST(the_machine_is_described) {
  MEMORYSTATUSEX memory = {.dwLength = sizeof(memory)};
  uv_cpu_info_t* cpus;
  int count;
  double uptime, load[3] = {1, 1, 1};
  CHECK(GlobalMemoryStatusEx(&memory));
  EQ(uv_get_total_memory(), memory.ullTotalPhys);
  CHECK(uv_get_available_memory() > 0 && uv_get_free_memory() < memory.ullTotalPhys);
  OK(uv_cpu_info(&cpus, &count));
  EQ(count, GetActiveProcessorCount(0));
  for (int i = 0; i < count; i++) CHECK(cpus[i].model[0] != '\0' && cpus[i].cpu_times.idle > 0);
  uv_free_cpu_info(cpus, count);
  CHECK(SetProcessAffinityMask(GetCurrentProcess(), 1));
  EQ(uv_available_parallelism(), 1);
  double earlier = GetTickCount64() / 1000.0;
  OK(uv_uptime(&uptime));
  CHECK(earlier <= uptime && uptime <= GetTickCount64() / 1000.0);
  uv_loadavg(load);
  CHECK(load[0] == 0 && load[1] == 0 && load[2] == 0);
}

TEST(the_clocks_agree_with_the_systems) {
  uv_timespec64_t now;
  uv_timeval64_t day;
  uint64_t first = uv_hrtime();
  OK(uv_clock_gettime(UV_CLOCK_MONOTONIC, &now));
  uint64_t second = now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
  CHECK(first <= second && second <= uv_hrtime());
  int64_t earlier = _time64(NULL);
  OK(uv_clock_gettime(UV_CLOCK_REALTIME, &now));
  OK(uv_gettimeofday(&day));
  CHECK(earlier <= now.tv_sec && now.tv_sec <= day.tv_sec && day.tv_sec <= _time64(NULL) + 1);
}

TEST(a_sleep_is_never_short) {
  for (unsigned millis = 0; millis < 20; millis++) {
    uint64_t start = uv_hrtime();
    uv_sleep(millis);
    CHECK(uv_hrtime() - start >= millis * MILLISECOND);
  }
}

TEST(the_loopback_interface_has_its_addresses_and_masks) {
  uv_interface_address_t* all;
  char address[64], mask[64];
  int count, found = 0;
  OK(uv_interface_addresses(&all, &count));
  for (int i = 0; i < count; i++) {
    OK(uv_ip_name((struct sockaddr*) &all[i].address, address, sizeof(address)));
    OK(uv_ip_name((struct sockaddr*) &all[i].netmask, mask, sizeof(mask)));
    if (strcmp(address, "::1") == 0) STREQ(mask, "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff");
    if (strcmp(address, "127.0.0.1") != 0) continue;
    STREQ(mask, "255.0.0.0");
    CHECK(all[i].is_internal && all[i].name[0] != '\0');
    found++;
  }
  EQ(found, 1);
  uv_free_interface_addresses(all, count);
}

static int name_first_interface(char* buffer, size_t* size) {
  return uv_if_indextoname(1, buffer, size);
}

static int identify_an_interface(char* buffer, size_t* size) {
  return uv_if_indextoiid(4321, buffer, size);
}

TEST(interfaces_are_named_by_index) {
  char name[257];
  size_t size = sizeof(name);
  NET_LUID id;
  OK(ConvertInterfaceIndexToLuid(1, &id));
  OK(ConvertInterfaceLuidToNameA(&id, name, sizeof(name)));
  check_sized_text(name_first_interface, name);
  check_sized_text(identify_an_interface, "4321");
  EQ(uv_if_indextoname(UNKNOWN_ID, name, &size), UV_ENOENT);
}

TEST(a_lookup_gives_a_list_with_its_name_in_utf8) {
  struct addrinfo hints = {.ai_flags = AI_CANONNAME, .ai_family = AF_INET};
  uv_getaddrinfo_t request;
  struct sockaddr_in want;
  enter_private_network();
  OK(uv_ip4_addr("127.0.0.1", 80, &want));
  OK(uv_getaddrinfo(test_loop(), &request, NULL, "localhost", "80", &hints));
  CHECK(strlen(request.addrinfo->ai_canonname) > 1);
  for (struct addrinfo* found = request.addrinfo; found != NULL; found = found->ai_next)
    CHECK(found->ai_addrlen == sizeof(want) && memcmp(found->ai_addr, &want, sizeof(want)) == 0);
  uv_freeaddrinfo(request.addrinfo);
  EQ(uv_getaddrinfo(test_loop(), &request, NULL, "127.0.0.1", "no-such-service", &hints), UV_EAI_SERVICE);
  EQ(uv_getaddrinfo(test_loop(), &request, NULL, "127.0.0.1", "\xff", &hints), UV_EINVAL);
}
