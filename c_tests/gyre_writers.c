/* Writer threads: what they take on, and that no accepted byte is lost, reordered or sent astray. */
#include <errno.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "child.h"
#include "links.h"
#include "observe.h"

static struct link one, two;

TEST(the_size_is_checked_and_can_change) {
  if (is_plain()) skip("the shortcuts");
  OK(setenv("GYRE_WRITER_THREADS", " 3\r", 1));
  EQ(gyre_writers_size(), 3);
  EQ(gyre_writers_set_size(65), UV_EINVAL);
  open_link(&one);
  for (unsigned size = 4; size-- > 0;) {
    write_burst(&one);
    OK(gyre_writers_set_size(size));
    EQ(gyre_writers_size(), size);
  }
  write_burst(&one);
  close_link(&one);
}

TEST(plain_mode_keeps_them_off) {
  OK(setenv("GYRE_PLAIN", "1", 1));
  OK(setenv("GYRE_WRITER_THREADS", "3", 1));
  OK(gyre_writers_size());
  OK(gyre_writers_set_size(1));
  OK(gyre_writers_size());
}

#ifdef __linux__
static long write_calls_of_this_thread(void) {
  long calls = -1;
  FILE* counts = fopen("/proc/thread-self/io", "r");
  if (counts == NULL) skip("the kernel's counts of a thread's calls");
  EQ(fscanf(counts, "rchar: %*d wchar: %*d syscr: %*d syscw: %ld", &calls), 1);
  OK(fclose(counts));
  return calls;
}

TEST(a_busy_loop_leaves_sending_to_them_and_an_idle_one_does_not) {
  open_link(&one);
  long before = write_calls_of_this_thread();
  EQ(try_write(&one, RECORD), RECORD);
  EQ(write_calls_of_this_thread(), before + 1);
  write_burst(&one);
  CHECK(write_calls_of_this_thread() < before + BURST / 4);
  close_link(&one);
}

/* What a late destructor writes has nobody left to wait for it. */
TEST(none_starts_after_the_library_has_shut_down) {
  OK(setenv("GYRE_WRITER_THREADS", "1", 1));
  uv_library_shutdown();
  open_link_as_configured(&one);
  long before = write_calls_of_this_thread();
  write_burst(&one);
  EQ(write_calls_of_this_thread(), before + BURST);
  close_link(&one);
}
#endif

TEST(bytes_go_out_though_the_loop_never_runs_again) {
  open_link(&one);
  for (int round = 0; round < 3; round++) {
    write_burst(&one);
    receive_all(&one);
    uv_sleep(round * 10);
  }
  close_link(&one);
}

static void free_write(uv_write_t* write, int status) {
  OK(status);
  free(write);
}

TEST(writes_of_any_size_and_either_kind_stay_in_order) {
  static const size_t sizes[] = {0, 1, 7, 100, 100, 100, 3000, 20000, 65536, 200000};
  unsigned seed = 1;
  open_link(&one);
  while (one.accepted < FLOOD_SIZE / 2) {
    size_t size = sizes[rand_r(&seed) % COUNT(sizes)];
    uv_buf_t whole = next_bytes(&one, size);
    uv_buf_t halves[] = {uv_buf_init(whole.base, size / 2), uv_buf_init(whole.base + size / 2, size - size / 2)};
    if (rand_r(&seed) % 2) {
      try_write(&one, size);
    } else {
      OK(uv_write(malloc(sizeof(uv_write_t)), STREAM(&one.tcp), halves, 2, free_write));
      one.accepted += size;
    }
    if (rand_r(&seed) % 20 == 0) uv_run(test_loop(), UV_RUN_NOWAIT);
    receive_some(&one, MSG_DONTWAIT);
  }
  while (uv_run(test_loop(), UV_RUN_NOWAIT)) receive_some(&one, MSG_DONTWAIT);
  close_link(&one);
}

