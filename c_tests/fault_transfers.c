/* Interruptions, false readiness, short transfers and a full disk: no byte is lost or repeated. */
#include "child.h"
#include "files.h"
#include "traffic.h"
#include "unreliable_io.h"

enum { SIZE = 256 << 10, PIECES = 64, PIECE = SIZE / PIECES };

#define OUT_OF_REACH "libuv's system calls for this bypass the injected faults"

static char original[SIZE], copy[SIZE + 1];
static size_t copied;
static int callbacks;

static void inject_everything(void) {
  for (int fault = 0; fault < FAULTS; fault++) injecting[fault] = 1;
}

static void repeat_with_faults(void (*round)(void)) {
  fill_with_noise(original, SIZE);
  for (long left = load_size(10, 500); left > 0; left--) {
    callbacks = copied = 0;
    memset(copy, 0, sizeof(copy));
    round();
  }
  CHECK(injected[INTERRUPTED] > 0 && injected[SHORT] > 0);
}

static void stop_injecting(void) {
  for (int fault = 0; fault < FAULTS; fault++) injecting[fault] = 0;
}

static void expect_whole_copy(void) {
  stop_injecting();
  EQ(copied, SIZE);
  OK(memcmp(copy, original, SIZE));
}

static void slice(uv_buf_t pieces[PIECES], char* bytes) {
  for (int i = 0; i < PIECES; i++) pieces[i] = uv_buf_init(bytes + i * PIECE, PIECE);
}

TEST(tcp_traffic) {
  start_echo_server();
  inject_everything();
  run_clients(load_size(50, 400), load_size(64, 1024) << 10);
  for (int fault = 0; fault < FAULTS; fault++) CHECK(injected[fault] > 0);
}

static void lend_rest_of_copy(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  (void) handle, (void) suggested;
  *buffer = uv_buf_init(copy + copied, sizeof(copy) - copied);
}

static void count_bytes(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  (void) stream, (void) buffer;
  CHECK(size >= 0);
  copied += size;
}

static void expect_writes_in_order(uv_write_t* write, int status) {
  OK(status);
  EQ((intptr_t) write->data, callbacks++);
}

static void write_pieces(uv_pipe_t* writer, uv_pipe_t* reader, uv_stream_t* passed) {
  uv_write_t writes[PIECES / 4];
  uv_buf_t pieces[PIECES];
  slice(pieces, original);
  inject_everything();
  OK(uv_read_start(STREAM(reader), lend_rest_of_copy, count_bytes));
  for (size_t i = 0; i < COUNT(writes); i++) {
    writes[i].data = (void*) i;
    OK(uv_write2(&writes[i], STREAM(writer), &pieces[4 * i], 4, passed, expect_writes_in_order));
  }
  RUN_UNTIL(copied >= SIZE && callbacks == COUNT(writes));
  expect_whole_copy();
  EQ(writer->write_queue_size, 0);
  EQ(uv_pipe_pending_count(reader), passed ? COUNT(writes) : 0);
  uv_close(HANDLE(writer), NULL);
  uv_close(HANDLE(reader), NULL);
  run_loop();
}

static void write_to_a_pipe(void) {
  uv_pipe_t pipes[2];
  int ends[2];
  OK(uv_pipe(ends, 0, 0));
  for (int i = 0; i < 2; i++) {
    init_pipe(&pipes[i], "pipe", 0);
    OK(uv_pipe_open(&pipes[i], ends[i]));
  }
  write_pieces(&pipes[1], &pipes[0], NULL);
}

TEST(pipes) {
  repeat_with_faults(write_to_a_pipe);
}

static void pass_handles(void) {
  uv_pipe_t writer, reader;
  open_pipe_pair(&writer, &reader, 1);
  write_pieces(&writer, &reader, STREAM(&writer));
}

TEST(each_passed_handle_arrives_once) {
  repeat_with_faults(pass_handles);
}

static void count_datagram(uv_udp_t* udp, ssize_t size, const uv_buf_t* buffer, const struct sockaddr* from,
                           unsigned flags) {
  (void) udp, (void) from, (void) flags;
  CHECK(size >= 0 && copied + size <= SIZE);
  if (size > 0) memcpy(copy + copied, buffer->base, size);
  copied += size;
}

static void lend_room_for_a_batch(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  static char room[4 << 16];
  (void) handle, (void) suggested;
  *buffer = uv_buf_init(room, sizeof(room));
}

static void expect_sends_in_order(uv_udp_send_t* send, int status) {
  OK(status);
  EQ((intptr_t) send->data, callbacks++);
}

static void send_datagrams(void) {
  enum { WITHIN_SOCKET_BUFFER = 8 };
  static int round;
  uv_udp_t sender, receiver;
  uv_udp_send_t sends[PIECES];
  uv_buf_t pieces[PIECES];
  struct sockaddr_in address = any_loopback_port();
  int size = sizeof(address);
  slice(pieces, original);
  OK(uv_udp_init(test_loop(), &sender));
  OK(uv_udp_init_ex(test_loop(), &receiver, round++ % 2 ? UV_UDP_RECVMMSG : 0));
  OK(uv_udp_bind(&receiver, ADDRESS(&address), 0));
  OK(uv_udp_getsockname(&receiver, ADDRESS(&address), &size));
  OK(uv_udp_recv_start(&receiver, lend_room_for_a_batch, count_datagram));
  inject_everything();
  for (intptr_t i = 0; i < PIECES; i++) {
    sends[i].data = (void*) i;
    OK(uv_udp_send(&sends[i], &sender, &pieces[i], 1, ADDRESS(&address), expect_sends_in_order));
    if ((i + 1) % WITHIN_SOCKET_BUFFER == 0) RUN_UNTIL(callbacks > i && copied > (size_t) i * PIECE);
  }
  expect_whole_copy();
  uv_close(HANDLE(&sender), NULL);
  uv_close(HANDLE(&receiver), NULL);
  run_loop();
}

