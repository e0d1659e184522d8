/* The program that the command's tests run. Its argument chooses what it does.
 *
 * Most modes stay stuck until a byte or the end arrives on stdin, so that no test depends on timing.
 */
#include <errno.h>
#include <gyre.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), exit(99)))

enum { NAP_MS = 150, JOBS = 8, JOB_MS = 100, LOOPS_PER_BATCH = 700, BATCHES = 3 };

static char** arguments;

static void wait_for_input(void) {
  char byte;
  REQUIRE(read(STDIN_FILENO, &byte, 1) >= 0);
}

static void run_once(uv_timer_cb callback) {
  uv_loop_t loop;
  uv_timer_t timer;
  REQUIRE(uv_loop_init(&loop) == 0 && uv_timer_init(&loop, &timer) == 0);
  REQUIRE(uv_timer_start(&timer, callback, 0, 0) == 0 && uv_run(&loop, UV_RUN_DEFAULT) == 0);
  uv_close((uv_handle_t*)&timer, NULL);
  REQUIRE(uv_run(&loop, UV_RUN_DEFAULT) == 0 && uv_loop_close(&loop) == 0);
}

static void block_on_input(uv_timer_t* timer) { wait_for_input(); }
static void nap(uv_timer_t* timer) { uv_sleep(NAP_MS); }
static void do_nothing(uv_timer_t* timer) {}
static void become_cat(uv_timer_t* timer) { REQUIRE(execlp("cat", "cat", NULL) == 0); }

static void stuck(void) { run_once(block_on_input); }
static void napping(void) { run_once(nap); }
static void replaced(void) { run_once(become_cat); }

static void repeating(void) {
  for (int i = 0; i < 5; i++) napping();
}

