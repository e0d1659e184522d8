/* The harness behind every program in c_tests/.
 *
 * Each TEST runs in a process of its own, in an empty scratch directory, under a
 * watchdog. When it returns, every handle still on `loop` is closed, the loop
 * must close too, and no descriptor may be left open.
 *
 *   PROGRAM                    runs all its tests
 *   PROGRAM NAME...            runs those
 *   PROGRAM --except NAME...   runs the others
 */
#ifndef TEST_H
#define TEST_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#if defined(__linux__)
#include "musl.h"
#elif defined(_WIN32)
#include "mingw.h"
#else
#include "systems.h"
#endif

#ifdef __cplusplus
extern "C" {
#endif

#ifndef TEST_PRINTF
#define TEST_PRINTF printf
#endif

enum { TEST_WATCHDOG_SECONDS = 60 };

/* A test whose expectations hold on libuv too. */
#define TEST(name) DEFINE_TEST(name, NULL)

/* A test of a deliberate difference, skipped on libuv. `why` says what libuv does. */
#define TEST_DIFFERS(name, why) DEFINE_TEST(name, why)

#define CHECK(condition) ((condition) ? (void) 0 : test_fail(__FILE__, __LINE__, "%s", #condition))
#define EQ(got, want) test_equal(__FILE__, __LINE__, #got, (int64_t) (got), (int64_t) (want))
#define STREQ(got, want) test_equal_text(__FILE__, __LINE__, #got, (got), (want))
#define OK(call) EQ(call, 0)

/* For a function that the library must be able to name. On Windows it can only if the function is exported. */
#ifdef _WIN32
#define NAMED __declspec(dllexport)
#else
#define NAMED static
#endif

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define HANDLE(handle) ((uv_handle_t*) (handle))
#define STREAM(handle) ((uv_stream_t*) (handle))

/* The default loop, created on first use. Handles left open must outlive the test: make them static. */
uv_loop_t* test_loop(void);

/* Runs test_loop() until nothing keeps it alive. */
void run_loop(void);

/* Records a word; trace() is all of them so far, with spaces between. */
void mark(const char* word);
const char* trace(void);

/* Tells the check for leaks that the system has opened `count` descriptors for good. */
void keep_descriptors(int count);

/* Ends the test as skipped, because the machine lacks what `why` names. */
__attribute__((noreturn)) void skip(const char* why);

/* Whether GYRE_PLAIN=1 has turned the shortcuts off. */
static inline int is_plain(void) {
  const char* setting = getenv("GYRE_PLAIN");
  return setting != NULL && strcmp(setting, "1") == 0;
}

/* The absolute path of this program, for tests that start it again. */
const char* test_program(void);

/* Defines what `PROGRAM --helper NAME` runs; its result is the exit status. */
#define HELPER(name)                                                \
  static int helper_##name(void);                                   \
  __attribute__((constructor)) static void register_##name(void) {  \
    test_register_helper(#name, helper_##name);                     \
  }                                                                 \
  static int helper_##name(void)

/* The arguments of main(), for uv_setup_args(). */
extern int test_argc;
extern char** test_argv;

#define DEFINE_TEST(name, difference)                               \
  static void test_##name(void);                                    \
  __attribute__((constructor)) static void register_##name(void) {  \
    test_register(#name, test_##name, difference);                  \
  }                                                                 \
  static void test_##name(void)

void test_register(const char* name, void (*body)(void), const char* difference);
void test_register_helper(const char* name, int (*body)(void));
void test_equal(const char* file, int line, const char* what, int64_t got, int64_t want);
void test_equal_text(const char* file, int line, const char* what, const char* got, const char* want);
__attribute__((noreturn, format(TEST_PRINTF, 3, 4))) void test_fail(const char* file, int line,
                                                                    const char* format, ...);

#ifdef __cplusplus
}
#endif
#endif