TEST(a_slow_reader_pushes_back_and_delays_nobody_else) {
  open_link(&one);
  open_link(&two);
  fill(&one);
  write_burst(&two);
  receive_all(&two);
  close_link(&one);
  close_link(&two);
}

TEST(shutting_down_comes_after_the_bytes) {
  uv_shutdown_t shutdown = {.data = "shutdown"};
  open_link(&one);
  write_burst(&one);
  OK(uv_shutdown(&shutdown, STREAM(&one.tcp), mark_shutdown));
  run_loop();
  STREQ(trace(), "shutdown");
  receive_to_end(&one);
}

TEST(a_reused_descriptor_gets_nothing_of_the_last_stream) {
  for (int round = 0; round < 200; round++) {
    open_link(&one);
    write_burst(&one);
    close_link(&one);
  }
}

TEST(a_write_to_the_descriptor_itself_comes_after_them) {
  open_link(&one);
  for (int round = 0; round < 20; round++) {
    write_burst(&one);
    write_past_the_library(&one, descriptor_of(&one.tcp));
  }
  close_link(&one);
}

TEST(cancelling_a_write_that_was_accepted_changes_nothing) {
  uv_write_t write;
  open_link(&one);
  write_burst(&one);
  OK(write_named(&write, "write", &one.tcp, next_bytes(&one, RECORD)));
  one.accepted += RECORD;
  OK(uv_cancel((uv_req_t*) &write));
  run_loop();
  STREQ(trace(), "write");
  close_link(&one);
}

TEST(a_reset_comes_after_the_bytes) {
  open_link(&one);
  /* A reset discards what the kernel has not yet sent, with writers or without. So nothing may wait there for
   * Nagle's algorithm, or beyond the first window of ten packets. */
  OK(uv_tcp_nodelay(&one.tcp, 1));
  for (int i = 0; i < 8; i++) EQ(try_write(&one, RECORD), RECORD);
  OK(uv_tcp_close_reset(&one.tcp, NULL));
  receive_all(&one);
  EQ(receive_some(&one, 0), -1);
  EQ(errno, ECONNRESET);
  OK(close(one.peer));
}

/* Returns the descriptor that came with one byte. */
static int receive_descriptor(int socket) {
  union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
  } control;
  char byte;
  int descriptor;
  struct iovec part = {&byte, 1};
  struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof(control)};
  EQ(recvmsg(socket, &message, 0), 1);
  memcpy(&descriptor, CMSG_DATA(&control.header), sizeof(descriptor));
  return descriptor;
}

TEST(whoever_is_passed_the_handle_writes_after_them) {
  static uv_pipe_t channel;
  uv_buf_t byte = text_buffer("x");
  int far_end = open_with_peer(&channel, 1);
  open_link(&one);
  write_burst(&one);
  EQ(uv_try_write2(STREAM(&channel), &byte, 1, STREAM(&one.tcp)), 1);
  int passed = receive_descriptor(far_end);
  for (int round = 0; round < 20; round++) {
    write_past_the_library(&one, passed);
    write_burst(&one);
  }
  OK(close(passed) || close(far_end));
  close_link(&one);
}

/* Writes what follows each of 20 bursts, whenever it is told to. */
HELPER(write_between_bursts) {
  char byte;
  for (int round = 0; round < 20; round++) {
    one.accepted += BURST * RECORD;
    EQ(read(3, &byte, 1), 1);
    write_past_the_library(&one, 4);
    send_bytes(3, "x");
  }
  return 0;
}

TEST(a_child_that_is_given_the_stream_writes_after_them) {
  static struct child child;
  int turns[2];
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, turns));
  open_link(&one);
  uv_stdio_container_t stdio[] = {inherit_fd(0), inherit_fd(1), inherit_fd(2), inherit_fd(turns[1]),
                                  {UV_INHERIT_STREAM, {.stream = STREAM(&one.tcp)}}};
  write_burst(&one);
  OK(start_child(&child, OPTIONS(.args = SELF("write_between_bursts"), WITH(stdio))));
  for (int round = 0; round < 20; round++) {
    send_bytes(turns[0], "x");
    expect_bytes(turns[0], "x");
    one.accepted += RECORD;
    write_burst(&one);
  }
  run_loop();
  OK(child.status || child.signal || close(turns[0]) || close(turns[1]));
  close_link(&one);
}

