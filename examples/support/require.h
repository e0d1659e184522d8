/* The examples end at the first surprise, which makes each of them a test as well. */
#ifndef REQUIRE_H
#define REQUIRE_H

#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

/* Exits unless `condition` holds. */
#define REQUIRE(condition) ((condition) ? (void) 0 : give_up(__FILE__, __LINE__, #condition, "not true"))

/* Exits if `call` returns an error code. */
#define MUST(call) give_up_on_error(__FILE__, __LINE__, #call, (call))

__attribute__((noreturn)) static inline void give_up(const char* file, int line, const char* what,
                                                     const char* why) {
  fprintf(stderr, "%s:%d: %s: %s\n", file, line, what, why);
  exit(EXIT_FAILURE);
}

static inline void give_up_on_error(const char* file, int line, const char* what, ssize_t status) {
  if (status < 0) give_up(file, line, what, uv_strerror((int) status));
}

#endif
