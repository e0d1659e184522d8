/* The descriptors that a child is given. */
#include <poll.h>
#include "openpty.h"
#include <sys/resource.h>

#include "child.h"

static const uv_stdio_container_t ignore = {UV_IGNORE, {0}};
static struct child child;
static uv_pipe_t stream;

static void expect_contents(int fd, const char* want) {
  char text[64] = {0};
  CHECK(pread(fd, text, sizeof(text) - 1, 0) >= 0);
  STREQ(text, want);
}

TEST(pipes_carry_input_and_output) {
  uv_stdio_container_t stdio[] = {create_pipe(&stream, UV_READABLE_PIPE),
                                  create_pipe(&child.pipe, UV_WRITABLE_PIPE)};
  uv_buf_t text = uv_buf_init("there and back", 14);
  OK(start_child(&child, OPTIONS(.args = ARGS("cat"), WITH(stdio))));
  CHECK(uv_is_writable(STREAM(&stream)) && !uv_is_readable(STREAM(&stream)));
  CHECK(uv_is_readable(STREAM(&child.pipe)) && !uv_is_writable(STREAM(&child.pipe)));
  EQ(uv_try_write(STREAM(&stream), &text, 1), text.len);
  uv_close(HANDLE(&stream), NULL);
  collect_output(&child);
  run_loop();
  STREQ(child.output, "there and back");
}

TEST(a_duplex_pipe_can_sit_above_the_standard_three) {
  uv_stdio_container_t stdio[] = {ignore, ignore, ignore, ignore,
                                  create_pipe(&child.pipe, UV_READABLE_PIPE | UV_WRITABLE_PIPE)};
  uv_buf_t text = uv_buf_init("ping\n", 5);
  OK(start_child(&child, OPTIONS(.args = SHELL("read word <&4; echo $word pong >&4"), WITH(stdio))));
  EQ(uv_try_write(STREAM(&child.pipe), &text, 1), text.len);
  collect_output(&child);
  run_loop();
  STREQ(child.output, "ping pong\n");
}

TEST(ignored_standard_descriptors_are_the_null_device) {
  OK(status_of(OPTIONS(.args = SHELL("for n in 0 1 2; do [ /dev/fd/$n -ef /dev/null ] || exit 1; done"))));
}

