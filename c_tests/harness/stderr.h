/* Collecting what the test's own process prints on stderr. */
#ifndef STDERR_H
#define STDERR_H

#include "files.h"

/* What `body` printed, until the next call. A check that fails in `body` prints there too. */
static inline const char* stderr_of(void (*body)(void)) {
  int original = dup(STDERR_FILENO), log = open_file("stderr", O_WRONLY | O_CREAT | O_TRUNC);
  CHECK(dup2(log, STDERR_FILENO) != -1);
  body();
  OK(fflush(stderr)); /* Windows may buffer it. */
  CHECK(dup2(original, STDERR_FILENO) != -1);
  OK(close(log));
  OK(close(original));
  return file_text("stderr");
}

static inline int is_one_line(const char* text) {
  return text[0] != '\0' && strchr(text, '\n') == text + strlen(text) - 1;
}

#endif
