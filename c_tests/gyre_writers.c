/* Writer threads: what they take on, and that no accepted byte is lost, reordered or sent astray. */
#include <gyre.h>
#include <sys/wait.h>

#include "observe.h"
#include "streams.h"

enum { BURST = 64, RECORD = 100 };

/* A stream that carries the flood's bytes from their start, and its blocking peer. */
struct link {
  uv_tcp_t tcp;
  int peer;
  size_t accepted, received;
};

static struct link one, two;

static void open_link(struct link* link) {
  static uv_tcp_t server;
  static struct sockaddr_in address;
  if (is_plain()) skip("the shortcuts");
  OK(gyre_writers_set_size(2));
  if (address.sin_port == 0) address = listen_on_loopback(&server, NULL);
  *link = (struct link){.peer = dial(address)};
  init_tcp(&link->tcp, "tcp");
  uv_ref(HANDLE(&server));
  while (uv_accept(STREAM(&server), STREAM(&link->tcp)) == UV_EAGAIN) uv_run(test_loop(), UV_RUN_ONCE);
  uv_unref(HANDLE(&server));
}

static uv_buf_t next_bytes(struct link* link, size_t size) {
  return uv_buf_init(flood_buffer().base + link->accepted, size);
}

static int try_write(struct link* link, size_t size) {
  uv_buf_t buffer = next_bytes(link, size);
  int result = uv_try_write(STREAM(&link->tcp), &buffer, 1);
  if (result > 0) link->accepted += result;
  return result;
}

static void write_burst(struct link* link) {
  for (int i = 0; i < BURST; i++) EQ(try_write(link, RECORD), RECORD);
}

static void fill(struct link* link) {
  int result;
  while ((result = try_write(link, 1000)) > 0) CHECK(link->accepted < FLOOD_SIZE - 1000);
  EQ(result, UV_EAGAIN);
}

/* Returns what recv() did. */
static ssize_t receive_some(struct link* link, int flags) {
  static char bytes[65536];
  ssize_t size = recv(link->peer, bytes, sizeof(bytes), flags);
  if (size <= 0) return size;
  OK(memcmp(bytes, flood_buffer().base + link->received, size));
  link->received += size;
  return size;
}

static void receive_all(struct link* link) {
  while (link->received < link->accepted) CHECK(receive_some(link, 0) > 0);
  EQ(link->received, link->accepted);
}

static void receive_to_end(struct link* link) {
  receive_all(link);
  OK(receive_some(link, 0));
  OK(close(link->peer));
}

static void close_link(struct link* link) {
  uv_close(HANDLE(&link->tcp), NULL);
  uv_run(test_loop(), UV_RUN_NOWAIT);
  receive_to_end(link);
}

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
    EQ(write(descriptor_of(&one.tcp), next_bytes(&one, RECORD).base, RECORD), RECORD);
    one.accepted += RECORD;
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

static void await_success(pid_t child) {
  int status;
  EQ(waitpid(child, &status, 0), child);
  OK(status);
}

TEST(a_forked_child_writes_after_them_and_repeats_none) {
  open_link(&one);
  write_burst(&one);
  pid_t child = fork();
  if (child == 0) {
    write_burst(&one);
    _exit(0);
  }
  await_success(child);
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
  await_success(child);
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