/* A loop's whole life, with a stream that is closed straight after its writes. */
static void run_short_lived_loops(void* unused) {
  (void) unused;
  for (int round = 0; round < 30; round++) {
    uv_loop_t* loop = malloc(sizeof(*loop));
    uv_tcp_t server;
    struct link link = {0};
    struct sockaddr_in address = any_loopback_port();
    int size = sizeof(address);
    OK(uv_loop_init(loop) || uv_tcp_init(loop, &server) || uv_tcp_init(loop, &link.tcp));
    OK(uv_tcp_bind(&server, ADDRESS(&address), 0) || uv_listen(STREAM(&server), 1, NULL));
    OK(uv_tcp_getsockname(&server, ADDRESS(&address), &size));
    link.peer = dial(address);
    while (uv_accept(STREAM(&server), STREAM(&link.tcp)) == UV_EAGAIN) uv_run(loop, UV_RUN_ONCE);
    write_burst(&link);
    uv_close(HANDLE(&server), NULL);
    uv_close(HANDLE(&link.tcp), NULL);
    OK(uv_run(loop, UV_RUN_DEFAULT) || uv_loop_close(loop));
    free(loop);
    receive_to_end(&link);
  }
}

TEST(closing_the_loop_loses_nothing) {
  use_writers();
  run_short_lived_loops(NULL);
}

TEST(several_loops_share_them) {
  uv_thread_t threads[4];
  use_writers();
  flood_buffer();
  for (size_t i = 0; i < COUNT(threads); i++) OK(uv_thread_create(&threads[i], run_short_lived_loops, NULL));
  for (unsigned size = 0; size < 50; size++, uv_sleep(1)) OK(gyre_writers_set_size(size % 4));
  for (size_t i = 0; i < COUNT(threads); i++) OK(uv_thread_join(&threads[i]));
}

TEST(a_forked_child_writes_after_them_and_repeats_none) {
  open_link(&one);
  write_burst(&one);
  pid_t child = fork();
  if (child == 0) {
    write_burst(&one);
    _exit(0);
  }
  OK(wait_status(child));
  one.accepted += BURST * RECORD;
  write_burst(&one);
  close_link(&one);
}

/* The peer starts to read only when the process has gone. */
static void check_exit(void (*write_some)(struct link*)) {
  static uv_connect_t connect;
  struct sockaddr_in address = any_loopback_port();
  socklen_t size = sizeof(address);
  int report[2], listener = socket(AF_INET, SOCK_STREAM, 0);
  OK(bind(listener, ADDRESS(&address), size) || listen(listener, 1) || pipe(report));
  OK(getsockname(listener, ADDRESS(&address), &size));
  pid_t child = fork();
  if (child == 0) {
    OK(gyre_writers_set_size(1));
    init_tcp(&one.tcp, "tcp");
    OK(uv_tcp_connect(&connect, &one.tcp, ADDRESS(&address), NULL));
    run_loop();
    write_some(&one);
    EQ(write(report[1], &one.accepted, sizeof(one.accepted)), sizeof(one.accepted));
    exit(0);
  }
  OK(wait_status(child));
  EQ(read(report[0], &one.accepted, sizeof(one.accepted)), sizeof(one.accepted));
  one.peer = accept(listener, NULL, NULL);
  receive_to_end(&one);
  OK(close(listener) || close(report[0]) || close(report[1]));
}

TEST(exit_loses_nothing) {
  check_exit(write_burst);
}

TEST(exit_with_a_full_socket_neither_waits_nor_loses) {
  check_exit(fill);
}

