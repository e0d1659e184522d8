/* TCP on Windows: shared sockets, closing, and answers that only the real system gives. */
#include "imports.h"
#include "streams.h"

static uv_tcp_t tcp, server, twin;
static uv_write_t writing;
static size_t received;

/* Reads up to a graceful end. */
static void receive_flood(void* peer) {
  static char bytes[65536];
  int count;
  for (; (count = recv(*(int*) peer, bytes, sizeof(bytes), 0)) > 0; received += count)
    OK(memcmp(bytes, flood_buffer().base + received, count));
  OK(count);
}

static void check_flood_arrives(int peer) {
  uv_thread_t reader;
  OK(write_named(&writing, "flood", &tcp, flood_buffer()));
  OK(uv_thread_create(&reader, receive_flood, &peer));
  RUN_UNTIL(traced("flood"));
  uv_close(HANDLE(&tcp), NULL);
  OK(uv_thread_join(&reader));
  EQ(received, FLOOD_SIZE);
  close_socket(peer);
}

TEST(a_stream_that_is_not_open_is_not_writable) {
  uv_buf_t text = text_buffer("x");
  init_tcp(&tcp, "tcp");
  EQ(write_named(&writing, "write", &tcp, text), UV_EPIPE);
  EQ(uv_try_write(STREAM(&tcp), &text, 1), UV_EPIPE);
  EQ(uv_stream_set_blocking(STREAM(&tcp), 1), UV_EINVAL);
  EQ(uv_tcp_close_reset(&tcp, NULL), UV_ENOTSOCK);
}

TEST(a_connection_of_another_port_reads_and_writes) {
  int ends[2];
  connect_tcp_pair(ends);
  HANDLE port = CreateIoCompletionPort((HANDLE) (intptr_t) ends[0], NULL, 0, 0);
  open_stream(&tcp, "tcp", ends[0]);
  OK(uv_read_start(STREAM(&tcp), lend_buffer, mark_read));
  step();
  send_bytes(ends[1], "heard");
  RUN_UNTIL(traced("heard"));
  check_flood_arrives(ends[1]);
  DWORD bytes;
  ULONG_PTR key;
  OVERLAPPED* stray;
  CHECK(!GetQueuedCompletionStatus(port, &bytes, &key, &stray, 0) && stray == NULL);
  CHECK(CloseHandle(port));
}

TEST(a_shared_connection_outlives_the_first_handle) {
  int peer = open_tcp_with_peer(&twin);
  OK(uv_read_start(STREAM(&twin), lend_buffer, mark_read));
  open_stream(&tcp, "tcp", copy_socket(descriptor_of(&twin)));
  uv_close(HANDLE(&twin), NULL);
  run_loop();
  OK(uv_read_start(STREAM(&tcp), lend_buffer, mark_read));
  send_bytes(peer, "heard");
  RUN_UNTIL(traced("heard"));
  check_flood_arrives(peer);
}

TEST(a_shared_listener_outlives_the_first_handle) {
  struct sockaddr_in address = listen_on_loopback(&server, mark_connection);
  init_tcp(&twin, "twin");
  OK(uv_tcp_open(&twin, copy_socket(descriptor_of(&server))));
  OK(uv_listen(STREAM(&twin), 1, mark_connection));
  uv_close(HANDLE(&server), mark_closed);
  RUN_UNTIL(traced("closed"));
  int peer = dial(address);
  RUN_UNTIL(traced("twin"));
  init_tcp(&tcp, "tcp");
  OK(uv_accept(STREAM(&twin), STREAM(&tcp)));
  check_flood_arrives(peer);
}

TEST_DIFFERS(closing_a_full_socket_delivers_what_was_counted, "libuv does not promise it") {
  uv_buf_t rest = flood_buffer();
  int peer = open_tcp_with_peer(&tcp), taken;
  OK(uv_read_start(STREAM(&tcp), lend_buffer, mark_read));
  do {
    uv_buf_t piece = uv_buf_init(rest.base, 4096);
    if ((taken = uv_try_write(STREAM(&tcp), &piece, 1)) > 0) rest.base += taken, rest.len -= taken;
  } while (taken > 0);
  OK(write_named(&writing, "rest", &tcp, rest));
  uv_close(HANDLE(&tcp), NULL);
  run_loop();
  receive_flood(&peer);
  EQ(received, FLOOD_SIZE - rest.len + uv_write_nwritten(&writing));
  close_socket(peer);
}