TEST(descriptors_can_trade_places) {
  uv_stdio_container_t stdio[64] = {0};
  test_loop();
  int low = open("low", O_RDWR | O_CREAT, 0600), high = open("high", O_RDWR | O_CREAT, 0600);
  int fixed = open("fixed", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  char script[128];
  stdio[low] = inherit_fd(high), stdio[high] = inherit_fd(low), stdio[fixed] = inherit_fd(fixed);
  sprintf(script, "echo a >/dev/fd/%d; echo b >/dev/fd/%d; echo c >/dev/fd/%d", low, high, fixed);
  OK(status_of(OPTIONS(.args = SHELL(script), WITH(stdio))));
  expect_contents(high, "a\n"), expect_contents(low, "b\n"), expect_contents(fixed, "c\n");
  close(low), close(high), close(fixed);
}

TEST(a_failure_is_reported_however_many_descriptors_are_passed) {
  uv_stdio_container_t stdio[64];
  int file = open("file", O_RDWR | O_CREAT, 0600);
  for (size_t i = 0; i < COUNT(stdio); i++) stdio[i] = inherit_fd(file);
  EQ(status_of(OPTIONS(.args = ARGS("./absent"), WITH(stdio))), UV_ENOENT);
  expect_contents(file, "");
  close(file);
}

TEST(pipes_are_open_after_the_program_failed_to_start) {
  uv_stdio_container_t stdio[] = {ignore, create_pipe(&child.pipe, UV_WRITABLE_PIPE)};
  EQ(start_child(&child, OPTIONS(.args = ARGS("./absent"), WITH(stdio))), UV_ENOENT);
  collect_output(&child);
  run_loop();
  CHECK(uv_is_closing(HANDLE(&child.pipe)));
}

TEST(bad_stdio_is_refused_and_leaves_pipes_unopened) {
  static uv_tcp_t tcp;
  int fd;
  OK(uv_tcp_init(test_loop(), &tcp));
  uv_stdio_container_t stdio[] = {create_pipe(&stream, UV_READABLE_PIPE), ignore};
  uv_stdio_container_t refused[] = {inherit_fd(-1),
                                    {UV_CREATE_PIPE, {.stream = STREAM(&tcp)}},
                                    {UV_INHERIT_STREAM, {.stream = STREAM(&tcp)}}};
  for (size_t i = 0; i < COUNT(refused); i++) {
    stdio[1] = refused[i];
    EQ(status_of(OPTIONS(.args = ARGS("true"), WITH(stdio))), UV_EINVAL);
    EQ(uv_fileno(HANDLE(&stream), &fd), UV_EBADF);
  }
  stdio[1] = inherit_fd(999);
  EQ(status_of(OPTIONS(.args = ARGS("true"), WITH(stdio))), UV_EBADF);
}

TEST_DIFFERS(a_pipe_that_is_open_already_starts_no_child, "libuv fails too, but after starting it") {
  uv_stdio_container_t stdio[] = {create_pipe(&stream, UV_READABLE_PIPE)};
  OK(status_of(OPTIONS(.args = ARGS("true"), WITH(stdio))));
  EQ(status_of(OPTIONS(.args = ARGS("true"), WITH(stdio))), UV_EBUSY);
  EQ(waitpid(-1, NULL, WNOHANG), -1);
}

TEST_DIFFERS(the_lowest_closed_descriptor_is_refused_too, "libuv gives the child one of its own") {
  uv_stdio_container_t stdio[] = {create_pipe(&stream, UV_READABLE_PIPE), inherit_fd(dup(2))};
  OK(close(stdio[1].data.fd));
  EQ(status_of(OPTIONS(.args = ARGS("true"), .stdio = &stdio[1], .stdio_count = 1)), UV_EBADF);
  stdio[1] = inherit_fd(dup(2));
  OK(close(stdio[1].data.fd));
  EQ(status_of(OPTIONS(.args = ARGS("true"), WITH(stdio))), UV_EBADF);
}

TEST_DIFFERS(a_closed_standard_descriptor_becomes_the_null_device, "libuv gives the child one of its own") {
  uv_stdio_container_t stdio[] = {inherit_fd(STDIN_FILENO), create_pipe(&stream, UV_WRITABLE_PIPE)};
  int input = dup(STDIN_FILENO);
  OK(close(STDIN_FILENO));
  OK(start_child(&child, OPTIONS(.args = SHELL("[ /dev/fd/0 -ef /dev/null ]"), WITH(stdio))));
  uv_close(HANDLE(&stream), NULL);
  run_loop();
  EQ(child.exits, 1);
  EQ(child.status, 0);
  EQ(dup(input), STDIN_FILENO);
  close(input);
}

TEST(a_descriptor_below_minus_one_is_ignored) {
  uv_stdio_container_t stdio[] = {inherit_fd(UV_ENOENT)};
  OK(status_of(OPTIONS(.args = ARGS("true"), WITH(stdio))));
}

TEST(a_pipe_has_the_kernels_buffer_size) {
  uv_stdio_container_t stdio[] = {create_pipe(&stream, UV_READABLE_PIPE)};
  int plain = socket(AF_UNIX, SOCK_STREAM, 0), usual, size = 0;
  OK(getsockopt(plain, SOL_SOCKET, SO_SNDBUF, &usual, &(socklen_t){sizeof(usual)}));
  OK(status_of(OPTIONS(.args = ARGS("true"), WITH(stdio))));
  OK(uv_send_buffer_size(HANDLE(&stream), &size));
  EQ(size, usual);
  close(plain);
}

TEST(running_out_of_descriptors_is_reported) {
  struct rlimit usual;
  uv_stdio_container_t stdio[] = {create_pipe(&stream, UV_READABLE_PIPE)};
  OK(getrlimit(RLIMIT_NOFILE, &usual));
  OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, usual.rlim_max}));
  EQ(status_of(OPTIONS(.args = ARGS("true"), WITH(stdio))), UV_EMFILE);
  OK(setrlimit(RLIMIT_NOFILE, &usual));
  OK(status_of(OPTIONS(.args = ARGS("true"), WITH(stdio))));
}

