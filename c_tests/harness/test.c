#include "test.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>

#include "observe.h"

enum { MAX_TESTS = 256, SKIPPED = 77 };

static int kept_descriptors;

void keep_descriptors(int count) {
  kept_descriptors += count;
}

static void run_body(const char* name);

/* Each has set_up_process(), is_gyre() and run_isolated(). */
#ifdef _WIN32
#include "isolate_windows.h"
#else
#include "isolate_unix.h"
#endif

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
  fflush(stderr);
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

static void run_body(const char* name) {
  const struct test* test = tests;
  while (test < tests + test_count && strcmp(test->name, name) != 0) test++;
  CHECK(test < tests + test_count);
  int descriptors = descriptor_count();
  alarm(TEST_WATCHDOG_SECONDS);
  test->body();
  if (default_loop != NULL) {
    uv_walk(default_loop, close_if_open, NULL);
    run_loop();
    OK(uv_loop_close(default_loop));
  }
  /* libuv keeps descriptors of its own for the life of the process. */
  if (is_gyre()) EQ(descriptor_count(), descriptors + kept_descriptors);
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
  set_up_process();
  if (argc >= 3 && strcmp(argv[1], "--helper") == 0) return run_helper(argv[2]);

  for (const struct test* test = tests; test < tests + test_count; test++) {
    if (!is_selected(test->name)) continue;
    if (test->difference != NULL && !is_gyre()) {
      printf("skip %s: %s\n", test->name, test->difference);
      skipped++;
      continue;
    }
    const char* ending = "see above";
    int status = run_isolated(test->name, &ending);
    if (status == 0) {
      passed++;
    } else if (status == SKIPPED) {
      printf("skip %s\n", test->name);
      skipped++;
    } else {
      printf("FAIL %s: %s\n", test->name, ending);
      failed++;
    }
  }
  printf("%s: %d passed, %d failed, %d skipped\n", strrchr(program, PATH_SEPARATOR) + 1, passed, failed, skipped);
  return failed > 0 || passed + skipped == 0;
}
