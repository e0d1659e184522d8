/* The flags of uv_fs_open, file positions and descriptors on Windows. */
#include <io.h>

#include "fs_request.h"

enum { CREATE = UV_FS_O_RDWR | UV_FS_O_CREAT };

static ssize_t put(int fd, const char* text, int64_t offset) {
  uv_buf_t buf = uv_buf_init((char*) text, strlen(text));
  return FS(write, fd, &buf, 1, offset);
}

static char got[16];

static ssize_t get(int fd, int64_t offset) {
  uv_buf_t buf = uv_buf_init(memset(got, 0, sizeof(got)), sizeof(got) - 1);
  return FS(read, fd, &buf, 1, offset);
}

/* Opens and closes. */
static int try_open(const char* path, int flags, int mode) {
  int fd = FS(open, path, flags, mode);
  return fd < 0 ? fd : FS(close, fd);
}

FS_TEST(flags_say_whether_to_create_and_truncate) {
  EQ(try_open("file", UV_FS_O_WRONLY | UV_FS_O_TRUNC, 0666), UV_ENOENT);
  OK(try_open("file", CREATE | UV_FS_O_EXCL, 0666));
  EQ(try_open("file", CREATE | UV_FS_O_EXCL, 0666), UV_EEXIST);
  write_file("file", "text");
  OK(try_open("file", CREATE, 0666));
  STREQ(file_text("file"), "text");
  const int truncating[] = {CREATE, UV_FS_O_WRONLY, UV_FS_O_WRONLY | UV_FS_O_APPEND, UV_FS_O_RDONLY};
  for (size_t i = 0; i < COUNT(truncating); i++) {
    write_file("file", "text");
    OK(try_open("file", truncating[i] | UV_FS_O_TRUNC, 0666));
    STREQ(file_text("file"), "");
  }
  OK(mkdir("directory", 0777));
  EQ(try_open("directory", CREATE | UV_FS_O_TRUNC, 0666), UV_EISDIR);
  EQ(try_open("directory", CREATE | UV_FS_O_EXCL, 0666), UV_EEXIST);
}

FS_TEST(flags_that_contradict_each_other_are_refused) {
  EQ(try_open("file", CREATE | UV_FS_O_WRONLY, 0666), UV_EINVAL);
  EQ(try_open("file", CREATE | UV_FS_O_RANDOM | UV_FS_O_SEQUENTIAL, 0666), UV_EINVAL);
  EQ(try_open("file", CREATE | UV_FS_O_SYNC | UV_FS_O_DSYNC, 0666), UV_EINVAL);
  EQ(try_open("file", CREATE | UV_FS_O_APPEND | UV_FS_O_DIRECT, 0666), UV_EINVAL);
  CHECK(!exists("file"));
}

FS_TEST(hints_do_not_change_the_bytes) {
  const int hints[] = {UV_FS_O_FILEMAP,     UV_FS_O_RANDOM, UV_FS_O_SEQUENTIAL,
                       UV_FS_O_SHORT_LIVED, UV_FS_O_SYNC,   UV_FS_O_DSYNC};
  for (size_t i = 0; i < COUNT(hints); i++) {
    int fd = FS(open, "file", CREATE | UV_FS_O_TRUNC | hints[i], 0666);
    EQ(put(fd, "a\n\x1a", -1), 3);
    EQ(get(fd, 0), 3);
    STREQ(got, "a\n\x1a");
    OK(FS(close, fd));
  }
}

FS_TEST(temporary_file_goes_when_it_is_closed) {
  int fd = FS(open, "file", CREATE | UV_FS_O_TEMPORARY, 0666);
  OK(FS(access, "file", F_OK));
  OK(FS(close, fd));
  CHECK(!exists("file"));
}

FS_TEST(open_file_is_shared_unless_it_is_locked) {
  int fd = FS(open, "file", CREATE, 0666);
  DWORD flags;
  CHECK(GetHandleInformation(uv_get_osfhandle(fd), &flags) && !(flags & HANDLE_FLAG_INHERIT));
  OK(try_open("file", UV_FS_O_RDWR, 0));
  EQ(try_open("file", UV_FS_O_RDWR | UV_FS_O_EXLOCK, 0), UV_EBUSY);
  OK(FS(rename, "file", "moved"));
  OK(FS(unlink, "moved"));
  OK(FS(close, fd));
  fd = FS(open, "file", CREATE | UV_FS_O_EXLOCK, 0666);
  EQ(try_open("file", UV_FS_O_RDONLY, 0), UV_EBUSY);
  EQ(uv_fs_get_system_error(&req), ERROR_SHARING_VIOLATION);
  OK(FS(stat, "file"));
  OK(FS(close, fd));
}

FS_TEST(mode_and_umask_decide_whether_a_new_file_is_read_only) {
  OK(try_open("writable", CREATE, 0200));
  OK(try_open("by mode", CREATE, 0444));
  _umask(0200);
  OK(try_open("by umask", CREATE, 0666));
  EQ(_umask(0), 0200);
  CHECK(!(GetFileAttributesA("writable") & FILE_ATTRIBUTE_READONLY));
  CHECK(GetFileAttributesA("by mode") & FILE_ATTRIBUTE_READONLY);
  CHECK(GetFileAttributesA("by umask") & FILE_ATTRIBUTE_READONLY);
}