TEST(inheritance_can_be_disabled) {
  EQ(dup2(2, 9), 9);
  EQ(status_of(OPTIONS(.args = SHELL("[ -e /dev/fd/9 ]"))), 0);
  uv_disable_stdio_inheritance();
  EQ(status_of(OPTIONS(.args = SHELL("[ -e /dev/fd/9 ]"))), 1);
  close(9);
}

/* O_NONBLOCK is 04000. */
#define FAIL_IF_INPUT_IS_NONBLOCKING "exit $(($(sed -n 's/^flags://p' /proc/self/fdinfo/0) & 04000 ? 1 : 0))"

#ifdef __linux__
static void lend(uv_stdio_container_t input) {
  OK(status_of(OPTIONS(.args = SHELL(FAIL_IF_INPUT_IS_NONBLOCKING), .stdio = &input, .stdio_count = 1)));
}

TEST(descriptors_above_the_standard_three_stay_nonblocking) {
  int ends[2];
  OK(pipe2(ends, O_NONBLOCK));
  uv_stdio_container_t stdio[] = {ignore, ignore, ignore, inherit_fd(ends[0])};
  EQ(status_of(OPTIONS(.args = SHELL("exec <&3; " FAIL_IF_INPUT_IS_NONBLOCKING), WITH(stdio))), 1);
  close(ends[0]), close(ends[1]);
}

TEST(a_created_pipe_blocks_in_the_child_whatever_its_flags) {
  lend(create_pipe(&stream, UV_READABLE_PIPE | UV_NONBLOCK_PIPE));
}

/* Opens `stream` on `fd`, and gives a child that stream and then a duplicate of its descriptor. */
static void open_and_lend(int fd) {
  OK(uv_pipe_init(test_loop(), &stream, 0));
  OK(uv_pipe_open(&stream, fd));
  lend((uv_stdio_container_t){UV_INHERIT_STREAM, {.stream = STREAM(&stream)}});
  int duplicate = dup(fd);
  lend(inherit_fd(duplicate));
  close(duplicate);
}

/* Nobody reads `peer`, so a write that blocked would never return. */
static void expect_writes_not_to_block(int fd, int peer) {
  static char data[4 << 20];
  static uv_write_t request;
  uv_buf_t buffers[] = {uv_buf_init(data, sizeof(data)), uv_buf_init(data, 1)};
  open_and_lend(fd);
  while (uv_try_write(STREAM(&stream), buffers, 1) > 0) {}
  OK(uv_write(&request, STREAM(&stream), buffers, COUNT(buffers), NULL));
  CHECK(uv_stream_get_write_queue_size(STREAM(&stream)) > 0);
  uv_close(HANDLE(&stream), NULL);
  close(peer);
}

static void one_byte_buffer(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  static char byte;
  (void) handle, (void) suggested;
  *buffer = uv_buf_init(&byte, 1);
}

static void mark_byte(uv_stream_t* from, ssize_t count, const uv_buf_t* buffer) {
  (void) from, (void) buffer;
  if (count != 0) mark(count == 1 ? "byte" : "error");
}

/* A read that fills its buffer is followed by another, which finds nothing. */
static void expect_reads_not_to_block(int fd, int peer) {
  open_and_lend(fd);
  EQ(write(peer, "\n", 1), 1);
  OK(uv_read_start(STREAM(&stream), one_byte_buffer, mark_byte));
  uv_run(test_loop(), UV_RUN_ONCE);
  STREQ(trace(), "byte");
  close(peer);
}
#endif