static void starting(void) {
  uv_default_loop();
  wait_for_input();
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

static void slow_start(void) {
  uv_default_loop();
  uv_sleep(5 * NAP_MS);
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

static void nothing_to_do(void) {
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  uv_sleep(5 * NAP_MS);
}

/* The default loop is made, and never run. */
static void spare(void) {
  uv_default_loop();
  stuck();
}

/* The C library flushes streams after the last exit handler, so this stands in for a slow teardown. */
static ssize_t flush_slowly(void* unused, const char* bytes, size_t length) {
  uv_sleep(5 * NAP_MS);
  return length;
}

static void exit_slowly(uv_timer_t* timer) {
  fputc('.', fopencookie(NULL, "w", (cookie_io_functions_t){.write = flush_slowly}));
  exit(0);
}

static void exiting(void) { run_once(exit_slowly); }

static void say_ready(uv_timer_t* timer) { dprintf(STDOUT_FILENO, "ready %d\n", getpid()); }
static void stop_loop(uv_poll_t* input, int status, int events) { uv_stop(input->loop); }
static void ignore_connection(uv_stream_t* server, int status) {}

/* Waits for input, with a server and a timer. */
static void idling(void) {
  static uv_timer_t first, repeated;
  static uv_poll_t input;
  static uv_tcp_t server;
  struct sockaddr_in address;
  uv_loop_t* loop = uv_default_loop();
  REQUIRE(uv_ip4_addr("127.0.0.1", 0, &address) == 0 && uv_tcp_init(loop, &server) == 0);
  REQUIRE(uv_tcp_bind(&server, (struct sockaddr*)&address, 0) == 0);
  REQUIRE(uv_listen((uv_stream_t*)&server, 1, ignore_connection) == 0);
  REQUIRE(uv_timer_init(loop, &first) == 0 && uv_timer_start(&first, say_ready, 0, 0) == 0);
  REQUIRE(uv_timer_init(loop, &repeated) == 0 && uv_timer_start(&repeated, do_nothing, 20, 20) == 0);
  REQUIRE(uv_poll_init(loop, &input, STDIN_FILENO) == 0);
  REQUIRE(uv_poll_start(&input, UV_READABLE, stop_loop) == 0);
  uv_run(loop, UV_RUN_DEFAULT);
}

/* Runs the remaining arguments where they cannot read another process. */
static void sandbox(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
  };
  struct sock_fprog filter = {sizeof(rules) / sizeof(*rules), rules};
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
  REQUIRE(execv(arguments[2], arguments + 2) == 0);
}

/* As a container's entry point does. */
static void unprivileged(void) {
  enum { NOBODY = 65534 };
  REQUIRE(setgid(NOBODY) == 0 && setuid(NOBODY) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0);
  stuck();
}

static void tick_again(gyre_task_t* task) {
  struct pollfd input = {STDIN_FILENO, POLLIN, 0};
  if (poll(&input, 1, 1) == 0) REQUIRE(gyre_next_tick(task, tick_again) == 0);
}

static void start_ticking(uv_timer_t* timer) {
  static gyre_task_t task;
  REQUIRE(gyre_task_init(timer->loop, &task) == 0 && gyre_next_tick(&task, tick_again) == 0);
}

static void ticking(void) { run_once(start_ticking); }

static void outside(void) {
  static uv_timer_t timer;
  REQUIRE(uv_timer_init(uv_default_loop(), &timer) == 0 && uv_timer_start(&timer, do_nothing, 1, 1) == 0);
  uv_run(uv_default_loop(), UV_RUN_NOWAIT);
  wait_for_input();
}

static void nap_on_thread(void* unused) { napping(); }

static void family(void) {
  uv_thread_t thread;
  pid_t child = fork();
  if (child == 0) REQUIRE(execl(arguments[0], arguments[0], "napping", NULL) == 0);
  REQUIRE(uv_thread_create(&thread, nap_on_thread, NULL) == 0 && uv_thread_join(&thread) == 0);
  REQUIRE(waitpid(child, NULL, 0) == child);
}

static void sleep_on_pool(uv_work_t* job) { uv_sleep(JOB_MS); }

static void pool(void) {
  uv_work_t jobs[JOBS];
  for (int i = 0; i < JOBS; i++) {
    REQUIRE(uv_queue_work(uv_default_loop(), &jobs[i], sleep_on_pool, NULL) == 0);
  }
  REQUIRE(uv_run(uv_default_loop(), UV_RUN_DEFAULT) == 0);
}

static void end_of_batch(uv_timer_t* timer) { wait_for_input(); }

/* More loops than there are pages. */
static void many(void) {
  for (int batch = 0; batch < BATCHES; batch++) {
    for (int i = 0; i < LOOPS_PER_BATCH; i++) run_once(do_nothing);
    run_once(end_of_batch);
  }
}

/* Prints each signal that could be a stray copy, until SIGTERM ends it. */
static void signals(void) {
  sigset_t wanted;
  sigemptyset(&wanted);
  int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH, SIGRTMAX};
  for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) sigaddset(&wanted, numbers[i]);
  REQUIRE(sigprocmask(SIG_BLOCK, &wanted, NULL) == 0);
  dprintf(STDOUT_FILENO, "ready %d %d\n", getpid(), getppid());
  for (int number; sigwait(&wanted, &number) == 0;) dprintf(STDOUT_FILENO, "got %d.\n", number);
}

/* Runs the remaining arguments on a terminal that is joined to stdin and stdout. */
static void terminal(void) {
  int master;
  char bytes[256];
  pid_t child = forkpty(&master, NULL, NULL, NULL);
  REQUIRE(child >= 0);
  if (child == 0) REQUIRE(execv(arguments[2], arguments + 2) == 0);
  struct pollfd ends[] = {{STDIN_FILENO, POLLIN, 0}, {master, POLLIN, 0}};
  while (poll(ends, 2, -1) > 0) {
    int is_output = ends[1].revents != 0;
    ssize_t length = read(ends[is_output].fd, bytes, sizeof(bytes));
    if (length <= 0) return;
    REQUIRE(write(is_output ? STDOUT_FILENO : master, bytes, length) == length);
  }
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } modes[] = {{"stuck", stuck},     {"napping", napping}, {"replaced", replaced}, {"ticking", ticking},
               {"outside", outside}, {"family", family},   {"pool", pool},         {"many", many},
               {"signals", signals}, {"terminal", terminal}, {"starting", starting},
               {"spare", spare},     {"exiting", exiting}, {"repeating", repeating}, {"idling", idling},
               {"sandbox", sandbox}, {"slow_start", slow_start}, {"unprivileged", unprivileged},
               {"nothing_to_do", nothing_to_do}};
  arguments = argv;
  for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++) {
    if (strcmp(argv[1], modes[i].name) == 0) {
      modes[i].run();
      return 0;
    }
  }
  fprintf(stderr, "usage: subject MODE\n");
  return 2;
}
