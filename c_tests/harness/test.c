#include "test.h"

#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/wait.h>

#include "observe.h"

enum { MAX_TESTS = 256, SKIPPED = 77 };

/* Null when the program runs on libuv. */
extern const char* gyre_version(void) __attribute__((weak));

static struct test {
  const char* name;
  void (*body)(void);
  const char* difference;
} tests[MAX_TESTS];

static struct helper {
  const char* name;
  int (*body)(void);
} helpers[MAX_TESTS];

static int test_count, helper_count;
static char program[PATH_MAX], marks[8192];
static uv_loop_t* default_loop;

int test_argc;
char** test_argv;

void test_register(const char* name, void (*body)(void), const char* difference) {
  CHECK(test_count < MAX_TESTS);
  tests[test_count++] = (struct test){name, body, difference};
}

void test_register_helper(const char* name, int (*body)(void)) {
  CHECK(helper_count < MAX_TESTS);
  helpers[helper_count++] = (struct helper){name, body};
}

void test_fail(const char* file, int line, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "%s:%d: ", file, line);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  _exit(1);
}

void test_equal(const char* file, int line, const char* what, int64_t got, int64_t want) {
  if (got != want) test_fail(file, line, "%s is %" PRId64 ", not %" PRId64, what, got, want);
}

void test_equal_text(const char* file, int line, const char* what, const char* got, const char* want) {
  if (got == NULL || strcmp(got, want) != 0)
    test_fail(file, line, "%s is \"%s\", not \"%s\"", what, got ? got : "(null)", want);
}

void skip(const char* why) {
  printf("  needs %s\n", why);
  fflush(stdout);
  _exit(SKIPPED);
}

uv_loop_t* test_loop(void) {
  if (default_loop == NULL) default_loop = uv_default_loop();
  CHECK(default_loop != NULL);
  return default_loop;
}

void run_loop(void) {
  OK(uv_run(test_loop(), UV_RUN_DEFAULT));
}

void mark(const char* word) {
  CHECK(strlen(marks) + strlen(word) + 2 <= sizeof(marks));
  if (marks[0] != '\0') strcat(marks, " ");
  strcat(marks, word);
}

const char* trace(void) {
  return marks;
}

const char* test_program(void) {
  return program;
}

static void close_if_open(uv_handle_t* handle, void* unused) {
  (void) unused;
  if (!uv_is_closing(handle)) uv_close(handle, NULL);
}

static void run_body(const struct test* test) {
  int descriptors = descriptor_count();
  alarm(TEST_WATCHDOG_SECONDS);
  test->body();
  if (default_loop != NULL) {
    uv_walk(default_loop, close_if_open, NULL);
    run_loop();
    OK(uv_loop_close(default_loop));
  }
  /* libuv keeps descriptors of its own for the life of the process. */
  if (gyre_version != NULL) EQ(descriptor_count(), descriptors);
}

static int remove_entry(const char* path, const struct stat* info, int kind, struct FTW* walk) {
  (void) info, (void) kind, (void) walk;
  return remove(path);
}

/* Returns the wait status of the test's process. */
static int run_isolated(const struct test* test) {
  char scratch[] = "/tmp/gyre-test-XXXXXX";
  int status;
  CHECK(mkdtemp(scratch) != NULL);
  fflush(stdout);
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    OK(chdir(scratch));
    run_body(test);
    exit(0);
  }
  EQ(waitpid(child, &status, 0), child);
  nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  return status;
}

static int is_selected(const char* name) {
  int excepting = test_argc == 1 || strcmp(test_argv[1], "--except") == 0;
  for (int i = 1; i < test_argc; i++)
    if (strcmp(test_argv[i], name) == 0) return !excepting;
  return excepting;
}

static int run_helper(const char* name) {
  alarm(TEST_WATCHDOG_SECONDS);
  for (int i = 0; i < helper_count; i++)
    if (strcmp(helpers[i].name, name) == 0) return helpers[i].body();
  test_fail(__FILE__, __LINE__, "no helper is named %s", name);
}

int main(int argc, char** argv) {
  int passed = 0, failed = 0, skipped = 0;
  test_argc = argc;
  test_argv = argv;
  find_program(program);
  if (argc >= 3 && strcmp(argv[1], "--helper") == 0) return run_helper(argv[2]);

  for (const struct test* test = tests; test < tests + test_count; test++) {
    if (!is_selected(test->name)) continue;
    if (test->difference != NULL && gyre_version == NULL) {
      printf("skip %s: %s\n", test->name, test->difference);
      skipped++;
      continue;
    }
    int status = run_isolated(test);
    if (status == 0) {
      passed++;
    } else if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED) {
      printf("skip %s\n", test->name);
      skipped++;
    } else {
      printf("FAIL %s: %s\n", test->name, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
      failed++;
    }
  }
  printf("%s: %d passed, %d failed, %d skipped\n", strrchr(program, '/') + 1, passed, failed, skipped);
  return failed > 0 || passed + skipped == 0;
}
