/* Starting children and collecting what they print. */
#ifndef CHILD_H
#define CHILD_H

#ifndef _WIN32
#include <sys/wait.h>
#endif

#include "test.h"

#define OPTIONS(...) ((uv_process_options_t){__VA_ARGS__})
#define ARGS(...) ((char*[]){__VA_ARGS__, NULL})
#define WITH(array) .stdio = array, .stdio_count = COUNT(array)
#define SHELL(script) ARGS("/bin/sh", "-c", script)
#define SELF(helper) ARGS((char*) test_program(), "--helper", helper)

enum { NOBODY = 65534 };

struct child {
  uv_process_t process;
  uv_pipe_t pipe;
  int exits, signal;
  int64_t status;
  size_t length;
  char output[4096];
};

static inline void child_exited(uv_process_t* process, int64_t status, int signal) {
  struct child* child = (struct child*) process;
  child->exits++;
  child->status = status;
  child->signal = signal;
  uv_close(HANDLE(process), NULL);
}

static inline void child_buffer(uv_handle_t* pipe, size_t suggested, uv_buf_t* buffer) {
  struct child* child = pipe->data;
  (void) suggested;
  *buffer = uv_buf_init(child->output + child->length, sizeof(child->output) - child->length - 1);
}

static inline void child_printed(uv_stream_t* pipe, ssize_t count, const uv_buf_t* buffer) {
  struct child* child = pipe->data;
  (void) buffer;
  if (count >= 0) {
    child->length += count;
  } else {
    EQ(count, UV_EOF);
    uv_close(HANDLE(pipe), NULL);
  }
}

static inline uv_stdio_container_t inherit_fd(int fd) {
  return (uv_stdio_container_t){UV_INHERIT_FD, {.fd = fd}};
}

static inline uv_stdio_container_t create_pipe(uv_pipe_t* pipe, int direction) {
  OK(uv_pipe_init(test_loop(), pipe, 0));
  return (uv_stdio_container_t){UV_CREATE_PIPE | direction, {.stream = STREAM(pipe)}};
}

/* Spawns args[0] unless options name a file. The handle closes itself, also when this fails. */
static inline int start_child(struct child* child, uv_process_options_t options) {
  if (options.file == NULL) options.file = options.args[0];
  if (options.exit_cb == NULL) options.exit_cb = child_exited;
  int result = uv_spawn(test_loop(), &child->process, &options);
  if (result != 0) uv_close(HANDLE(&child->process), NULL);
  return result;
}

/* Collects what arrives on child->pipe in child->output. */
static inline void collect_output(struct child* child) {
  child->pipe.data = child;
  OK(uv_read_start(STREAM(&child->pipe), child_buffer, child_printed));
}

/* Runs a child to its end. Returns its exit status, or the error from uv_spawn(). */
static inline int64_t status_of(uv_process_options_t options) {
  struct child child = {0};
  int result = start_child(&child, options);
  run_loop();
  EQ(child.exits, result == 0);
  EQ(child.signal, 0);
  return result == 0 ? child.status : result;
}

/* Runs a child that must succeed. Returns its standard output, until the next call. */
static inline const char* output_of(uv_process_options_t options) {
  static struct child child;
  memset(&child, 0, sizeof(child));
  uv_stdio_container_t stdio[] = {{UV_IGNORE, {0}}, create_pipe(&child.pipe, UV_WRITABLE_PIPE),
                                  inherit_fd(2)};
  options.stdio = stdio;
  options.stdio_count = COUNT(stdio);
  OK(start_child(&child, options));
  collect_output(&child);
  run_loop();
  EQ(child.exits, 1);
  EQ(child.status, 0);
  EQ(child.signal, 0);
  return child.output;
}

#ifndef _WIN32
/* Reaps a child of fork() and returns its wait status. */
static inline int wait_status(pid_t pid) {
  int status;
  EQ(waitpid(pid, &status, 0), pid);
  return status;
}

/* Blocks until the child has ended, but leaves it unreaped. */
static inline void await_zombie(pid_t pid) {
  siginfo_t info;
  OK(waitid(P_PID, pid, &info, WEXITED | WNOWAIT));
}
#endif

#endif
