/* Starting, signalling and reaping children. Their descriptors are in process_stdio.c. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif
#include <sys/resource.h>

#include "child.h"

static struct child child;

static void create_file(const char* name, const char* text, int mode) {
  int fd = open(name, O_WRONLY | O_CREAT, mode);
  EQ(write(fd, text, strlen(text)), strlen(text));
  OK(close(fd));
}

static void count_handle(uv_handle_t* handle, void* count) {
  (void) handle;
  ++*(int*) count;
}

static int handle_count(void) {
  int count = 0;
  uv_walk(test_loop(), count_handle, &count);
  return count;
}

TEST(the_exit_status_and_arguments_arrive) {
  EQ(status_of(OPTIONS(.args = SHELL("exit 255"))), 255);
  STREQ(output_of(OPTIONS(.args = ARGS("/bin/sh", "-c", "printf '%s|' \"$@\"", "sh", "a b", "", "\xff"))),
        "a b||\xff|");
  STREQ(output_of(OPTIONS(.file = "/bin/sh", .args = ARGS("alias", "-c", "echo $0"))), "alias\n");
}

TEST(a_child_can_be_signalled) {
  OK(start_child(&child, OPTIONS(.args = ARGS("sleep", "30"))));
  int pid = uv_process_get_pid(&child.process);
  EQ(pid, child.process.pid);
  EQ(handle_count(), 1);
  OK(uv_kill(pid, 0));
  EQ(uv_kill(pid, 4096), UV_EINVAL);
  OK(uv_process_kill(&child.process, SIGTERM));
  run_loop();
  EQ(child.signal, SIGTERM);
  EQ(child.status, 0);
  EQ(uv_process_kill(&child.process, 0), UV_ESRCH);
}

TEST(the_working_directory_and_environment_are_the_childs_own) {
  OK(setenv("GREETING", "inherited", 1));
  STREQ(output_of(OPTIONS(.args = SHELL("echo $GREETING; pwd"), .cwd = "/")), "inherited\n/\n");
  STREQ(output_of(OPTIONS(.args = ARGS("env"), .env = ARGS("A=1", "B=two words"))), "A=1\nB=two words\n");
  STREQ(output_of(OPTIONS(.args = ARGS("env"), .env = (char*[]){NULL})), "");
  STREQ(getenv("GREETING"), "inherited");
}

TEST(a_bare_name_is_looked_up_in_the_childs_path) {
  OK(mkdir("denied", 0700)), OK(mkdir("found", 0700));
  create_file("denied/tool", "#!/bin/sh\nexit 1\n", 0600);
  create_file("found/tool", "#!/bin/sh\nexit 7\n", 0700);
  EQ(status_of(OPTIONS(.args = ARGS("tool"), .env = ARGS("PATH=absent:found/tool:denied:found"))), 7);
  EQ(status_of(OPTIONS(.args = ARGS("tool"), .env = ARGS("PATH=denied:absent"))), UV_EACCES);
  EQ(status_of(OPTIONS(.args = ARGS("tool"), .env = ARGS("PATH=absent:"), .cwd = "found")), 7);
  OK(setenv("PATH", "found", 1));
  EQ(status_of(OPTIONS(.args = ARGS("tool"))), 7);
  EQ(status_of(OPTIONS(.args = ARGS("tool"), .env = ARGS("PATHS=found"))), UV_ENOENT);
}

TEST_DIFFERS(a_script_without_an_interpreter_line_runs_in_the_shell, "libuv 1.53 gives UV_ENOEXEC") {
  create_file("plain", "echo $# $2\n", 0700);
  STREQ(output_of(OPTIONS(.args = ARGS("./plain", "a", "b"))), "2 b\n");
  STREQ(output_of(OPTIONS(.args = ARGS("plain"), .env = ARGS("PATH=."))), "0\n");
}

TEST(what_stops_a_child_from_starting_is_returned) {
  char long_name[PATH_MAX + 2] = {0};
  memset(long_name, 'x', sizeof(long_name) - 1);
  EQ(status_of(OPTIONS(.args = ARGS("./absent"))), UV_ENOENT);
  EQ(status_of(OPTIONS(.args = ARGS("/"))), UV_EACCES);
  EQ(status_of(OPTIONS(.args = ARGS(long_name))), UV_ENAMETOOLONG);
  EQ(status_of(OPTIONS(.args = ARGS("true"), .cwd = "absent")), UV_ENOENT);
  EQ(status_of(OPTIONS(.args = ARGS("true"), .cwd = "/dev/null")), UV_ENOTDIR);
  EQ(waitpid(-1, NULL, WNOHANG), -1);
  EQ(errno, ECHILD);
}

TEST_DIFFERS(an_empty_name_is_not_found, "libuv 1.53 gives UV_EACCES") {
  EQ(status_of(OPTIONS(.args = ARGS(""))), UV_ENOENT);
}

TEST_DIFFERS(options_that_make_no_sense_are_refused, "libuv ignores unknown flags; it or the child crashes") {
  EQ(uv_spawn(test_loop(), &child.process, &OPTIONS(.args = ARGS("true"))), UV_EINVAL);
  EQ(status_of(OPTIONS(.args = ARGS("true"), .flags = 1 << 20)), UV_EINVAL);
  EQ(status_of(OPTIONS(.args = ARGS("true"), .stdio_count = 1)), UV_EINVAL);
}

TEST_DIFFERS(a_child_that_never_started_cannot_be_signalled, "libuv signals whatever the pid field holds") {
  EQ(start_child(&child, OPTIONS(.args = ARGS("./absent"))), UV_ENOENT);
  EQ(uv_process_kill(&child.process, 0), UV_ESRCH);
}

static void pass_for_a_stranger(uv_process_t* process, int64_t status, int signal) {
  /* As if the kernel had given the number out again. */
  process->pid = getpid();
  EQ(uv_process_kill(process, 0), UV_ESRCH);
  child_exited(process, status, signal);
}

