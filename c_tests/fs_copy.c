/* uv_fs_copyfile and uv_fs_sendfile. */
#include <signal.h>
#ifndef _WIN32
#include <sys/resource.h>
#include <sys/socket.h>
#endif

#include "fs_request.h"

enum { LARGE = 700001 };
static char original[LARGE], copied[LARGE];

static void receive_copy(void* descriptor) {
  for (ssize_t at = 0, count; at < LARGE; at += count) {
    count = read(*(int*) descriptor, copied + at, LARGE - at);
    CHECK(count > 0);
  }
}

FS_TEST(copy_has_the_bytes_and_mode) {
  write_noise("from", original, LARGE);
  OK(chmod("from", 0467));
  OK(FS(copyfile, "from", "to", UV_FS_COPYFILE_EXCL | UV_FS_COPYFILE_FICLONE));
#ifdef _WIN32
  EQ(link_status("to").st_mode, S_IFREG | 0444);
#else
  EQ(link_status("to").st_mode, S_IFREG | 0467);
#endif
  EQ(link_status("to").st_size, LARGE);
  int fd = open_file("to", O_RDONLY);
  receive_copy(&fd);
  OK(memcmp(original, copied, LARGE));
  OK(close(fd));
}

#ifndef _WIN32 /* There a copy keeps the time. */
FS_TEST(copy_is_newer_than_its_source) {
  write_file("from", "text");
  OK(FS(utime, "from", 1, 1));
  OK(FS(copyfile, "from", "to", 0));
  CHECK(link_status("to").st_mtime > 1);
}
#endif

FS_TEST(copy_replaces_unless_exclusive) {
  write_file("from", "new");
  write_file("to", "old and longer");
  EQ(FS(copyfile, "from", "to", UV_FS_COPYFILE_EXCL), UV_EEXIST);
  EQ(FS(copyfile, "from", "to", 8), UV_EINVAL);
  EQ(FS(copyfile, "missing", "to", 0), UV_ENOENT);
  STREQ(file_text("to"), "old and longer");
  OK(FS(copyfile, "from", "to", 0));
  STREQ(file_text("to"), "new");
}

FS_TEST(copy_onto_itself_changes_nothing) {
  write_file("from", "text");
  OK(FS(link, "from", "same"));
  OK(FS(copyfile, "from", "same", 0));
  STREQ(file_text("from"), "text");
}

#ifndef _WIN32
FS_TEST(failed_copy_leaves_no_file) {
  struct rlimit limit = {1000, 1000};
  write_noise("from", original, LARGE);
  int cloned = FS(copyfile, "from", "clone", UV_FS_COPYFILE_FICLONE_FORCE) == 0;
  EQ(exists("clone"), cloned);
  signal(SIGXFSZ, SIG_IGN);
  OK(setrlimit(RLIMIT_FSIZE, &limit));
  EQ(FS(copyfile, "from", "to", 0), UV_EFBIG);
  CHECK(!exists("to"));
}

FS_TEST_DIFFERS(refused_copy_spares_the_destination, "libuv removes it") {
  write_file("file", "text");
  EQ(FS(copyfile, ".", "file", 0), UV_EISDIR);
  STREQ(file_text("file"), "text");
  OK(mkfifo("fifo", 0600));
  int reader = open_file("fifo", O_RDWR);
  EQ(FS(copyfile, "file", "fifo", 0), UV_EINVAL);
  CHECK(exists("fifo"));
  OK(close(reader));
}

FS_TEST_DIFFERS(copy_onto_a_fifo_spares_it, "libuv removes it") {
  write_file("from", "text");
  OK(mkfifo("fifo", 0600));
  int reader = open_file("fifo", O_RDWR);
  EQ(FS(copyfile, "from", "fifo", 0), UV_EINVAL);
  EQ(link_status("fifo").st_mode, S_IFIFO | 0600);
  OK(close(reader));
}

FS_TEST_DIFFERS(refused_clone_spares_the_destination, "libuv removes it") {
  write_file("from", "new");
  write_file("to", "old and longer");
  OK(chmod("to", 0664));
  if (FS(copyfile, "from", "to", UV_FS_COPYFILE_FICLONE_FORCE) == 0) skip("a file system that cannot clone");
  STREQ(file_text("to"), "old and longer");
  EQ(link_status("to").st_mode, S_IFREG | 0664);
}

FS_TEST_DIFFERS(private_file_is_not_copied_into_another_users, "libuv refuses too, but empties it first") {
  write_file("theirs", "public");
  OK(chmod("theirs", 0666));
  OK(chmod(".", 01777));
  if (geteuid() != 0 || seteuid(65534) != 0) skip("root, to play two users");
  write_file("private", "secret");
  OK(chmod("private", 0600));
  EQ(FS(copyfile, "private", "theirs", 0), UV_EPERM);
  OK(seteuid(0));
  STREQ(file_text("theirs"), "public");
}
#endif

FS_TEST(sendfile_moves_only_the_output_position) {
  write_file("from", "abcdef");
  int in = open_file("from", O_RDONLY), out = open_file("to", O_WRONLY | O_CREAT);
  EQ(FS(sendfile, out, in, 1, 2), 2);
  EQ(FS(sendfile, out, in, 4, 100), 2);
  EQ(FS(sendfile, out, in, 6, 100), 0);
  EQ(FS(sendfile, out, in, 0, 0), 0);
  STREQ(file_text("to"), "bcef");
#ifndef _WIN32 /* There the input moves too, as it does in libuv. */
  EQ(lseek(in, 0, SEEK_CUR), 0);
#endif
  EQ(FS(sendfile, -1, in, 0, 1), UV_EBADF);
  OK(close(in));
  OK(close(out));
}

FS_TEST(sendfile_reads_from_a_pipe) {
  int ends[2], out = open_file("to", O_WRONLY | O_CREAT);
  OK(uv_pipe(ends, 0, 0));
  EQ(write(ends[1], "abcdef", 6), 6);
  OK(close(ends[1]));
  EQ(FS(sendfile, out, ends[0], 0, 4), 4);
  EQ(FS(sendfile, out, ends[0], 0, 4), 2);
  STREQ(file_text("to"), "abcdef");
  OK(close(ends[0]));
  OK(close(out));
}

#ifndef _WIN32
FS_TEST(sendfile_waits_for_room_in_a_socket) {
  int ends[2];
  uv_thread_t reader;
  write_noise("from", original, LARGE);
  int in = open_file("from", O_RDONLY);
  OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  OK(fcntl(ends[1], F_SETFL, O_NONBLOCK));
  OK(uv_thread_create(&reader, receive_copy, &ends[0]));
  EQ(FS(sendfile, ends[1], in, 0, LARGE), LARGE);
  OK(uv_thread_join(&reader));
  OK(memcmp(original, copied, LARGE));
  OK(close(in));
  OK(close(ends[0]));
  OK(close(ends[1]));
}
#endif
