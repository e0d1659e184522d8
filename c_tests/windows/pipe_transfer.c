/* Reading, writing and shutting down pipes, overlapped or not. */
#include "named_pipes.h"

#include <fcntl.h>
#include <io.h>

#include "child.h"

static uv_pipe_t stream, other;
static uv_write_t writes[3];
static uv_shutdown_t ending = {.data = "shutdown"};
static size_t received;

static void lend_three_bytes(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  lend_buffer(handle, suggested, buffer);
  buffer->len = 3;
}

static void mark_allocation(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  mark("alloc");
  lend_buffer(handle, suggested, buffer);
}

static void mark_and_stop(uv_stream_t* pipe, ssize_t size, const uv_buf_t* buffer) {
  mark_read(pipe, size, buffer);
  uv_read_stop(pipe);
}

static void check_flood(uv_stream_t* pipe, ssize_t size, const uv_buf_t* buffer) {
  if (size < 0) return mark_read(pipe, size, buffer);
  OK(memcmp(buffer->base, flood_buffer().base + received, size));
  received += size;
}

TEST_EACH_KIND(pipes_hold_no_buffer_while_idle) {
  HANDLE peer = open_with_server(&stream, flags, 0);
  OK(uv_read_start(STREAM(&stream), mark_allocation, mark_read));
  run_for(30);
  STREQ(trace(), "");
  put_text(peer, "text");
  RUN_UNTIL(traced("text"));
  STREQ(trace(), "alloc text");
  CloseHandle(peer);
  RUN_UNTIL(traced("read:EOF"));
}

TEST_EACH_KIND(pipes_lose_nothing_when_stopped) {
  HANDLE peer = open_with_server(&stream, flags, 0);
  put_text(peer, "abcdefgh");
  CloseHandle(peer);
  while (!traced("EOF")) {
    OK(uv_read_start(STREAM(&stream), lend_three_bytes, mark_and_stop));
    run_loop();
  }
  STREQ(trace(), "abc def gh read:EOF");
}

TEST_EACH_KIND(pipes_read_messages_as_bytes) {
  HANDLE peer = serve_pipe(PIPE_ACCESS_DUPLEX, PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE), end = dial_pipe(flags);
  DWORD mode = PIPE_READMODE_MESSAGE | PIPE_NOWAIT;
  CHECK(SetNamedPipeHandleState(end, &mode, NULL, NULL));
  open_on_handle(&stream, end, 0);
  OK(uv_read_start(STREAM(&stream), lend_three_bytes, mark_read));
  put_text(peer, "");
  run_for(20);
  put_text(peer, "abcde");
  RUN_UNTIL(traced("de"));
  STREQ(trace(), "abc de");
  CloseHandle(peer);
}

TEST_EACH_KIND(pipes_send_each_write_as_one_message) {
  HANDLE peer = serve_pipe(PIPE_ACCESS_DUPLEX, PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE);
  uv_buf_t parts[] = {text_buffer("one "), uv_buf_init(NULL, 0), text_buffer("message")};
  char message[32] = "";
  DWORD size;
  open_on_handle(&stream, dial_pipe(flags), 0);
  OK(uv_write(&writes[0], STREAM(&stream), parts, COUNT(parts), NULL));
  OK(write_named(&writes[1], "write", &stream, text_buffer("another")));
  run_loop();
  CHECK(ReadFile(peer, message, sizeof(message), &size, NULL));
  STREQ(message, "one message");
  CloseHandle(peer);
}

TEST_EACH_KIND(pipes_write_and_close_while_a_read_waits) {
  HANDLE peer = open_with_server(&stream, flags, 0);
  char name[256];
  size_t size = sizeof(name);
  start_marking_reads(&stream);
  run_for(20);
  OK(uv_pipe_getpeername(&stream, name, &size));
  STREQ(name + 3, pipe_name + 3);
  OK(write_named(&writes[0], "write", &stream, text_buffer("question")));
  RUN_UNTIL(traced("write"));
  expect_text(peer, "question");
  put_text(peer, "answer");
  RUN_UNTIL(traced("answer"));
  run_for(20);
  uv_close(HANDLE(&stream), mark_closed);
  run_loop();
  STREQ(trace(), "write answer pipe:closed");
  EQ(unread_bytes(peer), -1);
  CloseHandle(peer);
}

TEST_EACH_KIND(pipes_carry_a_flood) {
  uv_file ends[2];
  OK(uv_pipe(ends, flags ? UV_NONBLOCK_PIPE : 0, flags ? UV_NONBLOCK_PIPE : 0));
  init_pipe(&other, "reader", 0);
  init_pipe(&stream, "writer", 0);
  OK(uv_pipe_open(&other, ends[0]));
  OK(uv_pipe_open(&stream, ends[1]));
  OK(uv_read_start(STREAM(&other), lend_buffer, check_flood));
  OK(write_named(&writes[0], "flood", &stream, flood_buffer()));
  OK(uv_shutdown(&ending, STREAM(&stream), mark_shutdown));
  run_loop();
  STREQ(trace(), "flood shutdown read:EOF");
  EQ(received, FLOOD_SIZE);
}

