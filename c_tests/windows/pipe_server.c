/* Named pipes: servers, clients and names. */
#include "named_pipes.h"

#include <aclapi.h>

enum { CLIENTS = 12 };

static uv_pipe_t server, clients[CLIENTS], accepted[CLIENTS];
static uv_connect_t connects[CLIENTS];
static uv_write_t writing;
static int accepted_count;

static void accept_and_read(uv_stream_t* listener, int status) {
  uv_pipe_t* pipe = &accepted[accepted_count++];
  OK(status);
  init_pipe(pipe, "accepted", 0);
  OK(uv_accept(listener, STREAM(pipe)));
  start_marking_reads(pipe);
}

static void bind_server(int instances, const char* name) {
  init_pipe(&server, "server", 0);
  uv_pipe_pending_instances(&server, instances);
  OK(uv_pipe_bind(&server, name));
}

static void connect_client(int index, char* label, const char* name) {
  init_pipe(&clients[index], "client", 0);
  connects[index].data = label;
  uv_pipe_connect(&connects[index], &clients[index], name, mark_connect);
}

static const char* name_from(int (*get)(const uv_pipe_t*, char*, size_t*), uv_pipe_t* pipe) {
  static char name[256];
  size_t size = sizeof(name);
  name[0] = '\0';
  int result = get(pipe, name, &size);
  if (result == 0) EQ(strlen(name), size);
  return result == 0 ? name : uv_err_name(result);
}

TEST(each_end_knows_the_name) {
  char name[64], canonical[64];
  sprintf(name, "\\\\.\\pipe\\gyre-\xc3\xa9-%lu", GetCurrentProcessId());
  strcpy(canonical, name)[2] = '?';
  bind_server(1, name);
  OK(uv_listen(STREAM(&server), 1, accept_and_read));
  connect_client(0, "connect", name);
  RUN_UNTIL(accepted_count == 1 && traced("connect"));
  STREQ(name_from(uv_pipe_getsockname, &server), name);
  STREQ(name_from(uv_pipe_getpeername, &server), "ENOTCONN");
  STREQ(name_from(uv_pipe_getsockname, &clients[0]), "");
  STREQ(name_from(uv_pipe_getpeername, &clients[0]), name);
  STREQ(name_from(uv_pipe_getsockname, &accepted[0]), "");
  STREQ(name_from(uv_pipe_getpeername, &accepted[0]), canonical);
}

TEST(bind_and_listen_refuse_bad_input) {
  init_pipe(&server, "server", 1);
  EQ(uv_listen(STREAM(&server), 1, mark_connection), UV_EINVAL);
  EQ(uv_pipe_bind(&server, "not-a-pipe"), UV_EACCES);
  EQ(uv_pipe_bind(&server, "\\\\.\\pipe\\\xff"), UV_EINVAL);
  EQ(uv_pipe_bind2(&server, "\\\\.\\pipe\\a\0b", 12, 0), UV_EINVAL);
  EQ(uv_pipe_bind2(&server, new_pipe_name(), 12, 2), UV_EINVAL);
  OK(uv_pipe_bind(&server, new_pipe_name()));
  EQ(uv_pipe_bind(&server, new_pipe_name()), UV_EINVAL);
  EQ(uv_listen(STREAM(&server), 1, mark_connection), UV_EINVAL);
}

TEST_DIFFERS(a_name_that_is_taken_is_in_use, "under Wine, libuv gives EBUSY") {
  HANDLE rival = serve_pipe(PIPE_ACCESS_DUPLEX, PIPE_TYPE_BYTE);
  init_pipe(&server, "server", 0);
  EQ(uv_pipe_bind(&server, pipe_name), UV_EADDRINUSE);
  CloseHandle(rival);
  OK(uv_pipe_bind(&server, pipe_name));
}

TEST(as_many_clients_can_wait_as_there_are_instances) {
  HANDLE waiting[3];
  bind_server(COUNT(waiting), new_pipe_name());
  OK(uv_listen(STREAM(&server), 1, mark_connection));
  for (size_t i = 0; i < COUNT(waiting); i++) waiting[i] = dial_pipe(0);
  CHECK(CreateFileA(pipe_name, GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL) == INVALID_HANDLE_VALUE);
  EQ(GetLastError(), ERROR_PIPE_BUSY);
  RUN_UNTIL(traced("server server server"));
  uv_close(HANDLE(&server), NULL);
  run_loop();
  for (size_t i = 0; i < COUNT(waiting); i++) {
    EQ(unread_bytes(waiting[i]), -1);
    CloseHandle(waiting[i]);
  }
  connect_client(0, "connect", pipe_name);
  RUN_UNTIL(traced("connect:ENOENT"));
}

TEST(clients_wait_for_a_busy_server) {
  bind_server(1, new_pipe_name());
  OK(uv_listen(STREAM(&server), 1, accept_and_read));
  for (int i = 0; i < CLIENTS; i++) connect_client(i, "c", pipe_name);
  RUN_UNTIL(accepted_count == CLIENTS && traced("c c c c c c c c c c c c"));
  CHECK(!traced(":"));
}