#define BLOCKS "libuv blocks the loop"

#ifdef __linux__
static int ends[2];

TEST_DIFFERS(writes_to_a_lent_socket_do_not_block, BLOCKS) {
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  expect_writes_not_to_block(ends[0], ends[1]);
}

TEST_DIFFERS(reads_from_a_lent_socket_do_not_block, BLOCKS) {
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  expect_reads_not_to_block(ends[0], ends[1]);
}

TEST_DIFFERS(writes_to_a_lent_pipe_do_not_block, BLOCKS) {
  OK(pipe(ends));
  expect_writes_not_to_block(ends[1], ends[0]);
}

TEST_DIFFERS(reads_from_a_lent_pipe_do_not_block, BLOCKS) {
  OK(pipe(ends));
  expect_reads_not_to_block(ends[0], ends[1]);
}

TEST_DIFFERS(reads_from_a_lent_terminal_do_not_block, BLOCKS) {
  if (openpty(&ends[0], &ends[1], NULL, NULL, NULL) != 0) skip("a pseudo-terminal");
  expect_reads_not_to_block(ends[1], ends[0]);
}
#endif

HELPER(look_for_hang_up) {
  struct pollfd input = {.fd = 0, .events = POLLIN};
  return poll(&input, 1, 0) != 1 || input.revents != POLLHUP;
}

TEST(a_child_sees_that_the_writers_of_a_fifo_have_left) {
  OK(mkfifo("fifo", 0600));
  int reader = open("fifo", O_RDONLY | O_NONBLOCK);
  OK(close(open("fifo", O_WRONLY)));
  uv_stdio_container_t stdio[] = {inherit_fd(reader)};
  OK(status_of(OPTIONS(.args = SELF("look_for_hang_up"), WITH(stdio))));
  OK(close(reader));
}

#ifdef __linux__
static void open_pipe_that_cannot_be_reopened(void) {
  OK(pipe(ends));
  OK(fchmod(ends[0], 0));
  if (geteuid() == 0) OK(setuid(NOBODY));
}

TEST_DIFFERS(writes_to_another_users_lent_pipe_do_not_block, BLOCKS) {
  open_pipe_that_cannot_be_reopened();
  expect_writes_not_to_block(ends[1], ends[0]);
}

TEST_DIFFERS(reads_from_another_users_lent_pipe_do_not_block, BLOCKS) {
  open_pipe_that_cannot_be_reopened();
  expect_reads_not_to_block(ends[0], ends[1]);
}

static void mark_datagram(uv_udp_t* udp, ssize_t count, const uv_buf_t* buffer, const struct sockaddr* sender,
                          unsigned flags) {
  (void) udp, (void) sender, (void) flags;
  mark_byte(NULL, count, buffer);
}

TEST_DIFFERS(reads_from_a_lent_udp_socket_do_not_block, BLOCKS) {
  static uv_udp_t udp;
  struct sockaddr_in address;
  int fd, size = sizeof(address);
  uv_buf_t byte = uv_buf_init("x", 1);
  OK(uv_ip4_addr("127.0.0.1", 0, &address));
  OK(uv_udp_init(test_loop(), &udp));
  OK(uv_udp_bind(&udp, (struct sockaddr*) &address, 0));
  OK(uv_udp_getsockname(&udp, (struct sockaddr*) &address, &size));
  OK(uv_fileno(HANDLE(&udp), &fd));
  lend(inherit_fd(fd));
  EQ(uv_udp_try_send(&udp, &byte, 1, (struct sockaddr*) &address), 1);
  OK(uv_udp_recv_start(&udp, one_byte_buffer, mark_datagram));
  uv_run(test_loop(), UV_RUN_ONCE);
  STREQ(trace(), "byte");
}
#endif
