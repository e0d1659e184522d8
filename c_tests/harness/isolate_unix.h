/* The part of test.c that gives each test a process and a directory of its own, on Unix. */
#include <ftw.h>
#include <sys/wait.h>

#define PATH_SEPARATOR '/'

/* Null when the program runs on libuv. */
extern const char* gyre_version(void) __attribute__((weak));

static int is_gyre(void) {
  return gyre_version != NULL;
}

static void set_up_process(void) {}

static int remove_entry(const char* path, const struct stat* info, int kind, struct FTW* walk) {
  (void) info, (void) kind, (void) walk;
  return remove(path);
}

/* Returns the exit status of the test's process. If a signal ended it, `ending` names that. */
static int run_isolated(const char* name, const char** ending) {
  char scratch[] = "/tmp/gyre-test-XXXXXX";
  int status;
  CHECK(mkdtemp(scratch) != NULL);
  fflush(stdout);
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    OK(chdir(scratch));
    run_body(name);
    exit(0);
  }
  EQ(waitpid(child, &status, 0), child);
  nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  *ending = strsignal(WTERMSIG(status));
  return -1;
}
