/* The descriptors and handles that a child is given, and those that it is not. */
#include "child.h"

#include <fcntl.h>
#include <io.h>

static const uv_stdio_container_t ignore = {UV_IGNORE, {0}};
static struct child child;
static uv_pipe_t stream;

static HANDLE handle_of(int fd) {
  return uv_get_osfhandle(fd);
}

static void on_written(uv_write_t* request, int status) {
  OK(status);
  if (request->handle == STREAM(&stream)) uv_close(HANDLE(&stream), NULL);
}

static void send_text(uv_pipe_t* pipe, char* text) {
  static uv_write_t request;
  uv_buf_t buffer = uv_buf_init(text, strlen(text));
  OK(uv_write(&request, STREAM(pipe), &buffer, 1, on_written));
}

static void expect_output(const char* wanted) {
  collect_output(&child);
  run_loop();
  STREQ(child.output, wanted);
  EQ(child.exits, 1);
  EQ(child.status, 0);
}

HELPER(copy_input) {
  for (int byte; (byte = getchar()) != EOF;) putchar(byte);
  return 0;
}

TEST(pipes_carry_input_and_output) {
  uv_stdio_container_t stdio[] = {create_pipe(&stream, UV_READABLE_PIPE),
                                  create_pipe(&child.pipe, UV_WRITABLE_PIPE)};
  OK(start_child(&child, OPTIONS(.args = SELF("copy_input"), WITH(stdio))));
  CHECK(uv_is_writable(STREAM(&stream)) && !uv_is_readable(STREAM(&stream)));
  CHECK(uv_is_readable(STREAM(&child.pipe)) && !uv_is_writable(STREAM(&child.pipe)));
  send_text(&stream, "there and back");
  expect_output("there and back");
}

HELPER(answer_on_4) {
  char word[4];
  CHECK(handle_of(3) == INVALID_HANDLE_VALUE);
  EQ(_read(4, word, 4), 4);
  EQ(_write(4, word, 4), 4);
  return 0;
}

TEST(a_duplex_pipe_can_sit_above_the_standard_three) {
  uv_stdio_container_t stdio[] = {ignore, ignore, inherit_fd(2), ignore,
                                  create_pipe(&child.pipe, UV_READABLE_PIPE | UV_WRITABLE_PIPE)};
  OK(start_child(&child, OPTIONS(.args = SELF("answer_on_4"), WITH(stdio))));
  send_text(&child.pipe, "ping");
  expect_output("ping");
}

/* On a handle that is not overlapped, this read would wait for ever. */
HELPER(read_without_waiting) {
  static OVERLAPPED overlapped;
  static char byte;
  return !ReadFile(handle_of(3), &byte, 1, NULL, &overlapped) && GetLastError() == ERROR_IO_PENDING;
}

TEST(the_childs_end_of_a_pipe_can_be_overlapped) {
  uv_stdio_container_t stdio[] = {ignore, ignore, ignore,
                                  create_pipe(&stream, UV_READABLE_PIPE | UV_OVERLAPPED_PIPE)};
  EQ(status_of(OPTIONS(.args = SELF("read_without_waiting"), WITH(stdio))), 1);
}

HELPER(use_null_device) {
  char byte;
  for (int fd = 0; fd < 3; fd++) CHECK(_isatty(fd) && handle_of(fd) == GetStdHandle(STD_INPUT_HANDLE - fd));
  return _read(0, &byte, 1) != 0 || _write(1, "x", 1) != 1 || _write(2, "x", 1) != 1;
}

TEST(ignored_standard_descriptors_are_the_null_device) {
  OK(status_of(OPTIONS(.args = SELF("use_null_device"))));
}

TEST_DIFFERS(a_missing_standard_descriptor_becomes_the_null_device, "libuv leaves it closed") {
  uv_stdio_container_t stdio[] = {inherit_fd(-1), inherit_fd(-2), ignore, inherit_fd(-1)};
  OK(status_of(OPTIONS(.args = SELF("use_null_device"), WITH(stdio))));
}

HELPER(write_to_three) {
  return _write(1, "a", 1) != 1 || _write(3, "b", 1) != 1 || _write(254, "c", 1) != 1;
}

TEST(one_file_can_be_any_of_255_descriptors) {
  static uv_stdio_container_t stdio[256];
  char text[8] = {0};
  int file = _open("file", O_RDWR | O_CREAT | O_NOINHERIT, 0600);
  stdio[1] = stdio[3] = stdio[254] = inherit_fd(file);
  EQ(status_of(OPTIONS(.args = SELF("write_to_three"), WITH(stdio))), UV_ENOTSUP);
  EQ(status_of(OPTIONS(.args = SELF("write_to_three"), .stdio = stdio, .stdio_count = -1)), UV_ENOTSUP);
  OK(status_of(OPTIONS(.args = SELF("write_to_three"), .stdio = stdio, .stdio_count = 255)));
  OK(_lseek(file, 0, SEEK_SET));
  EQ(_read(file, text, sizeof(text)), 3);
  STREQ(text, "abc");
  OK(_close(file));
}

HELPER(print_word) {
  return fputs("word", stdout) < 0;
}

TEST(one_childs_pipe_can_be_anothers_input) {
  uv_stdio_container_t writing[] = {ignore, create_pipe(&stream, UV_WRITABLE_PIPE)};
  uv_stdio_container_t reading[] = {{UV_INHERIT_STREAM, {.stream = STREAM(&stream)}},
                                    create_pipe(&child.pipe, UV_WRITABLE_PIPE)};
  OK(status_of(OPTIONS(.args = SELF("print_word"), WITH(writing))));
  OK(start_child(&child, OPTIONS(.args = SELF("copy_input"), WITH(reading))));
  uv_close(HANDLE(&stream), NULL);
  expect_output("word");
}

