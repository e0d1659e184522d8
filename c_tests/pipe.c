/* Pipes, socket pairs and Unix-domain sockets. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "streams.h"

enum { LONGEST_NAME = sizeof(((struct sockaddr_un*) 0)->sun_path) };

static uv_pipe_t server, client, accepted;
static uv_connect_t connecting = {.data = "connect"};
static uv_write_t writing;

static void check_modes(int ends[2], int first_flags, int second_flags) {
  int flags[] = {first_flags, second_flags};
  send_bytes(ends[1], "x");
  for (int i = 0; i < 2; i++) {
    CHECK(fcntl(ends[i], F_GETFD) & FD_CLOEXEC);
    EQ((fcntl(ends[i], F_GETFL) & O_NONBLOCK) != 0, flags[i] != 0);
    close(ends[i]);
  }
}

TEST(each_end_of_a_pair_has_its_own_mode) {
  int ends[2];
  for (int i = 0; i < 4; i++) {
    int first = i & 1 ? UV_NONBLOCK_PIPE : 0, second = i & 2 ? UV_NONBLOCK_PIPE : 0;
    OK(uv_pipe(ends, first, second));
    check_modes(ends, first, second);
    OK(uv_socketpair(SOCK_STREAM, 0, ends, first, second));
    check_modes(ends, first, second);
  }
  EQ(uv_socketpair(SOCK_STREAM, IPPROTO_TCP, ends, 0, 0), UV_EPROTONOSUPPORT);
}

TEST(each_end_of_a_pipe_goes_one_way) {
  uv_shutdown_t ending = {.data = "shutdown"};
  int ends[2];
  OK(uv_pipe(ends, 0, 0));
  init_pipe(&server, "reader", 0);
  init_pipe(&client, "writer", 0);
  OK(uv_pipe_open(&server, ends[0]));
  OK(uv_pipe_open(&client, ends[1]));
  CHECK(fcntl(ends[0], F_GETFL) & O_NONBLOCK);
  EQ(write_named(&writing, "write", &server, text_buffer("x")), UV_EPIPE);
  EQ(uv_read_start(STREAM(&client), lend_buffer, mark_read), UV_ENOTCONN);
  OK(write_named(&writing, "write", &client, text_buffer("text")));
  OK(uv_shutdown(&ending, STREAM(&client), mark_shutdown));
  run_loop();
  uv_close(HANDLE(&client), NULL);
  OK(uv_read_start(STREAM(&server), lend_buffer, mark_read));
  run_loop();
  STREQ(trace(), "write shutdown:ENOTSOCK text read:EOF");
}

/* uvloop reads a pipe's writing end to learn when the other end closes. */
TEST(the_readable_flag_may_be_set_before_open) {
  int ends[2];
  OK(uv_pipe(ends, 0, 0));
  init_pipe(&client, "writer", 0);
  client.flags |= 0x4000;
  OK(uv_pipe_open(&client, ends[1]));
  OK(uv_read_start(STREAM(&client), lend_buffer, mark_read));
  close(ends[0]);
  run_loop();
  STREQ(trace(), "read:EBADF");
}

TEST(a_file_can_be_written_as_a_pipe) {
  struct stat file;
  init_pipe(&client, "file", 0);
  EQ(uv_pipe_open(&client, 9999), UV_EBADF);
  OK(uv_pipe_open(&client, creat("file", 0600)));
  OK(write_named(&writing, "write", &client, text_buffer("text")));
  run_loop();
  STREQ(trace(), "write");
  OK(stat("file", &file));
  EQ(file.st_size, 4);
}