FS_TEST(appending_ignores_the_offset_and_keeps_the_position) {
  write_file("file", "ab");
  int fd = FS(open, "file", UV_FS_O_RDWR | UV_FS_O_APPEND, 0);
  EQ(put(fd, "c", -1), 1);
  EQ(put(fd, "d", 0), 1);
  EQ(get(fd, -1), 1);
  STREQ(got, "d");
  OK(FS(ftruncate, fd, 3));
  OK(FS(close, fd));
  STREQ(file_text("file"), "abc");
}

FS_TEST(offsets_go_beyond_32_bits) {
  const int64_t offset = (1LL << 32) + 2;
  write_file("file", "abcdef");
  int fd = FS(open, "file", UV_FS_O_RDONLY, 0);
  EQ(get(fd, offset), 0);
  EQ(get(fd, offset & 0xffffffff), 4);
  OK(FS(close, fd));
}

FS_TEST(descriptor_works_only_in_its_direction) {
  int writer = FS(open, "file", UV_FS_O_WRONLY | UV_FS_O_CREAT, 0666);
  int reader = FS(open, "file", UV_FS_O_RDONLY, 0);
  EQ(put(writer, "text", -1), 4);
  EQ(get(writer, -1), UV_EBADF);
  EQ(put(reader, "x", -1), UV_EBADF);
  CHECK(FS(ftruncate, reader, 0) < 0);
  EQ(get(reader, -1), 4);
  OK(FS(close, reader));
  OK(FS(close, writer));
}

/* Microsoft's runtime ends the process for these, unless it is told not to. */
FS_TEST_DIFFERS(descriptor_that_is_not_open_is_refused, "libuv's sendfile aborts") {
  int closed = FS(open, "file", CREATE, 0666);
  OK(FS(close, closed));
  const int bad[] = {closed, -1, -2, 5000, INT_MAX};
  for (size_t i = 0; i < COUNT(bad); i++) {
    CHECK(uv_get_osfhandle(bad[i]) == INVALID_HANDLE_VALUE);
    EQ(get(bad[i], 0), UV_EBADF);
    EQ(put(bad[i], "x", -1), UV_EBADF);
    EQ(FS(fstat, bad[i]), UV_EBADF);
    EQ(FS(fsync, bad[i]), UV_EBADF);
    EQ(FS(ftruncate, bad[i], 0), UV_EBADF);
    EQ(FS(fchmod, bad[i], 0666), UV_EBADF);
    EQ(FS(futime, bad[i], 1, 1), UV_EBADF);
    EQ(FS(sendfile, bad[i], bad[i], 0, 1), UV_EBADF);
    EQ(FS(close, bad[i]), UV_EBADF);
    EQ(uv_fs_get_system_error(&req), ERROR_INVALID_HANDLE);
  }
}

FS_TEST(standard_streams_are_not_closed) {
  HANDLE output = uv_get_osfhandle(1);
  OK(FS(close, 1));
  CHECK(uv_get_osfhandle(1) == output);
}

FS_TEST(pipe_ends_in_end_of_file_or_a_broken_pipe) {
  int ends[2];
  OK(_pipe(ends, 64, O_BINARY));
  OK(FS(fstat, ends[0]));
  EQ(req.statbuf.st_mode, S_IFIFO);
  EQ(put(ends[1], "text", -1), 4);
  OK(close(ends[1]));
  EQ(get(ends[0], -1), 4);
  EQ(get(ends[0], -1), 0);
  OK(close(ends[0]));
  OK(_pipe(ends, 64, O_BINARY));
  OK(close(ends[0]));
  EQ(put(ends[1], "text", -1), UV_EPIPE);
  OK(close(ends[1]));
}

FS_TEST_DIFFERS(overlapped_file_sends_its_port_no_packet, "libuv fails with UV_UNKNOWN") {
  HANDLE file =
      CreateFileA("file", GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_NEW, FILE_FLAG_OVERLAPPED, NULL);
  HANDLE port = CreateIoCompletionPort(file, NULL, 0, 0);
  OVERLAPPED_ENTRY packet;
  ULONG count;
  int fd = uv_open_osfhandle(file);
  CHECK(port != NULL && uv_get_osfhandle(fd) == file);
  EQ(put(fd, "text", 0), 4);
  EQ(get(fd, 1), 3);
  STREQ(got, "ext");
  CHECK(!GetQueuedCompletionStatusEx(port, &packet, 1, &count, 0, FALSE));
  OK(FS(close, fd));
  CHECK(CloseHandle(port));
}

static void write_late(void* fd) {
  uv_sleep(30);
  uv_fs_t request;
  uv_buf_t buf = uv_buf_init("late", 4);
  EQ(uv_fs_write(NULL, &request, *(int*) fd, &buf, 1, -1, NULL), 4);
}

FS_TEST(read_of_an_overlapped_pipe_waits) {
  int ends[2];
  uv_thread_t writer;
  OK(uv_pipe(ends, UV_NONBLOCK_PIPE, UV_NONBLOCK_PIPE));
  OK(uv_thread_create(&writer, write_late, &ends[1]));
  EQ(get(ends[0], -1), 4);
  STREQ(got, "late");
  OK(uv_thread_join(&writer));
  OK(close(ends[0]));
  OK(close(ends[1]));
}