static void reset_peer(struct link* link) {
  struct linger at_once = {.l_onoff = 1};
  OK(setsockopt(link->peer, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once)));
  OK(close(link->peer));
  uv_sleep(20);
}

TEST(a_writers_error_reaches_a_later_write) {
  int result, writes = 0;
  open_link(&one);
  write_burst(&one);
  reset_peer(&one);
  while ((result = try_write(&one, RECORD)) > 0) CHECK(++writes < 1000);
  CHECK(result == UV_ECONNRESET || result == UV_EPIPE);
}

TEST(no_write_succeeds_after_one_has_failed) {
  signal(SIGPIPE, SIG_IGN);
  open_link(&one);
  write_burst(&one);
  reset_peer(&one);
  while (try_write(&one, RECORD) > 0) uv_sleep(1);
  for (int i = 0; i < BURST; i++) EQ(try_write(&one, RECORD), UV_EPIPE);
}

TEST(no_write_succeeds_after_a_refused_connection) {
  static uv_tcp_t deaf;
  uv_connect_t connect = {.data = "connect"};
  struct sockaddr_in address = bind_loopback(&deaf, "deaf");
  uv_close(HANDLE(&deaf), NULL);
  signal(SIGPIPE, SIG_IGN);
  use_writers();
  init_tcp(&one.tcp, "tcp");
  OK(uv_tcp_connect(&connect, &one.tcp, ADDRESS(&address), mark_connect));
  run_loop();
  STREQ(trace(), "connect:ECONNREFUSED");
  for (int i = 0; i < BURST; i++) CHECK(try_write(&one, RECORD) < 0);
}

TEST(a_reset_that_a_writer_heard_of_is_not_read_as_an_end) {
  open_link(&one);
  write_burst(&one);
  receive_all(&one);
  reset_peer(&one);
  EQ(try_write(&one, RECORD), RECORD);
  uv_sleep(20);
  OK(uv_read_start(STREAM(&one.tcp), lend_buffer, mark_read));
  run_loop();
  CHECK(traced("read:ECONNRESET") || traced("read:EPIPE"));
}

#ifdef __linux__
/* This limit does not show in the socket's free space, so the writers accept more than it takes. The option is
 * set behind the library's back, since uv_fileno() would turn them off. */
static void open_link_with_hidden_limit(struct link* link) {
  int limit = 1;
  open_link(link);
  OK(setsockopt(link->tcp.io_watcher.fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &limit, sizeof(limit)));
  fill(link);
}

TEST(bytes_that_did_not_fit_follow_when_the_peer_reads) {
  open_link_with_hidden_limit(&one);
  receive_all(&one);
  close_link(&one);
}

TEST(bytes_that_did_not_fit_survive_a_close) {
  open_link_with_hidden_limit(&one);
  close_link(&one);
}

TEST(bytes_that_did_not_fit_hold_back_a_shutdown) {
  uv_shutdown_t shutdown = {.data = "shutdown"};
  open_link_with_hidden_limit(&one);
  OK(uv_shutdown(&shutdown, STREAM(&one.tcp), mark_shutdown));
  while (uv_run(test_loop(), UV_RUN_NOWAIT)) receive_some(&one, MSG_DONTWAIT);
  STREQ(trace(), "shutdown");
  receive_to_end(&one);
}
#endif

#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 233
static size_t heap_in_use(void) {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

TEST(an_idle_stream_keeps_no_buffer) {
  static struct link links[100];
  open_link(&one);
  write_burst(&one);
  for (size_t i = 0; i < COUNT(links); i++) open_link(&links[i]);
  write_burst(&one);
  size_t before = heap_in_use();
  for (size_t i = 0; i < COUNT(links); i++) {
    EQ(try_write(&links[i], 10000), 10000);
    receive_all(&links[i]);
  }
  CHECK(heap_in_use() < before + COUNT(links) * 1000);
  for (size_t i = 0; i < COUNT(links); i++) close_link(&links[i]);
  close_link(&one);
}
#endif
