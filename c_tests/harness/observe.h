/* What the kernel knows about the test's own process and its forks. */
#ifndef OBSERVE_H
#define OBSERVE_H

#include <dirent.h>
#include <sys/wait.h>

#include "test.h"

static inline int count_folder_entries(const char* path) {
  int count = 0;
  DIR* folder = opendir(path);
  CHECK(folder != NULL);
  for (struct dirent* entry; (entry = readdir(folder)) != NULL;) count += entry->d_name[0] != '.';
  closedir(folder);
  return count;
}

static inline int thread_count(void) {
  return count_folder_entries("/proc/self/task");
}

static inline int descriptor_count(void) {
  int used_for_counting = 1;
  return count_folder_entries("/proc/self/fd") - used_for_counting;
}

/* Runs `body` in a fork, which must reach its end or exit with 0. */
static inline void run_forked(void (*body)(void)) {
  int status;
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    alarm(TEST_WATCHDOG_SECONDS);
    body();
    exit(0);
  }
  EQ(waitpid(child, &status, 0), child);
  OK(status);
}

#endif