TEST(a_reaped_child_cannot_be_signalled) {
  OK(status_of(OPTIONS(.args = ARGS("true"), .exit_cb = pass_for_a_stranger)));
}

TEST(a_failed_program_leaves_a_handle_to_close_and_bad_stdio_does_not) {
  static uv_process_t refused;
  uv_stdio_container_t stdio = inherit_fd(-1);
  uv_process_options_t options = {.file = "true", .args = ARGS("true"), .stdio = &stdio, .stdio_count = 1};
  EQ(uv_spawn(test_loop(), &refused, &options), UV_EINVAL);
  EQ(handle_count(), 0);
  EQ(uv_spawn(test_loop(), &child.process, &OPTIONS(.file = "./absent", .args = ARGS("absent"))), UV_ENOENT);
  EQ(uv_is_active(HANDLE(&child.process)), 0);
  EQ(handle_count(), 1);
}

#ifdef __linux__
HELPER(print_signal_state) {
  sigset_t blocked;
  OK(sigprocmask(SIG_BLOCK, NULL, &blocked));
  printf("%d %d %d", sigismember(&blocked, SIGTERM), signal(SIGPIPE, SIG_DFL) == SIG_IGN,
         signal(SIGRTMAX, SIG_DFL) == SIG_IGN);
  return 0;
}

TEST(a_child_starts_with_no_signal_blocked_or_ignored) {
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGTERM);
  OK(sigprocmask(SIG_SETMASK, &blocked, NULL));
  signal(SIGPIPE, SIG_IGN), signal(SIGRTMAX, SIG_IGN);
  STREQ(output_of(OPTIONS(.args = SELF("print_signal_state"))), "0 0 0");
  OK(sigprocmask(SIG_BLOCK, NULL, &blocked));
  CHECK(sigismember(&blocked, SIGTERM) && !sigismember(&blocked, SIGINT));
  CHECK(signal(SIGPIPE, SIG_DFL) == SIG_IGN);
}
#endif