TEST(a_write_to_a_reset_connection_fails_in_its_callback) {
  OK(uv_tcp_init(test_loop(), &twin));
  OK(uv_tcp_open(&twin, open_tcp_with_peer(&tcp)));
  OK(uv_tcp_close_reset(&twin, NULL));
  CHECK(is_readable_within(descriptor_of(&tcp), -1));
  OK(write_named(&writing, "write", &tcp, text_buffer("x")));
  run_loop();
  CHECK(traced("write:ECONNRESET") || traced("write:ECONNABORTED"));
  EQ(tcp.write_queue_size, 0);
}

static int WSAAPI send_with_little_memory(SOCKET socket, WSABUF* buffers, DWORD count, DWORD* sent, DWORD flags,
                                          OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  if (buffers[0].len > 1 << 20) return socket_error(WSAENOBUFS);
  return WSASend(socket, buffers, count, sent, flags, overlapped, routine);
}

TEST_DIFFERS(a_write_that_the_system_cannot_copy_goes_in_pieces, "it replaces a call that Gyre makes") {
  REPLACE_IMPORT(WSASend, send_with_little_memory);
  check_flood_arrives(open_tcp_with_peer(&tcp));
}

static int WSAAPI close_unless_lingering(SOCKET socket) {
  struct linger linger;
  OK(getsockopt(socket, SOL_SOCKET, SO_LINGER, (void*) &linger, &(int){sizeof(linger)}));
  return linger.l_onoff && linger.l_linger ? socket_error(WSAEWOULDBLOCK) : closesocket(socket);
}

TEST_DIFFERS(a_socket_that_lingers_is_closed_too, "it replaces a call that Gyre makes") {
  int peer = open_tcp_with_peer(&tcp);
  struct linger linger = {.l_onoff = 1, .l_linger = 30};
  OK(setsockopt(descriptor_of(&tcp), SOL_SOCKET, SO_LINGER, (void*) &linger, sizeof(linger)));
  REPLACE_IMPORT(closesocket, close_unless_lingering);
  check_flood_arrives(peer);
}

static int WSAAPI set_option_before_1709(SOCKET socket, int level, int name, const char* value, int size) {
  if (level == IPPROTO_TCP && name != TCP_NODELAY) return socket_error(WSAENOPROTOOPT);
  return setsockopt(socket, level, name, value, size);
}

TEST_DIFFERS(keepalive_works_without_the_newer_options, "it replaces a call that Gyre makes") {
  REPLACE_IMPORT(setsockopt, set_option_before_1709);
  OK(uv_tcp_init_ex(test_loop(), &tcp, AF_INET));
  OK(uv_tcp_keepalive(&tcp, 1, 45));
  EQ(socket_option(descriptor_of(&tcp), IPPROTO_TCP, TCP_KEEPIDLE), 45);
}

static void start_reading(void* stream) {
  OK(uv_read_start(stream, lend_buffer, mark_read));
}

TEST_DIFFERS(reading_outlives_the_thread_that_started_it, "libuv does not promise it") {
  uv_thread_t thread;
  int peer = open_tcp_with_peer(&tcp);
  OK(uv_thread_create(&thread, start_reading, &tcp));
  OK(uv_thread_join(&thread));
  step();
  send_bytes(peer, "heard");
  RUN_UNTIL(traced("heard"));
  STREQ(trace(), "heard");
  close_socket(peer);
}

static void wait_for_the_write(uv_connect_t* connect, int status) {
  mark_connect(connect, status);
  RUN_UNTIL(traced("early"));
}

TEST_DIFFERS(run_nests_in_a_connect_callback, "libuv does not allow it") {
  uv_connect_t connect = {.data = "connect"};
  struct sockaddr_in address = bind_loopback(&server, "server");
  OK(listen(descriptor_of(&server), 1));
  init_tcp(&tcp, "tcp");
  OK(uv_tcp_connect(&connect, &tcp, ADDRESS(&address), wait_for_the_write));
  OK(write_named(&writing, "early", &tcp, text_buffer("x")));
  run_loop();
  STREQ(trace(), "connect early");
}
