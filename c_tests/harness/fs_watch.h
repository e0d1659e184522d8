/* Records what file watchers report. */
#ifndef FS_WATCH_H
#define FS_WATCH_H

#include "files.h"

static char reported[1 << 16];

/* Records NAME:EVENTS, with r for UV_RENAME and c for UV_CHANGE, or NAME:ERROR. */
static inline void record_event(uv_fs_event_t* handle, const char* name, int events, int status) {
  static const char* const letters[] = {"", "r", "c", "rc"};
  size_t used = strlen(reported), room = sizeof(reported) - used;
  (void) handle;
  CHECK(events >= 0 && events <= (UV_RENAME | UV_CHANGE));
  CHECK((size_t) snprintf(reported + used, room, "%s%s:%s", used ? " " : "", name ? name : "(null)",
                          status ? uv_err_name(status) : letters[events]) < room);
}

static inline void watch(uv_fs_event_t* handle, uv_fs_event_cb callback, const char* path, unsigned flags) {
  OK(uv_fs_event_init(test_loop(), handle));
  OK(uv_fs_event_start(handle, callback, path, flags));
}

/* The events since the last call. The kernel queues each before the call that caused it returns. */
static inline const char* events_so_far(void) {
  reported[0] = '\0';
  uv_run(test_loop(), UV_RUN_NOWAIT);
  return reported;
}

/* How many watches this process holds in the kernel. */
static inline int kernel_watches(void) {
  int count = 0;
  for (int fd = 0; fd < 64; fd++) {
    char line[512];
    snprintf(line, sizeof(line), "/proc/self/fdinfo/%d", fd);
    FILE* info = fopen(line, "r");
    if (info == NULL) continue;
    while (fgets(line, sizeof(line), info) != NULL) count += strncmp(line, "inotify ", 8) == 0;
    fclose(info);
  }
  return count;
}

/* Changes two files in the watched working directory until the kernel drops events. */
static inline void overflow_event_queue(void) {
  int limit = atoi(file_text("/proc/sys/fs/inotify/max_queued_events"));
  if (limit > 500000) skip("an event queue small enough to fill");
  /* Equal events in a row would be merged. */
  int files[] = {open_file("a", O_WRONLY | O_CREAT), open_file("b", O_WRONLY | O_CREAT)};
  for (int i = 0; i < limit; i++) EQ(pwrite(files[i % 2], "x", 1, 0), 1);
  OK(close(files[0]));
  OK(close(files[1]));
}

/* Records everything but the events of overflow_event_queue(). */
static inline void record_unless_filler(uv_fs_event_t* handle, const char* name, int events, int status) {
  if (name == NULL || strlen(name) != 1) record_event(handle, name, events, status);
}

#endif