TEST(datagrams) {
  repeat_with_faults(send_datagrams);
}

static uv_fs_t request;

static void count_callback(uv_fs_t* finished) {
  (void) finished;
  callbacks++;
}

static ssize_t await_result(int submitted) {
  int before = callbacks;
  OK(submitted);
  run_loop();
  EQ(callbacks, before + 1);
  ssize_t result = request.result;
  uv_fs_req_cleanup(&request);
  return result;
}

#define FS(name, ...) await_result(uv_fs_##name(test_loop(), &request, __VA_ARGS__, count_callback))

/* A read may be short or interrupted. At -1 it must move the file position by just what it reports. */
static void read_back(int file, int by_position) {
  OK(lseek(file, 0, SEEK_SET));
  for (ssize_t count = 1; count != 0;) {
    uv_buf_t room = uv_buf_init(copy + copied, SIZE - copied < PIECE ? sizeof(copy) - copied : PIECE);
    count = FS(read, file, &room, 1, by_position ? -1 : (int64_t) copied);
    CHECK(count >= 0 || count == UV_EINTR);
    if (count > 0) copied += count;
  }
}

static void write_and_read_a_file(void) {
  static int round;
  int by_position = round++ % 2, file = open_file("file", O_RDWR | O_CREAT | O_TRUNC);
  uv_buf_t pieces[PIECES];
  slice(pieces, original);
  inject_everything();
  EQ(FS(write, file, pieces, PIECES, by_position ? -1 : 0), SIZE);
  read_back(file, by_position);
  expect_whole_copy();
  OK(close(file));
}

TEST(files) {
  repeat_with_faults(write_and_read_a_file);
}

static void expect_file_to_be_whole(const char* path) {
  int file = open_file(path, O_RDONLY);
  stop_injecting();
  copied = read(file, copy, sizeof(copy));
  expect_whole_copy();
  OK(close(file));
}

static void copy_a_file(void) {
  inject_everything();
  OK(FS(copyfile, "original", "copy", 0));
  expect_file_to_be_whole("copy");
}

TEST_DIFFERS(copies, OUT_OF_REACH) {
  write_noise("original", original, SIZE);
  repeat_with_faults(copy_a_file);
}

TEST(a_full_disk_reports_what_was_written_and_then_the_error) {
  enum { ROOM = 2 * PIECE + 100 };
  int file = open_file("file", O_WRONLY | O_CREAT);
  uv_buf_t pieces[PIECES], rest = uv_buf_init(original + ROOM, SIZE - ROOM);
  fill_with_noise(original, SIZE);
  slice(pieces, original);
  disk_room = ROOM;
  ssize_t partial = FS(write, file, pieces, PIECES, -1), refused = FS(write, file, &rest, 1, -1);
  disk_room = LONG_MAX;
  EQ(partial, ROOM);
  EQ(refused, UV_ENOSPC);
  EQ(FS(write, file, &rest, 1, -1), rest.len);
  expect_file_to_be_whole("file");
  OK(close(file));
}

TEST_DIFFERS(a_full_disk_leaves_no_half_copy, OUT_OF_REACH) {
  write_noise("original", original, SIZE);
  disk_room = SIZE / 2;
  ssize_t result = FS(copyfile, "original", "copy", 0);
  disk_room = LONG_MAX;
  EQ(result, UV_ENOSPC);
  CHECK(!exists("copy"));
}

static void fill_with_random_bytes(void) {
  static const char zeros[16];
  inject_everything();
  OK(uv_random(NULL, NULL, copy, PIECE, 0, NULL));
  stop_injecting();
  CHECK(memmem(copy, PIECE, zeros, sizeof(zeros)) == NULL);
}

TEST_DIFFERS(random_bytes, OUT_OF_REACH) {
  repeat_with_faults(fill_with_random_bytes);
}

TEST(interrupted_waits_lose_no_timer_and_no_child) {
  static uv_timer_t timer;
  OK(uv_timer_init(test_loop(), &timer));
  timer.data = "";
  injecting[INTERRUPTED] = 1;
  for (long left = load_size(10, 500); left > 0; left--) {
    uint64_t started = uv_now(test_loop());
    OK(uv_timer_start(&timer, mark_timer, 2, 0));
    run_loop();
    CHECK(uv_now(test_loop()) >= started + 2);
    STREQ(output_of(OPTIONS(.args = SHELL("echo hello"))), "hello\n");
    EQ(status_of(OPTIONS(.args = ARGS("./missing"))), UV_ENOENT);
  }
  CHECK(injected[INTERRUPTED] > 0);
}
