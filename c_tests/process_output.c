/* What a program writes after a child has shared its output arrives, though it exits at once. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "child.h"
#include "streams.h"

enum { REPORT_SIZE = 1 << 20 };
static uv_pipe_t output;

static void share_with_a_child(int fd) {
  uv_stdio_container_t stdio[] = {{UV_IGNORE, {0}}, inherit_fd(fd)};
  init_pipe(&output, "output", 0);
  OK(uv_pipe_open(&output, fd));
  EQ(status_of(OPTIONS(.args = ARGS("true"), .stdio = stdio, .stdio_count = COUNT(stdio))), 0);
}

static void expect_whole_report(int ends[2], int standard, int is_copied) {
  static char bytes[4096];
  static uv_write_t write;
  size_t arrived = 0;
  pid_t tool = fork();
  if (tool == 0) {
    EQ(dup2(ends[1], standard), standard);
    share_with_a_child(is_copied ? ends[1] : standard);
    OK(write_named(&write, "report", &output, uv_buf_init(flood_buffer().base, REPORT_SIZE)));
    exit(0);
  }
  OK(close(ends[1]));
  for (ssize_t count; (count = read(ends[0], bytes, sizeof(bytes))) > 0; arrived += count)
    OK(memcmp(bytes, flood_buffer().base + arrived, count));
  OK(wait_status(tool));
  EQ(arrived, REPORT_SIZE);
  OK(close(ends[0]));
}

TEST(standard_output_and_error_on_a_pipe_lose_nothing) {
  for (int standard = STDOUT_FILENO, ends[2]; standard <= STDERR_FILENO; standard++) {
    OK(pipe(ends));
    expect_whole_report(ends, standard, 0);
  }
}

TEST(standard_output_on_a_socket_loses_nothing) {
  int ends[2];
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  expect_whole_report(ends, STDOUT_FILENO, 0);
}

TEST(a_copy_of_standard_output_loses_nothing) {
  int ends[2];
  OK(pipe(ends));
  expect_whole_report(ends, STDOUT_FILENO, 1);
}

TEST(a_write_that_fits_in_another_users_pipe_is_whole_when_it_returns) {
  static uv_write_t write;
  int ends[2], arrived, is_root = geteuid() == 0;
  OK(pipe(ends));
  OK(fchmod(ends[1], 0));
  if (is_root && seteuid(NOBODY) != 0) skip("a second user");
  share_with_a_child(ends[1]);
  if (is_root) OK(seteuid(0));
  OK(write_named(&write, "write", &output, uv_buf_init(flood_buffer().base, 20000)));
  OK(ioctl(ends[0], FIONREAD, &arrived));
  EQ(arrived, 20000);
  OK(close(ends[0]));
}