TEST(closing_spares_the_standard_descriptors) {
  int ends[2];
  OK(pipe(ends));
  EQ(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
  init_pipe(&client, "stdin", 0);
  OK(uv_pipe_open(&client, STDIN_FILENO));
  uv_close(HANDLE(&client), NULL);
  run_loop();
  CHECK(fcntl(STDIN_FILENO, F_GETFD) >= 0);
  close(ends[0]);
  close(ends[1]);
}

static void accept_and_read(uv_stream_t* listener, int status) {
  OK(status);
  init_pipe(&accepted, "accepted", 0);
  OK(uv_accept(listener, STREAM(&accepted)));
  OK(uv_read_start(STREAM(&accepted), lend_buffer, mark_read));
}

static void talk_through(const char* name, size_t length) {
  init_pipe(&server, "server", 0);
  init_pipe(&client, "client", 0);
  OK(uv_pipe_bind2(&server, name, length, 0));
  uv_pipe_pending_instances(&server, 8);
  OK(uv_listen(STREAM(&server), 1, accept_and_read));
  OK(uv_pipe_connect2(&connecting, &client, name, length, 0, mark_connect));
  OK(write_named(&writing, "write", &client, text_buffer("hello")));
  RUN_UNTIL(traced("hello"));
  STREQ(trace(), "connect write hello");
}

static void expect_name(int (*get)(const uv_pipe_t*, char*, size_t*), uv_pipe_t* pipe, const char* name,
                        size_t length) {
  size_t needed = length + (length > 0 && name[0] == '\0' ? 0 : 1);
  for (size_t room = 1; room <= needed + 1; room++) {
    char got[LONGEST_NAME + 3];
    size_t size = room;
    memset(got, '#', sizeof(got));
    EQ(get(pipe, got, &size), room < needed ? UV_ENOBUFS : 0);
    EQ(size, room < needed ? needed : length);
    EQ(got[room], '#');
    if (room >= needed) OK(memcmp(got, name, length));
    if (room >= needed && needed > length) EQ(got[length], '\0');
  }
}

TEST(a_named_socket_lives_until_its_handle_closes) {
  talk_through("s\xff\xfe.sock and more", 8);
  expect_name(uv_pipe_getsockname, &server, "s\xff\xfe.sock", 8);
  expect_name(uv_pipe_getpeername, &client, "s\xff\xfe.sock", 8);
  STREQ(server.pipe_fname, "s\xff\xfe.sock");
  uv_close(HANDLE(&client), NULL);
  uv_close(HANDLE(&accepted), NULL);
  OK(access("s\xff\xfe.sock", F_OK));
  uv_close(HANDLE(&server), NULL);
  EQ(access("s\xff\xfe.sock", F_OK), -1);
}

TEST(an_abstract_socket_has_no_file) {
  char name[32] = "";
  size_t length = 1 + sprintf(name + 1, "gyre-%d", getpid());
  talk_through(name, length);
  expect_name(uv_pipe_getsockname, &server, name, length);
  expect_name(uv_pipe_getpeername, &client, name, length);
  CHECK(server.pipe_fname == NULL);
}

TEST(an_overlong_name_is_cut_unless_that_is_forbidden) {
  char name[300];
  memset(name, 'n', sizeof(name));
  talk_through(name, sizeof(name));
  expect_name(uv_pipe_getsockname, &server, name, LONGEST_NAME);
  static uv_pipe_t strict;
  init_pipe(&strict, "strict", 0);
  EQ(uv_pipe_bind2(&strict, name, LONGEST_NAME + 1, UV_PIPE_NO_TRUNCATE), UV_EINVAL);
  EQ(uv_pipe_connect2(&connecting, &strict, name, LONGEST_NAME + 1, UV_PIPE_NO_TRUNCATE, NULL), UV_EINVAL);
}

TEST(names_need_a_socket_and_a_buffer) {
  char name[16];
  size_t size = sizeof(name), none = 0;
  init_pipe(&server, "server", 0);
  EQ(uv_pipe_getsockname(&server, name, &size), UV_EBADF);
  OK(uv_pipe_bind(&server, "socket"));
  size = sizeof(name);
  EQ(uv_pipe_getsockname(&server, NULL, &size), UV_EINVAL);
  EQ(uv_pipe_getsockname(&server, name, NULL), UV_EINVAL);
  EQ(uv_pipe_getsockname(&server, name, &none), UV_EINVAL);
  EQ(uv_pipe_getpeername(&server, name, &size), UV_ENOTCONN);
}

TEST(bind_and_listen_refuse_bad_input) {
  init_pipe(&server, "server", 0);
  init_pipe(&client, "rival", 0);
  EQ(uv_listen(STREAM(&server), 1, mark_connection), UV_EINVAL);
  EQ(uv_pipe_bind(&server, "missing/socket"), UV_EACCES);
  EQ(uv_pipe_bind2(&server, NULL, 0, 0), UV_EINVAL);
  EQ(uv_pipe_bind2(&server, "socket", 6, 2), UV_EINVAL);
  OK(uv_pipe_bind(&server, "socket"));
  EQ(uv_pipe_bind(&server, "second"), UV_EINVAL);
  EQ(uv_pipe_bind(&client, "socket"), UV_EADDRINUSE);
  uv_close(HANDLE(&client), NULL);
  OK(access("socket", F_OK));
  EQ(uv_pipe_bind(&client, "closing"), UV_EINVAL);
  init_pipe(&accepted, "ipc", 1);
  OK(uv_pipe_bind(&accepted, "ipc"));
  EQ(uv_listen(STREAM(&accepted), 1, mark_connection), UV_EINVAL);
}

TEST(connect_reports_failure_through_its_callback) {
  const char* names[] = {"missing", "file", ""};
  close(creat("file", 0600));
  for (size_t i = 0; i < COUNT(names); i++) {
    init_pipe(&client, "client", 0);
    uv_pipe_connect(&connecting, &client, names[i], mark_connect);
    mark("then");
    run_loop();
    uv_close(HANDLE(&client), NULL);
    run_loop();
  }
  STREQ(trace(), "then connect:ENOENT then connect:ECONNREFUSED then connect:EINVAL");
}

TEST(closing_cancels_a_connection) {
  init_pipe(&client, "client", 0);
  EQ(uv_pipe_connect2(&connecting, &client, "missing", 7, 2, mark_connect), UV_EINVAL);
  uv_pipe_connect(&connecting, &client, "missing", mark_connect);
  uv_close(HANDLE(&client), mark_closed);
  run_loop();
  STREQ(trace(), "connect:ECANCELED client:closed");
}

TEST(chmod_opens_the_socket_to_everyone) {
  struct stat file;
  umask(0077);
  init_pipe(&server, "server", 0);
  EQ(uv_pipe_chmod(&server, UV_READABLE), UV_EBADF);
  OK(uv_pipe_bind(&server, "socket"));
  EQ(uv_pipe_chmod(&server, 0), UV_EINVAL);
  EQ(uv_pipe_chmod(&server, 12345), UV_EINVAL);
  OK(uv_pipe_chmod(&server, UV_READABLE | UV_WRITABLE));
  OK(stat("socket", &file));
  EQ(file.st_mode & 0666, 0666);
}

TEST_DIFFERS(a_bound_pipe_can_connect_and_write, "libuv connects it, but it is not writable") {
  init_pipe(&server, "server", 0);
  OK(uv_pipe_bind(&server, "server"));
  OK(uv_listen(STREAM(&server), 1, accept_and_read));
  init_pipe(&client, "client", 0);
  OK(uv_pipe_bind(&client, "client"));
  uv_pipe_connect(&connecting, &client, "server", mark_connect);
  OK(write_named(&writing, "write", &client, text_buffer("hello")));
  RUN_UNTIL(traced("hello"));
}
