/* Windows's named pipes, with the other end in the test's own hands. */
#ifndef NAMED_PIPES_H
#define NAMED_PIPES_H

#include "streams.h"

/* The name of the test's latest pipe. */
static char pipe_name[64];

static inline const char* new_pipe_name(void) {
  static int count;
  snprintf(pipe_name, sizeof(pipe_name), "\\\\.\\pipe\\gyre-%lu-%d", GetCurrentProcessId(), count++);
  return pipe_name;
}

/* A server with one instance, which blocks. */
static inline HANDLE serve_pipe(DWORD access, DWORD mode) {
  HANDLE server = CreateNamedPipeA(new_pipe_name(), access, mode, 1, 65536, 65536, 0, NULL);
  CHECK(server != INVALID_HANDLE_VALUE);
  return server;
}

static inline HANDLE dial_pipe(DWORD flags) {
  HANDLE client = CreateFileA(pipe_name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, flags, NULL);
  CHECK(client != INVALID_HANDLE_VALUE);
  return client;
}

static inline void open_on_handle(uv_pipe_t* pipe, HANDLE file, int ipc) {
  init_pipe(pipe, "pipe", ipc);
  OK(uv_pipe_open(pipe, uv_open_osfhandle(file)));
}

/* Opens `pipe` on a client's end with these flags; returns the server's. */
static inline HANDLE open_with_server(uv_pipe_t* pipe, DWORD flags, int ipc) {
  HANDLE server = serve_pipe(PIPE_ACCESS_DUPLEX, PIPE_TYPE_BYTE);
  open_on_handle(pipe, dial_pipe(flags), ipc);
  return server;
}

static inline void put_bytes(HANDLE file, const void* bytes, DWORD size) {
  DWORD written;
  CHECK(WriteFile(file, bytes, size, &written, NULL));
  EQ(written, size);
}

static inline void put_text(HANDLE file, const char* text) {
  put_bytes(file, text, strlen(text));
}

static inline void take_bytes(HANDLE file, void* bytes, DWORD size) {
  for (DWORD total = 0, count; total < size; total += count)
    CHECK(ReadFile(file, (char*) bytes + total, size - total, &count, NULL));
}

static inline void expect_text(HANDLE file, const char* text) {
  char bytes[256] = "";
  take_bytes(file, bytes, strlen(text));
  STREQ(bytes, text);
}

/* How many bytes wait in the pipe, or -1 if it has ended. */
static inline int unread_bytes(HANDLE file) {
  DWORD count;
  return PeekNamedPipe(file, NULL, 0, NULL, &count, NULL) ? (int) count : -1;
}

/* Lets the loop and its threads do all that they can for a while. */
static inline void run_for(int milliseconds) {
  for (uint64_t end = uv_hrtime() + (uint64_t) milliseconds * MILLISECOND; uv_hrtime() < end; Sleep(1)) step();
}

static inline void start_marking_reads(uv_pipe_t* pipe) {
  OK(uv_read_start(STREAM(pipe), lend_buffer, mark_read));
}

/* Defines two tests of one body, in which `flags` are those that open each kind of pipe. */
#define TEST_EACH_KIND(name) TEST_EACH_KIND_DIFFERS(name, NULL, NULL)

#define TEST_EACH_KIND_DIFFERS(name, why_overlapped, why_synchronous)               \
  static void name(DWORD flags);                                                    \
  TEST_DIFFERS(overlapped_##name, why_overlapped) { name(FILE_FLAG_OVERLAPPED); }   \
  TEST_DIFFERS(synchronous_##name, why_synchronous) { name(0); }                    \
  static void name(DWORD flags)

#endif