static void take_flood(void* peer) {
  static char bytes[FLOOD_SIZE / 16];
  take_bytes(peer, bytes, sizeof(bytes));
  OK(memcmp(bytes, flood_buffer().base, sizeof(bytes)));
}

TEST_EACH_KIND_DIFFERS(pipes_can_write_without_the_loop, "under Wine, libuv hangs", NULL) {
  HANDLE peer = open_with_server(&stream, flags, 0);
  uv_buf_t half = uv_buf_init(flood_buffer().base, FLOOD_SIZE / 32);
  uv_thread_t taker;
  start_marking_reads(&stream);
  OK(uv_stream_set_blocking(STREAM(&stream), 1));
  OK(uv_thread_create(&taker, take_flood, peer));
  OK(write_named(&writes[0], "first", &stream, half));
  half.base += half.len;
  OK(write_named(&writes[1], "second", &stream, half));
  OK(uv_thread_join(&taker));
  STREQ(trace(), "");
  RUN_UNTIL(traced("second"));
  put_text(peer, "reply");
  RUN_UNTIL(traced("reply"));
  STREQ(trace(), "first second reply");
  CloseHandle(peer);
}

TEST_EACH_KIND(pipes_go_on_after_a_cancelled_write) {
  HANDLE peer = open_with_server(&stream, flags, 0);
  OK(write_named(&writes[0], "flood", &stream, flood_buffer()));
  run_for(20);
  OK(uv_cancel((uv_req_t*) &writes[0]));
  run_loop();
  EQ(unread_bytes(peer), uv_write_nwritten(&writes[0]));
  OK(write_named(&writes[1], "next", &stream, text_buffer("next")));
  run_loop();
  STREQ(trace(), "flood:ECANCELED next");
  expect_text(peer, "next");
  EQ(uv_stream_get_write_queue_size(STREAM(&stream)), 0);
  CloseHandle(peer);
}

TEST_EACH_KIND_DIFFERS(pipes_cancel_what_waits_when_closed, "libuv gives EOF", NULL) {
  HANDLE peer = open_with_server(&stream, flags, 0);
  OK(write_named(&writes[0], "flood", &stream, flood_buffer()));
  OK(uv_shutdown(&ending, STREAM(&stream), mark_shutdown));
  uv_close(HANDLE(&stream), mark_closed);
  run_loop();
  STREQ(trace(), "flood:ECANCELED shutdown:ECANCELED pipe:closed");
  CloseHandle(peer);
}

TEST_DIFFERS(a_last_write_survives_the_close, "libuv may cancel it before its thread has started") {
  HANDLE peer = open_with_server(&stream, 0, 0);
  OK(write_named(&writes[0], "write", &stream, text_buffer("last")));
  uv_close(HANDLE(&stream), NULL);
  expect_text(peer, "last");
  run_loop();
  STREQ(trace(), "write");
  CloseHandle(peer);
}

TEST(writes_that_fit_go_out_without_the_loop) {
  HANDLE peer = open_with_server(&stream, FILE_FLAG_OVERLAPPED, 0);
  for (size_t i = 0; i < COUNT(writes); i++) OK(write_named(&writes[i], "write", &stream, text_buffer("ab")));
  expect_text(peer, "ababab");
  CloseHandle(peer);
}

TEST_EACH_KIND_DIFFERS(pipes_fail_a_write_when_the_peer_goes, "libuv gives EOF", "libuv gives EAGAIN") {
  HANDLE peer = open_with_server(&stream, flags, 0);
  OK(write_named(&writes[0], "flood", &stream, flood_buffer()));
  CloseHandle(peer);
  run_loop();
  STREQ(trace(), "flood:EPIPE");
}

TEST_EACH_KIND_DIFFERS(pipes_shut_down_once_the_peer_has_read, NULL, "under Wine, libuv hangs") {
  HANDLE peer = open_with_server(&stream, flags, 0);
  OK(write_named(&writes[0], "write", &stream, text_buffer("question")));
  OK(uv_shutdown(&ending, STREAM(&stream), mark_shutdown));
  RUN_UNTIL(traced("write"));
  run_for(30);
  STREQ(trace(), "write");
  expect_text(peer, "question");
  run_loop();
  /* The pipe stays open until it is read, and then until it falls quiet. */
  run_for(80);
  put_text(peer, "answer");
  start_marking_reads(&stream);
  run_loop();
  STREQ(trace(), "write shutdown answer read:EOF");
  EQ(unread_bytes(peer), -1);
  CloseHandle(peer);
}

