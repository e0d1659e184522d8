/* Checks of functions that fill a buffer and report a size through `size_t*`. */
#ifndef SIZED_TEXT_H
#define SIZED_TEXT_H

#include "test.h"

/* Tries bad arguments, then every size from one byte to past the length of `expected`. */
static inline void check_sized_text(int (*get)(char*, size_t*), const char* expected) {
  size_t length = strlen(expected), size = 0;
  char* buffer = malloc(length + 4);
  EQ(get(buffer, &size), UV_EINVAL);
  EQ(get(buffer, NULL), UV_EINVAL);
  size = 1;
  EQ(get(NULL, &size), UV_EINVAL);
  for (size_t capacity = 1; capacity <= length + 3; capacity++) {
    int fits = capacity > length;
    memset(buffer, '#', length + 4);
    size = capacity;
    EQ(get(buffer, &size), fits ? 0 : UV_ENOBUFS);
    EQ(size, fits ? length : length + 1);
    EQ(buffer[capacity], '#');
    if (fits) STREQ(buffer, expected);
  }
  free(buffer);
}

#endif