TEST_DIFFERS(closing_ends_the_wait_for_a_stuck_server, "libuv goes on waiting") {
  HANDLE stuck = serve_pipe(PIPE_ACCESS_DUPLEX, PIPE_TYPE_BYTE), first = dial_pipe(0);
  connect_client(0, "connect", pipe_name);
  uint64_t start = uv_hrtime();
  uv_close(HANDLE(&clients[0]), mark_closed);
  run_loop();
  STREQ(trace(), "connect:ECANCELED client:closed");
  CHECK(uv_hrtime() - start < 10000ull * MILLISECOND);
  CloseHandle(first);
  CloseHandle(stuck);
}

TEST_DIFFERS(a_client_that_left_before_listen_is_still_heard, "libuv never announces it") {
  bind_server(1, new_pipe_name());
  HANDLE early = dial_pipe(0);
  put_text(early, "early");
  CloseHandle(early);
  OK(uv_listen(STREAM(&server), 1, accept_and_read));
  RUN_UNTIL(traced("EOF"));
  STREQ(trace(), "early read:EOF");
}

TEST(a_client_goes_the_ways_that_the_server_allows) {
  HANDLE listening = serve_pipe(PIPE_ACCESS_INBOUND, PIPE_TYPE_BYTE);
  connect_client(0, "writer", pipe_name);
  run_loop();
  HANDLE talking = serve_pipe(PIPE_ACCESS_OUTBOUND, PIPE_TYPE_BYTE);
  connect_client(1, "reader", pipe_name);
  run_loop();
  EQ(uv_read_start(STREAM(&clients[0]), lend_buffer, mark_read), UV_ENOTCONN);
  EQ(write_named(&writing, "refused", &clients[1], text_buffer("x")), UV_EPIPE);
  OK(write_named(&writing, "write", &clients[0], text_buffer("up")));
  run_loop();
  expect_text(listening, "up");
  put_text(talking, "down");
  CloseHandle(talking);
  start_marking_reads(&clients[1]);
  run_loop();
  STREQ(trace(), "writer reader write down read:EOF");
  CloseHandle(listening);
}

TEST(a_second_connect_leaves_the_connection_alone) {
  HANDLE peer = serve_pipe(PIPE_ACCESS_DUPLEX, PIPE_TYPE_BYTE);
  static char bytes[200000];
  connect_client(0, "connect", pipe_name);
  run_loop();
  OK(write_named(&writing, "write", &clients[0], uv_buf_init(flood_buffer().base, sizeof(bytes))));
  uv_pipe_connect(&connects[0], &clients[0], pipe_name, mark_connect);
  RUN_UNTIL(traced("EBUSY"));
  take_bytes(peer, bytes, sizeof(bytes));
  OK(memcmp(bytes, flood_buffer().base, sizeof(bytes)));
  run_loop();
  STREQ(trace(), "connect connect:EBUSY write");
  CloseHandle(peer);
}

TEST_DIFFERS(a_file_is_not_a_server, "under Wine, libuv gives EBADF") {
  fclose(fopen("file", "w"));
  connect_client(0, "connect", "file");
  run_loop();
  STREQ(trace(), "connect:ENOTSOCK");
}

/* What the server's access list grants to everyone. */
static ACCESS_MASK rights_of_everyone(void) {
  HANDLE file;
  ACL* list;
  void *descriptor, *entry;
  ACCESS_MASK rights = 0;
  OK(uv_fileno(HANDLE(&server), &file));
  OK(GetSecurityInfo(file, SE_KERNEL_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, &list, NULL, &descriptor));
  CHECK(list != NULL);
  for (int i = 0; GetAce(list, i, &entry); i++) {
    ACCESS_ALLOWED_ACE* allowed = entry;
    if (IsWellKnownSid(&allowed->SidStart, WinWorldSid)) rights |= allowed->Mask;
  }
  LocalFree(descriptor);
  MapGenericMask(&rights, &(GENERIC_MAPPING){FILE_GENERIC_READ, FILE_GENERIC_WRITE, 0, FILE_ALL_ACCESS});
  return rights & (FILE_READ_DATA | FILE_WRITE_DATA);
}

TEST(chmod_sets_the_rights_of_everyone) {
  HANDLE file;
  ACL empty;
  bind_server(1, new_pipe_name());
  OK(uv_fileno(HANDLE(&server), &file));
  CHECK(InitializeAcl(&empty, sizeof(empty), ACL_REVISION));
  OK(SetSecurityInfo(file, SE_KERNEL_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, &empty, NULL));
  EQ(uv_pipe_chmod(&server, 0), UV_EINVAL);
  EQ(rights_of_everyone(), 0);
  OK(uv_pipe_chmod(&server, UV_READABLE));
  EQ(rights_of_everyone(), FILE_READ_DATA);
  OK(uv_pipe_chmod(&server, UV_WRITABLE));
  EQ(rights_of_everyone(), FILE_WRITE_DATA);
  OK(uv_pipe_chmod(&server, UV_READABLE | UV_WRITABLE));
  EQ(rights_of_everyone(), FILE_READ_DATA | FILE_WRITE_DATA);
}
