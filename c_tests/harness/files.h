/* Making and checking files without the library's help. */
#ifndef FILES_H
#define FILES_H

#include <fcntl.h>
#include <sys/stat.h>

#include "test.h"

static inline int open_file(const char* path, int flags) {
  int fd = open(path, flags, 0644);
  CHECK(fd >= 0);
  return fd;
}

static inline void write_file(const char* path, const char* text) {
  int fd = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  EQ(write(fd, text, strlen(text)), strlen(text));
  OK(close(fd));
}

/* Creates an empty file, which a watcher sees as exactly one event. */
static inline void create_file(const char* path) {
  OK(close(open_file(path, O_WRONLY | O_CREAT | O_EXCL)));
}

/* The start of a file, valid until the next call. */
static inline const char* file_text(const char* path) {
  static char text[4096];
  int fd = open_file(path, O_RDONLY);
  ssize_t length = read(fd, text, sizeof(text) - 1);
  CHECK(length >= 0);
  text[length] = '\0';
  OK(close(fd));
  return text;
}

#ifdef _WIN32
#include <direct.h>
#define lstat stat
#define mkdir(path, mode) _mkdir(path)
#endif

static inline struct stat link_status(const char* path) {
  struct stat status;
  OK(lstat(path, &status));
  return status;
}

static inline int exists(const char* path) {
  struct stat status;
  return lstat(path, &status) == 0;
}

/* Fills `bytes` so that a lost, repeated or misplaced run shows. */
static inline void fill_with_noise(char* bytes, size_t size) {
  uint32_t state = 1;
  for (size_t i = 0; i < size; i++) bytes[i] = (char) ((state = state * 1664525 + 1013904223) >> 24);
}

static inline void write_noise(const char* path, char* bytes, size_t size) {
  int fd = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  fill_with_noise(bytes, size);
  EQ(write(fd, bytes, size), size);
  OK(close(fd));
}

#endif