HELPER(leads_session) {
  return getsid(0) == getpid();
}

TEST(a_detached_child_leads_a_session) {
  EQ(status_of(OPTIONS(.args = SELF("leads_session"))), 0);
  EQ(status_of(OPTIONS(.args = SELF("leads_session"), .flags = UV_PROCESS_DETACHED)), 1);
}

#ifdef __linux__
TEST(a_child_can_run_as_another_user) {
  if (geteuid() != 0) skip("root");
  STREQ(output_of(OPTIONS(.args = SHELL("id -u; id -G"), .cwd = "/", .uid = NOBODY, .gid = NOBODY - 1,
                          .flags = UV_PROCESS_SETUID | UV_PROCESS_SETGID)),
        "65534\n65533\n");
  EQ(geteuid(), 0);
  EQ(prctl(PR_GET_DUMPABLE), 1);
}
#endif

TEST(changing_user_takes_privilege) {
  if (geteuid() == 0) OK(setgid(NOBODY)), OK(setuid(NOBODY));
  EQ(status_of(OPTIONS(.args = ARGS("/bin/true"), .uid = 0, .flags = UV_PROCESS_SETUID)), UV_EPERM);
  EQ(status_of(OPTIONS(.args = ARGS("/bin/true"), .gid = 0, .flags = UV_PROCESS_SETGID)), UV_EPERM);
}

#ifdef __linux__
TEST(only_spawned_children_with_open_handles_are_reaped) {
  pid_t foreign = fork();
  if (foreign == 0) _exit(3);
  await_zombie(foreign);
  OK(start_child(&child, OPTIONS(.args = SHELL("exit 4"))));
  pid_t abandoned = child.process.pid;
  uv_close(HANDLE(&child.process), NULL);
  await_zombie(abandoned);
  EQ(status_of(OPTIONS(.args = ARGS("true"))), 0);
  EQ(child.exits, 0);
  EQ(WEXITSTATUS(wait_status(foreign)), 3);
  EQ(WEXITSTATUS(wait_status(abandoned)), 4);
}
#endif

TEST(children_that_end_together_are_all_reported) {
  static struct child children[40];
  for (size_t i = 0; i < COUNT(children); i++) OK(start_child(&children[i], OPTIONS(.args = ARGS("false"))));
  for (size_t i = 0; i < COUNT(children); i++) await_zombie(children[i].process.pid);
  run_loop();
  for (size_t i = 0; i < COUNT(children); i++) CHECK(children[i].exits == 1 && children[i].status == 1);
}

static void expect_output_first(uv_process_t* process, int64_t status, int signal) {
  STREQ(child.output, "last words\n");
  EQ(uv_is_active(HANDLE(process)), 0);
  child_exited(process, status, signal);
}

TEST(output_is_read_before_the_exit_is_reported) {
  uv_stdio_container_t stdio[] = {{UV_IGNORE, {0}}, create_pipe(&child.pipe, UV_WRITABLE_PIPE)};
  OK(start_child(&child, OPTIONS(.args = ARGS("echo", "last words"), .exit_cb = expect_output_first,
                                 .stdio = stdio, .stdio_count = 2)));
  await_zombie(child.process.pid);
  collect_output(&child);
  run_loop();
  EQ(child.exits, 1);
}

#ifdef __linux__
static long page_faults(void) {
  struct rusage usage;
  OK(getrusage(RUSAGE_SELF, &usage));
  return usage.ru_minflt;
}

TEST(spawning_leaves_the_heap_alone) {
  if (is_plain()) skip("the shortcuts");
  size_t size = 64 << 20;
  char* heap = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(heap != MAP_FAILED);
  madvise(heap, size, MADV_NOHUGEPAGE);
  memset(heap, 1, size);
  EQ(status_of(OPTIONS(.args = ARGS("true"))), 0);
  long before = page_faults();
  memset(heap, 2, size);
  CHECK(page_faults() - before < 500);
}
#endif