TEST(pipes_are_open_after_the_program_failed_to_start) {
  uv_stdio_container_t stdio[] = {ignore, create_pipe(&child.pipe, UV_WRITABLE_PIPE)};
  EQ(start_child(&child, OPTIONS(.args = ARGS("absent"), WITH(stdio))), UV_ENOENT);
  collect_output(&child);
  run_loop();
  CHECK(uv_is_closing(HANDLE(&child.pipe)));
}

static int64_t status_with(uv_stdio_container_t input) {
  return status_of(OPTIONS(.args = SELF("print_word"), .stdio = &input, .stdio_count = 1));
}

TEST(what_cannot_be_inherited_is_refused) {
  static uv_tcp_t tcp;
  OK(uv_tcp_init_ex(test_loop(), &tcp, AF_INET));
  OK(uv_pipe_init(test_loop(), &stream, 0));
  EQ(status_with(inherit_fd(999)), UV_EBADF);
  EQ(status_with((uv_stdio_container_t){UV_INHERIT_STREAM, {.stream = STREAM(&tcp)}}), UV_ENOTSUP);
  EQ(status_with((uv_stdio_container_t){UV_INHERIT_STREAM, {.stream = STREAM(&stream)}}), UV_ENOTSUP);
}

TEST_DIFFERS(only_a_new_pipe_handle_can_take_a_pipe, "libuv asserts") {
  static uv_tcp_t tcp;
  OK(uv_tcp_init(test_loop(), &tcp));
  EQ(status_with((uv_stdio_container_t){UV_CREATE_PIPE, {.stream = STREAM(&tcp)}}), UV_EINVAL);
  uv_stdio_container_t pipe = create_pipe(&stream, UV_READABLE_PIPE);
  OK(status_with(pipe));
  EQ(status_with(pipe), UV_EBUSY);
}

HELPER(sleep) {
  Sleep(TEST_WATCHDOG_SECONDS * 1000);
  return 0;
}

TEST(a_child_inherits_no_handle_that_it_was_not_given) {
  HANDLE reader, writer;
  CHECK(CreatePipe(&reader, &writer, &(SECURITY_ATTRIBUTES){sizeof(SECURITY_ATTRIBUTES), NULL, TRUE}, 0));
  OK(start_child(&child, OPTIONS(.args = SELF("sleep"))));
  CloseHandle(writer);
  CHECK(!PeekNamedPipe(reader, NULL, 0, NULL, NULL, NULL) && GetLastError() == ERROR_BROKEN_PIPE);
  CloseHandle(reader);
  OK(uv_process_kill(&child.process, SIGKILL));
  run_loop();
}

enum { THREADS = 4, EACH = 3 };
static uv_barrier_t together;

HELPER(close_output_and_sleep) {
  fclose(stdout);
  return helper_sleep();
}

/* No child ends before every pipe has, so a pipe that had leaked into another child would never end. */
static void spawn_and_await_ends(void* unused) {
  uv_loop_t loop;
  struct child children[EACH] = {0};
  (void) unused;
  OK(uv_loop_init(&loop));
  for (struct child* it = children; it < children + EACH; it++) {
    uv_stdio_container_t stdio[] = {ignore,
                                    {UV_CREATE_PIPE | UV_WRITABLE_PIPE, {.stream = STREAM(&it->pipe)}}};
    OK(uv_pipe_init(&loop, &it->pipe, 0));
    uv_barrier_wait(&together);
    OK(uv_spawn(&loop, &it->process,
                &OPTIONS(.file = test_program(), .args = SELF("close_output_and_sleep"), WITH(stdio))));
    uv_unref(HANDLE(&it->process));
    collect_output(it);
  }
  OK(uv_run(&loop, UV_RUN_DEFAULT));
  uv_barrier_wait(&together);
  for (struct child* it = children; it < children + EACH; it++) {
    OK(uv_process_kill(&it->process, SIGKILL));
    uv_close(HANDLE(&it->process), NULL);
  }
  OK(uv_run(&loop, UV_RUN_DEFAULT));
  OK(uv_loop_close(&loop));
}

TEST(threads_that_spawn_at_once_keep_their_pipes_apart) {
  uv_thread_t threads[THREADS];
  OK(uv_barrier_init(&together, THREADS));
  for (int i = 0; i < THREADS; i++) OK(uv_thread_create(&threads[i], spawn_and_await_ends, NULL));
  for (int i = 0; i < THREADS; i++) OK(uv_thread_join(&threads[i]));
  uv_barrier_destroy(&together);
}

static int count_inheritable(void) {
  int count = 0;
  for (int fd = 0; fd < 5; fd++) {
    DWORD flags;
    count += GetHandleInformation(handle_of(fd), &flags) && (flags & HANDLE_FLAG_INHERIT);
  }
  return count;
}

HELPER(disable_inheritance) {
  EQ(count_inheritable(), 4);
  uv_disable_stdio_inheritance();
  return count_inheritable();
}

TEST(inheritance_can_be_disabled) {
  uv_stdio_container_t stdio[] = {ignore, ignore, inherit_fd(2), ignore,
                                  create_pipe(&stream, UV_READABLE_PIPE)};
  OK(status_of(OPTIONS(.args = SELF("disable_inheritance"), WITH(stdio))));
}
