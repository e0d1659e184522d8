/* Timers, threads, signals, children and questions about the host. */
#include <signal.h>

#include "exercise.h"

static int callbacks;

static void tick(uv_timer_t* timer) {
  if (++callbacks == 4) uv_timer_stop(timer);
}

void use_timers(void) {
  static uv_timer_t timer;
  must(uv_timer_init(loop, &timer));
  must(uv_timer_start(&timer, tick, 0, 2));
  run();
  expect(callbacks == 4);
}

static void work(uv_work_t* job) {
  (void) job;
}

static void count_job(uv_work_t* job, int status) {
  (void) job, (void) status;
  callbacks++;
}

void use_pool(void) {
  static uv_work_t jobs[40];
  for (int i = 0; i < 40; i++) {
    must(uv_queue_work(loop, &jobs[i], work, count_job));
    if (i % 3 == 0) uv_cancel((uv_req_t*) &jobs[i]);
    if (i < 10) run();
  }
  run();
  expect(callbacks == 40);
}

static void wake_loop(void* async) {
  uv_sleep(2);
  must(uv_async_send(async));
}

static void let_go(uv_async_t* async) {
  uv_unref(HANDLE(async));
}

void use_threads(void) {
  static uv_async_t async;
  uv_thread_t thread;
  must(uv_async_init(loop, &async, let_go));
  must(uv_thread_create(&thread, wake_loop, &async));
  run();
  must(uv_thread_join(&thread));
}

static void hear_signal(uv_signal_t* watcher, int signum) {
  expect(signum == SIGUSR1);
  uv_unref(HANDLE(watcher));
}

void use_signals(void) {
  static uv_signal_t watcher;
  uv_pid_t self = must(uv_os_getpid());
  must(uv_signal_init(loop, &watcher));
  must(uv_signal_start(&watcher, hear_signal, SIGUSR1));
  must(uv_kill(self, SIGUSR1));
  run();
}

static void end_child(uv_process_t* child, int64_t status, int signum) {
  (void) child;
  must(status != 0 || signum != 0 ? -1 : 0);
}

void use_processes(void) {
  static uv_process_t children[2];
  static uv_pipe_t output;
  must(uv_pipe_init(loop, &output, 0));
  uv_stdio_container_t stdio[] = {
      {UV_IGNORE, {0}}, {UV_CREATE_PIPE | UV_WRITABLE_PIPE, {.stream = STREAM(&output)}}, {UV_INHERIT_FD, {.fd = 2}}};
  uv_process_options_t options = {
      .exit_cb = end_child, .file = "/bin/true", .args = (char*[]){"true", NULL}, .stdio = stdio, .stdio_count = 3};
  must(uv_spawn(loop, &children[0], &options));
  run();
  options.stdio_count = 0;
  options.cwd = "/";
  options.flags = UV_PROCESS_DETACHED;
  must(uv_spawn(loop, &children[1], &options));
  run();
}

void use_random(void) {
  char bytes[32] = "", zeros[32] = "";
  must(uv_random(NULL, NULL, bytes, sizeof(bytes), 0, NULL));
  expect(memcmp(bytes, zeros, sizeof(bytes)) != 0);
}

static void take_addresses(uv_getaddrinfo_t* lookup, int status, struct addrinfo* found) {
  uv_getnameinfo_t reverse;
  must(status);
  must(uv_getnameinfo(lookup->loop, &reverse, NULL, found->ai_addr, NI_NUMERICHOST | NI_NUMERICSERV));
  uv_freeaddrinfo(found);
}

/* Only numbers: with its files refused, the resolver would ask the network for a name. */
void use_lookups(void) {
  uv_getaddrinfo_t lookup;
  struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
  must(uv_getaddrinfo(loop, &lookup, take_addresses, "127.0.0.1", NULL, &hints));
  run();
}

/* Every question is asked, whichever failed before it. */
void use_host(void) {
  char text[4096];
  double numbers[3];
  size_t size;
  int count, failed = 0;
  uv_cpu_info_t* cpus;
  uv_interface_address_t* interfaces;
  uv_loadavg(numbers);
  uv_get_free_memory(), uv_get_total_memory(), uv_get_constrained_memory(), uv_get_available_memory();
  expect(uv_available_parallelism() > 0);
  failed |= uv_uptime(numbers) | uv_resident_set_memory(&size);
  failed |= uv_cpu_info(&cpus, &count);
  failed |= uv_interface_addresses(&interfaces, &count);
  failed |= uv_getrusage(&(uv_rusage_t){0}) | uv_os_uname(&(uv_utsname_t){0});
  failed |= uv_os_getpriority(0, &count);
  failed |= uv_os_setpriority(0, count) | uv_os_getppid();
  failed |= uv_exepath(text, &(size_t){sizeof(text)}) | uv_cwd(text, &(size_t){sizeof(text)});
  failed |= uv_os_gethostname(text, &(size_t){sizeof(text)}) | uv_chdir(".");
  failed |= uv_os_get_passwd2(&(uv_passwd_t){0}, 0) | uv_thread_setname("exercise");
  must(failed);
}