TEST(closing_interrupts_a_flush) {
  for (int i = 0; i < 2; i++) {
    HANDLE peer = open_with_server(&stream, i ? FILE_FLAG_OVERLAPPED : 0, 0);
    OK(write_named(&writes[0], "write", &stream, text_buffer("unread")));
    run_loop();
    OK(uv_shutdown(&ending, STREAM(&stream), mark_shutdown));
    run_for(20);
    uv_close(HANDLE(&stream), NULL);
    run_loop();
    expect_text(peer, "unread");
    CloseHandle(peer);
  }
  STREQ(trace(), "write shutdown:ECANCELED write shutdown:ECANCELED");
}

TEST(a_pipe_of_another_port_sends_nothing_there) {
  HANDLE peer = serve_pipe(PIPE_ACCESS_DUPLEX, PIPE_TYPE_BYTE), end = dial_pipe(FILE_FLAG_OVERLAPPED);
  HANDLE port = CreateIoCompletionPort(end, NULL, 0, 1);
  OVERLAPPED_ENTRY packet;
  ULONG count;
  open_on_handle(&stream, end, 0);
  start_marking_reads(&stream);
  OK(write_named(&writes[0], "write", &stream, text_buffer("question")));
  RUN_UNTIL(traced("write"));
  expect_text(peer, "question");
  put_text(peer, "answer");
  CloseHandle(peer);
  run_loop();
  STREQ(trace(), "write answer read:EOF");
  CHECK(!GetQueuedCompletionStatusEx(port, &packet, 1, &count, 0, FALSE));
  CloseHandle(port);
}

TEST_DIFFERS(a_file_can_be_written_and_read_as_a_pipe, "libuv refuses it") {
  init_pipe(&stream, "writer", 0);
  init_pipe(&other, "reader", 0);
  OK(uv_pipe_open(&stream, open("file", O_CREAT | O_WRONLY, 0600)));
  OK(write_named(&writes[0], "write", &stream, text_buffer("text")));
  run_loop();
  OK(uv_pipe_open(&other, open("file", O_RDONLY)));
  start_marking_reads(&other);
  run_loop();
  STREQ(trace(), "write text read:EOF");
}

TEST(open_refuses_what_is_no_pipe_and_leaves_it_open) {
  int device = open("NUL", O_RDWR);
  init_pipe(&stream, "pipe", 0);
  EQ(uv_pipe_open(&stream, -1), UV_EBADF);
  EQ(uv_pipe_open(&stream, 999), UV_EBADF);
  CHECK(uv_pipe_open(&stream, device) < 0);
  OK(close(device));
}

TEST(a_socket_pair_is_connected_and_not_inherited) {
  uv_os_sock_t ends[2];
  DWORD flags;
  OK(uv_socketpair(SOCK_STREAM, 0, ends, 0, UV_NONBLOCK_PIPE));
  for (int i = 0; i < 2; i++) {
    send_bytes(ends[i], "text");
    expect_bytes(ends[1 - i], "text");
    CHECK(GetHandleInformation((HANDLE) ends[i], &flags));
    EQ(flags & HANDLE_FLAG_INHERIT, 0);
  }
  for (int i = 0; i < 2; i++) OK(closesocket(ends[i]));
  EQ(uv_socketpair(SOCK_STREAM, IPPROTO_UDP, ends, 0, 0), UV_EPROTONOSUPPORT);
}

HELPER(copy_input) {
  char text[64];
  return write(1, text, read(0, text, sizeof(text))) <= 0;
}

TEST(a_child_gets_all_that_comes_after_a_stop) {
  HANDLE reading, writing;
  struct child child = {0};
  CHECK(CreatePipe(&reading, &writing, NULL, 0));
  open_on_handle(&stream, reading, 0);
  start_marking_reads(&stream);
  run_for(20);
  OK(uv_read_stop(STREAM(&stream)));
  put_text(writing, "for the child");
  uv_stdio_container_t stdio[] = {{UV_INHERIT_STREAM, {.stream = STREAM(&stream)}},
                                  create_pipe(&child.pipe, UV_WRITABLE_PIPE)};
  OK(start_child(&child, OPTIONS(.args = SELF("copy_input"), WITH(stdio))));
  collect_output(&child);
  run_loop();
  STREQ(child.output, "for the child");
  STREQ(trace(), "");
  CloseHandle(writing);
}

HELPER(exit_while_reading) {
  init_pipe(&other, "first", 0);
  init_pipe(&stream, "second", 0);
  OK(uv_pipe_open(&other, 0));
  uv_close(HANDLE(&other), NULL);
  OK(uv_pipe_open(&stream, 0));
  start_marking_reads(&stream);
  run_for(30);
  exit(7);
}

TEST(standard_input_outlives_its_handle_and_does_not_hold_up_the_exit) {
  uv_stdio_container_t stdio[] = {create_pipe(&stream, UV_READABLE_PIPE), inherit_fd(1), inherit_fd(2)};
  EQ(status_of(OPTIONS(.args = SELF("exit_while_reading"), WITH(stdio))), 7);
}