static void prepare_child(void) {
  OK(uv_loop_fork(test_loop()));
  OK(setenv("SET_AT_FORK", "yes", 1));
}

static const char* seen_by_child(void) {
  OK(pthread_atfork(NULL, NULL, prepare_child));
  return output_of(OPTIONS(.args = SHELL("printf ${SET_AT_FORK-no}")));
}

TEST_DIFFERS(fork_handlers_run_when_forking_is_asked_for, "libuv has no such setting") {
  OK(setenv("GYRE_SPAWN", " Fork\r", 1));
  STREQ(seen_by_child(), "yes");
  EQ(status_of(OPTIONS(.args = ARGS("./absent"))), UV_ENOENT);
}

static int forks;

static void count_fork(void) {
  forks++;
}

TEST(fork_handlers_run_when_the_user_or_group_is_set) {
  OK(pthread_atfork(count_fork, NULL, NULL));
  EQ(status_of(OPTIONS(.args = ARGS("true"), .flags = UV_PROCESS_SETUID, .uid = getuid())), 0);
  EQ(forks, 1);
  EQ(status_of(OPTIONS(.args = ARGS("true"), .flags = UV_PROCESS_SETGID, .gid = getgid())), 0);
  EQ(forks, 2);
}

TEST_DIFFERS(a_bad_spawn_setting_is_reported_once, "libuv has no such setting") {
  char message[256] = {0};
  int log = open("log", O_RDWR | O_CREAT, 0600), saved = dup(2);
  OK(setenv("GYRE_SPAWN", "spoon", 1));
  dup2(log, 2);
  int64_t status = status_of(OPTIONS(.args = ARGS("true")));
  const char* seen = seen_by_child();
  dup2(saved, 2);
  EQ(status, 0);
  STREQ(seen, is_plain() ? "yes" : "no");
  CHECK(pread(log, message, sizeof(message) - 1, 0) > 0);
  CHECK(strstr(message, "GYRE_SPAWN") != NULL && strstr(message, "spoon") != NULL);
  STREQ(strchr(message, '\n'), "\n");
  close(log), close(saved);
}

static atomic_int finished;
static pid_t parent;

static void expect_parent(int signum) {
  (void) signum;
  EQ(getpid(), parent);
}

static void allocate_and_signal(void* unused) {
  (void) unused;
  while (!finished) {
    free(strdup("busy"));
    OK(kill(0, SIGWINCH));
    usleep(50);
  }
}

TEST(a_busy_parent_spawns_without_its_handlers_running_in_children) {
  uv_thread_t thread;
  parent = getpid();
  OK(setpgid(0, 0));
  signal(SIGWINCH, expect_parent);
  OK(uv_thread_create(&thread, allocate_and_signal, NULL));
  for (int i = 0; i < 300; i++) EQ(status_of(OPTIONS(.args = ARGS("/bin/true"))), 0);
  finished = 1;
  OK(uv_thread_join(&thread));
}

#ifdef __linux__
static void spawn_for_ever(void) {
  alarm(TEST_WATCHDOG_SECONDS);
  OK(setpgid(0, 0));
  for (;;) EQ(status_of(OPTIONS(.args = ARGS("true"))), 0);
}

/* A shell takes the terminal back only once the job reports that it has stopped. */
TEST_DIFFERS(ctrl_z_stops_a_program_in_the_middle_of_a_spawn, "libuv 1.53 can hang") {
  int status;
  signal(SIGTSTP, SIG_DFL);
  pid_t job = fork();
  CHECK(job >= 0);
  if (job == 0) spawn_for_ever();
  OK(setpgid(job, job));
  for (int i = 0; i < 150; i++) {
    usleep(1000 + i * 37 % 1000);
    OK(kill(-job, SIGTSTP));
    EQ(waitpid(job, &status, WUNTRACED), job);
    CHECK(WIFSTOPPED(status));
    OK(kill(-job, SIGCONT));
  }
  OK(kill(-job, SIGKILL));
  EQ(WTERMSIG(wait_status(job)), SIGKILL);
}
#endif
