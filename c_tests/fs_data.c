/* Opening, reading, writing and closing files. */
#include <limits.h>
#include <signal.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif
#include <time.h>

#include "fs_request.h"

FS_TEST(file_round_trip) {
  char head[3], tail[8] = "";
  uv_buf_t out[] = {uv_buf_init("hello", 5), uv_buf_init("", 0), uv_buf_init(" world", 6)};
  uv_buf_t in[] = {uv_buf_init(head, sizeof(head)), uv_buf_init(tail, sizeof(tail) - 1)};
  int fd = FS(open, "file", UV_FS_O_RDWR | UV_FS_O_CREAT, 0600);
  CHECK(fd >= 0);
#ifndef _WIN32
  EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
  EQ(link_status("file").st_mode, S_IFREG | 0600);
#endif
  EQ(FS(write, fd, out, COUNT(out), -1), 11);
  OK(FS(fsync, fd));
  OK(FS(fdatasync, fd));
  EQ(FS(read, fd, in, COUNT(in), 2), 9);
  OK(memcmp(head, "llo", 3));
  STREQ(tail, " world");
  OK(FS(ftruncate, fd, 4));
  OK(FS(close, fd));
  STREQ(file_text("file"), "hell");
}

FS_TEST(only_negative_offsets_move_the_position) {
  char text[3] = "";
  uv_buf_t in = uv_buf_init(text, 2), out = uv_buf_init("XY", 2);
  write_file("file", "abcdef");
  int fd = open_file("file", O_RDWR);
  EQ(FS(read, fd, &in, 1, 3), 2);
  EQ(FS(write, fd, &out, 1, 4), 2);
  EQ(lseek(fd, 0, SEEK_CUR), 0);
  EQ(FS(read, fd, &in, 1, -1), 2);
  STREQ(text, "ab");
  EQ(FS(read, fd, &in, 1, -7), 2);
  STREQ(text, "cd");
  EQ(FS(read, fd, &in, 1, -1), 2);
  STREQ(text, "XY");
  EQ(FS(read, fd, &in, 1, -1), 0);
  EQ(FS(read, fd, &in, 1, 100), 0);
  OK(close(fd));
}

FS_TEST(bad_descriptors_and_buffers_are_refused) {
  char byte;
  uv_buf_t buf = uv_buf_init(&byte, 1), empty = uv_buf_init(&byte, 0);
  EQ(FS(open, "missing", UV_FS_O_RDONLY, 0), UV_ENOENT);
  EQ(FS(read, -1, &buf, 1, -1), UV_EBADF);
  EQ(FS(write, -1, &empty, 1, 0), UV_EBADF);
  EQ(FS(close, -1), UV_EBADF);
  EQ(FS(fsync, -1), UV_EBADF);
  EQ(FS(fdatasync, -1), UV_EBADF);
  EQ(FS(ftruncate, -1, 0), UV_EBADF);
  int directory = FS(open, ".", UV_FS_O_RDONLY, 0);
  EQ(FS(read, directory, &buf, 1, 0), UV_EISDIR);
  EQ(FS(read, directory, NULL, 1, 0), UV_EINVAL);
  EQ(FS(write, directory, &buf, 0, 0), UV_EINVAL);
  OK(close(directory));
}

enum { PIECES = 3000, PIECE = 101, TOTAL = PIECES * PIECE };
#ifdef _WIN32
enum { PIECES_PER_READ = PIECES };
#else
enum { PIECES_PER_READ = IOV_MAX };
#endif
static char sent[TOTAL], received[TOTAL];
static uv_buf_t pieces[PIECES];

static uv_buf_t* in_pieces(char* bytes) {
  for (int i = 0; i < PIECES; i++) pieces[i] = uv_buf_init(bytes + i * PIECE, PIECE);
  return pieces;
}

FS_TEST(writes_take_every_buffer_and_reads_one_call_of_them) {
  int fd = open_file("file", O_RDWR | O_CREAT);
  fill_with_noise(sent, TOTAL);
  EQ(FS(write, fd, in_pieces(sent), PIECES, 7), TOTAL);
  EQ(lseek(fd, 7, SEEK_SET), 7);
  EQ(read(fd, received, TOTAL), TOTAL);
  OK(memcmp(sent, received, TOTAL));
  memset(received, 0, TOTAL);
  EQ(FS(read, fd, in_pieces(received), PIECES, 7), PIECES_PER_READ * PIECE);
  OK(memcmp(sent, received, PIECES_PER_READ * PIECE));
  OK(close(fd));
}

FS_TEST_DIFFERS(empty_buffers_do_not_end_a_write, "libuv stops at 1024 empty buffers in a row") {
  int fd = open_file("file", O_WRONLY | O_CREAT);
  pieces[PIECES - 1] = uv_buf_init("end", 3);
  EQ(FS(write, fd, pieces, PIECES, -1), 3);
  STREQ(file_text("file"), "end");
  OK(close(fd));
}

#ifndef _WIN32
FS_TEST(write_that_fails_half_way_reports_its_progress) {
  struct rlimit limit = {1000, 1000};
  int fd = open_file("file", O_WRONLY | O_CREAT);
  signal(SIGXFSZ, SIG_IGN);
  OK(setrlimit(RLIMIT_FSIZE, &limit));
  EQ(FS(write, fd, in_pieces(sent), PIECES, -1), 1000);
  EQ(FS(write, fd, in_pieces(sent), PIECES, -1), UV_EFBIG);
  OK(close(fd));
}

static int channel[2];
static pthread_t writer;

static void on_signal(int number) {
  (void) number;
}

static void drain_and_interrupt(void* unused) {
  (void) unused;
  for (ssize_t at = 0, count; at < TOTAL; at += count) {
    OK(pthread_kill(writer, SIGUSR1));
    count = read(channel[0], received + at, TOTAL - at < 777 ? TOTAL - at : 777);
    CHECK(count > 0);
  }
}

TEST(interrupted_write_loses_and_repeats_nothing) {
  struct sigaction without_restart = {.sa_handler = on_signal};
  uv_thread_t reader;
  OK(sigaction(SIGUSR1, &without_restart, NULL));
  OK(pipe(channel));
  fill_with_noise(sent, TOTAL);
  writer = pthread_self();
  OK(uv_thread_create(&reader, drain_and_interrupt, NULL));
  EQ(FS(write, channel[1], in_pieces(sent), PIECES, -1), TOTAL);
  OK(uv_thread_join(&reader));
  OK(memcmp(sent, received, TOTAL));
  for (int i = 0; i < PIECES; i++) CHECK(pieces[i].base == sent + i * PIECE && pieces[i].len == PIECE);
  OK(close(channel[0]));
  OK(close(channel[1]));
}
#endif

#ifdef __linux__
TEST(signal_ends_a_blocked_read) {
  struct sigaction without_restart = {.sa_handler = on_signal};
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
  struct itimerspec often = {{0, 1000000}, {0, 1000000}};
  timer_t timer;
  OK(sigaction(SIGUSR1, &without_restart, NULL));
  OK(pipe(channel));
  OK(timer_create(CLOCK_MONOTONIC, &event, &timer));
  OK(timer_settime(timer, 0, &often, NULL));
  EQ(FS(read, channel[0], in_pieces(received), 1, -1), UV_EINTR);
  OK(timer_delete(timer));
  OK(close(channel[0]));
  OK(close(channel[1]));
}
#endif
