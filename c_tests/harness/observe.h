/* What the kernel knows about the test's own process and its forks. */
#ifndef OBSERVE_H
#define OBSERVE_H

#include <dirent.h>
#include <limits.h>

#ifndef _WIN32
#include <sys/wait.h>
#endif

#if defined(__APPLE__)
#include <libproc.h>
#elif defined(__FreeBSD__)
#include <sys/types.h>
#include <sys/sysctl.h>
#include <sys/user.h>
#endif

#include "test.h"

static inline int count_directory_entries(const char* path) {
  int count = 0;
  DIR* directory = opendir(path);
  CHECK(directory != NULL);
  for (struct dirent* entry; (entry = readdir(directory)) != NULL;) count += entry->d_name[0] != '.';
  closedir(directory);
  return count;
}

/* Each system's thread_count(), descriptor_count() and find_program(), which do not rely on the library. */
#if defined(__linux__)

static inline void find_program(char path[PATH_MAX]) {
  ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
  CHECK(length > 0);
  path[length] = '\0';
}

static inline int thread_count(void) {
  return count_directory_entries("/proc/self/task");
}

static inline int descriptor_count(void) {
  int used_for_counting = 1;
  return count_directory_entries("/proc/self/fd") - used_for_counting;
}

#elif defined(__APPLE__)

static inline void find_program(char path[PATH_MAX]) {
  CHECK(proc_pidpath(getpid(), path, PATH_MAX) > 0);
}

static inline int thread_count(void) {
  struct proc_taskinfo task;
  EQ(proc_pidinfo(getpid(), PROC_PIDTASKINFO, 0, &task, sizeof(task)), sizeof(task));
  return task.pti_threadnum;
}

static inline int descriptor_count(void) {
  /* Without a buffer, the call gives only an upper bound. */
  int size = proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, NULL, 0);
  void* list = malloc(size);
  size = proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, list, size);
  free(list);
  CHECK(size > 0);
  return size / (int) sizeof(struct proc_fdinfo);
}

#elif defined(__FreeBSD__)

static inline void ask_about_process(int question, int process, void* answer, size_t size) {
  int name[] = {CTL_KERN, KERN_PROC, question, process};
  OK(sysctl(name, COUNT(name), answer, &size, NULL, 0));
}

static inline void find_program(char path[PATH_MAX]) {
  ask_about_process(KERN_PROC_PATHNAME, getpid(), path, PATH_MAX);
}

static inline int thread_count(void) {
  struct kinfo_proc process;
  ask_about_process(KERN_PROC_PID, getpid(), &process, sizeof(process));
  return process.ki_numthreads;
}

static inline int descriptor_count(void) {
  int count, this_process = 0;
  ask_about_process(KERN_PROC_NFDS, this_process, &count, sizeof(count));
  return count;
}

#elif defined(_WIN32)
#include "observe_windows.h"
#endif

/* run_in_child() is for a `body` that needs nothing of its parent's memory, and so works on Windows too. */
#ifdef _WIN32
void run_in_child(void (*body)(void));
#else
#define run_in_child run_forked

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

#endif
