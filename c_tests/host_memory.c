/* Who frees what the host functions return, and what happens when memory runs out. */
#include "observe.h"
#include "sockets.h"

static long live_blocks, allowance = -1, refusals;

static void* limited_realloc(void* old, size_t size) {
  if (allowance-- == 0) return refusals++, NULL;
  live_blocks += old == NULL;
  return realloc(old, size);
}

static void* limited_malloc(size_t size) {
  return limited_realloc(NULL, size);
}

static void* limited_calloc(size_t count, size_t size) {
  void* block = limited_malloc(count * size);
  return block ? memset(block, 0, count * size) : NULL;
}

static void limited_free(void* block) {
  live_blocks -= block != NULL;
  free(block);
}

/* Refuses the first allocation of `attempt`, then the second, and so on until it needs no more. */
static void refuse_each_allocation(int (*attempt)(void)) {
  OK(uv_replace_allocator(limited_malloc, limited_realloc, limited_calloc, limited_free));
  for (long nth = 0;; nth++) {
    allowance = nth;
    int status = attempt();
    EQ(live_blocks, 0);
    if (refusals == nth) {
      OK(status);
      CHECK(nth > 0);
      allowance = -1;
      return;
    }
    EQ(status, UV_ENOMEM);
  }
}

/* Each attempt cuts its strings short before freeing them, as strtok() and dirname() would. */

static int list_variables(void) {
  uv_env_item_t* items;
  int count, status = uv_os_environ(&items, &count);
  if (status != 0) return status;
  for (int i = 0; i < count; i++) items[i].name[0] = items[i].value[0] = '\0';
  uv_os_free_environ(items, count);
  return 0;
}

TEST(the_environment) {
  OK(setenv("ONE", "at least", 1));
  refuse_each_allocation(list_variables);
}

static int describe_user(void) {
  uv_passwd_t user;
  int status = UNIX_OR_WINDOWS(uv_os_get_passwd2(&user, 0), uv_os_get_passwd(&user));
  if (status != 0) return status;
  user.homedir[0] = '\0';
  uv_os_free_passwd(&user);
  return 0;
}

TEST(a_user) {
  refuse_each_allocation(describe_user);
}

#ifndef _WIN32
static int describe_roots_group(void) {
  uv_group_t group;
  int status = uv_os_get_group(&group, 0);
  if (status != 0) return status;
  group.groupname[0] = '\0';
  uv_os_free_group(&group);
  return 0;
}

TEST(a_group) {
  refuse_each_allocation(describe_roots_group);
}
#endif

static int list_cpus(void) {
  uv_cpu_info_t* cpus;
  int count, status = uv_cpu_info(&cpus, &count);
  if (status == 0) uv_free_cpu_info(cpus, count);
  return status;
}

TEST(the_cpus) {
  refuse_each_allocation(list_cpus);
}

static int list_interfaces(void) {
  uv_interface_address_t* addresses;
  int count, status = uv_interface_addresses(&addresses, &count);
  if (status != 0) return status;
  if (count == 0) skip("a running interface");
  addresses[0].name[0] = '\0';
  uv_free_interface_addresses(addresses, count);
  return 0;
}

static void refuse_allocations_for_interfaces(void) {
  refuse_each_allocation(list_interfaces);
}

TEST(the_interfaces) {
#ifdef _WIN32
  /* The system's library keeps a device open once it has been asked, which would count as a leak. */
  run_in_child(refuse_allocations_for_interfaces);
#else
  refuse_allocations_for_interfaces();
#endif
}

#ifndef _WIN32
TEST_DIFFERS(the_arguments_outlive_the_programs_allocator, "libuv copies them with it") {
  OK(uv_replace_allocator(limited_malloc, limited_realloc, limited_calloc, limited_free));
  allowance = 0;
  CHECK(uv_setup_args(test_argc, test_argv) != test_argv);
  EQ(refusals, 0);
  uv_library_shutdown();
  EQ(live_blocks, 0);
}
#endif

TEST(figures_that_cannot_fail_do_not_allocate) {
  double load[3];
  OK(uv_replace_allocator(limited_malloc, limited_realloc, limited_calloc, limited_free));
  allowance = 0;
  uv_loadavg(load);
  uv_get_total_memory();
  uv_get_constrained_memory();
  uv_get_available_memory();
  uv_available_parallelism();
  EQ(refusals, 0);
}
