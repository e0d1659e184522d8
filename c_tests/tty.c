#include <errno.h>
#include "openpty.h"
#include <sys/ioctl.h>

#ifdef __linux__
#include "interpose.h"
#endif
#include "child.h"

enum { BLOCKING_WRITES = 0x100000 };

static uv_tty_t tty;
static int master, slave;

static void open_pair(void) {
  struct winsize size = {.ws_row = 24, .ws_col = 132};
  if (openpty(&master, &slave, NULL, NULL, &size) != 0) skip("a pseudo-terminal");
}

static void open_tty(void) {
  open_pair();
  OK(uv_tty_init(test_loop(), &tty, slave, 0));
}

static void close_pair(void) {
  OK(close(slave));
  OK(close(master));
}

static struct termios settings(void) {
  struct termios now;
  OK(tcgetattr(slave, &now));
  return now;
}

static int is_cooked(void) {
  return (settings().c_lflag & (ICANON | ECHO | ISIG)) == (ICANON | ECHO | ISIG);
}

static uv_handle_type kind_of(int fd) {
  CHECK(fd >= 0);
  uv_handle_type kind = uv_guess_handle(fd);
  OK(close(fd));
  return kind;
}

TEST(descriptors_are_told_apart) {
  int ends[2];
  OK(pipe(ends));
  EQ(kind_of(ends[0]), UV_NAMED_PIPE);
  EQ(kind_of(ends[1]), UV_NAMED_PIPE);
  EQ(kind_of(open("file", O_CREAT | O_WRONLY, 0600)), UV_FILE);
  EQ(kind_of(open("/dev/null", O_RDONLY)), UV_FILE);
  EQ(kind_of(open(".", O_RDONLY)), UV_UNKNOWN_HANDLE);
  EQ(kind_of(socket(AF_INET, SOCK_STREAM, 0)), UV_TCP);
  EQ(kind_of(socket(AF_INET, SOCK_DGRAM, 0)), UV_UDP);
  EQ(kind_of(socket(AF_UNIX, SOCK_STREAM, 0)), UV_NAMED_PIPE);
  EQ(kind_of(socket(AF_UNIX, SOCK_DGRAM, 0)), UV_UNKNOWN_HANDLE);
  EQ(uv_guess_handle(-1), UV_UNKNOWN_HANDLE);
  EQ(uv_guess_handle(999), UV_UNKNOWN_HANDLE);
  open_pair();
  EQ(kind_of(slave), UV_TTY);
  EQ(kind_of(master), UV_TTY);
}

TEST(files_and_closed_descriptors_are_refused) {
  int fd = open("/dev/null", O_RDWR);
  EQ(uv_tty_init(test_loop(), &tty, fd, 0), UV_EINVAL);
  OK(close(fd));
  EQ(uv_tty_init(test_loop(), &tty, fd, 0), UV_EINVAL);
  EQ(uv_tty_init(test_loop(), &tty, -1, 0), UV_EINVAL);
}

TEST(a_pipe_is_accepted_but_has_no_modes_or_size) {
  int ends[2], width, height;
  OK(pipe(ends));
  OK(uv_tty_init(test_loop(), &tty, ends[1], 1));
  CHECK(uv_is_writable(STREAM(&tty)) && !uv_is_readable(STREAM(&tty)));
  EQ(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW), UV_ENOTTY);
  EQ(uv_tty_get_winsize(&tty, &width, &height), UV_ENOTTY);
  OK(close(ends[0]));
}

TEST(a_terminal_is_reopened_so_that_its_other_users_keep_blocking) {
  int fd;
  open_pair();
  int other_user = dup(slave);
  OK(uv_tty_init(test_loop(), &tty, slave, 0));
  OK(uv_fileno(HANDLE(&tty), &fd));
  CHECK(fd != slave);
  CHECK(fcntl(fd, F_GETFL) & O_NONBLOCK);
  EQ(fcntl(other_user, F_GETFL) & O_NONBLOCK, 0);
  EQ(tty.flags & BLOCKING_WRITES, 0);
  OK(close(other_user));
  close_pair();
}

TEST(a_master_is_used_as_it_is_with_blocking_writes) {
  int fd;
  open_pair();
  OK(uv_tty_init(test_loop(), &tty, master, 0));
  OK(uv_fileno(HANDLE(&tty), &fd));
  EQ(fd, master);
  EQ(fcntl(fd, F_GETFL) & O_NONBLOCK, 0);
  CHECK(tty.flags & BLOCKING_WRITES);
  OK(close(slave));
}

TEST(the_window_size_is_current) {
  int width, height;
  open_tty();
  OK(uv_tty_get_winsize(&tty, &width, &height));
  CHECK(width == 132 && height == 24);
  OK(ioctl(master, TIOCSWINSZ, &(struct winsize){.ws_row = 50, .ws_col = 80}));
  OK(uv_tty_get_winsize(&tty, &width, &height));
  CHECK(width == 80 && height == 50);
  close_pair();
}

TEST(modes_are_set_and_undone) {
  open_tty();
  struct termios before = settings();
  OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW));
  EQ(settings().c_lflag & (ICANON | ECHO | ISIG | IEXTEN), 0);
  EQ(settings().c_iflag & (ICRNL | IXON), 0);
  EQ(settings().c_oflag & (OPOST | ONLCR), OPOST | ONLCR);
  OK(uv_tty_set_mode(&tty, UV_TTY_MODE_IO));
  EQ(settings().c_oflag & OPOST, 0);
  OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW_VT));
  CHECK(!is_cooked() && (settings().c_oflag & OPOST));
  OK(uv_tty_set_mode(&tty, UV_TTY_MODE_NORMAL));
  struct termios after = settings();
  EQ(after.c_iflag, before.c_iflag);
  EQ(after.c_oflag, before.c_oflag);
  EQ(after.c_lflag, before.c_lflag);
  close_pair();
}

TEST(an_unknown_mode_is_refused) {
  open_tty();
  EQ(uv_tty_set_mode(&tty, 17), UV_EINVAL);
  CHECK(is_cooked());
  close_pair();
}

TEST(closing_restores_the_terminal) {
  open_tty();
  OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW));
  uv_close(HANDLE(&tty), NULL);
  CHECK(is_cooked());
  OK(uv_tty_reset_mode());
  EQ(uv_tty_set_mode(&tty, UV_TTY_MODE_IO), UV_EBADF);
  close_pair();
}

static void reset_mode(int signum) {
  (void) signum;
  OK(uv_tty_reset_mode());
}

TEST(the_mode_can_be_reset_in_a_signal_handler) {
  OK(uv_tty_reset_mode());
  open_tty();
  OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW));
  signal(SIGUSR1, reset_mode);
  errno = EDOM;
  raise(SIGUSR1);
  EQ(errno, EDOM);
  CHECK(is_cooked());
  close_pair();
}

static void key_buffer(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  static char keys[16];
  (void) handle, (void) suggested;
  *buffer = uv_buf_init(keys, sizeof(keys) - 1);
}

static void mark_keys(uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
  CHECK(count > 0);
  mark(buffer->base);
  uv_read_stop(stream);
}

static void mark_resize(uv_signal_t* handle, int signum) {
  EQ(signum, SIGWINCH);
  mark("resized");
  uv_signal_stop(handle);
}

TEST(a_controlling_terminal_delivers_keys_output_and_resizes) {
  static uv_signal_t resize;
  char shown[8] = {0};
  uv_buf_t text = uv_buf_init("hi", 2);
  open_pair();
  CHECK(setsid() > 0);
  OK(ioctl(slave, TIOCSCTTY, 0));
  int fd = open("/dev/tty", O_RDWR);
  OK(uv_tty_init(test_loop(), &tty, fd, 0));
  OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW));

  EQ(write(master, "\3", 1), 1);
  OK(uv_read_start(STREAM(&tty), key_buffer, mark_keys));
  run_loop();
  OK(uv_signal_init(test_loop(), &resize));
  OK(uv_signal_start(&resize, mark_resize, SIGWINCH));
  OK(ioctl(master, TIOCSWINSZ, &(struct winsize){.ws_row = 1, .ws_col = 1}));
  run_loop();
  STREQ(trace(), "\3 resized");

  EQ(uv_try_write(STREAM(&tty), &text, 1), 2);
  EQ(read(master, shown, sizeof(shown) - 1), 2);
  STREQ(shown, "hi");
  EQ(status_of(OPTIONS(.args = SHELL("true </dev/tty"))), 0);
  CHECK(status_of(OPTIONS(.args = SHELL("true </dev/tty"), .flags = UV_PROCESS_DETACHED)) > 0);

  signal(SIGHUP, SIG_IGN);
  OK(close(fd));
  close_pair();
}

TEST(virtual_terminal_state_is_a_windows_matter) {
  uv_tty_vtermstate_t state;
  uv_tty_set_vterm_state(UV_TTY_SUPPORTED);
  EQ(uv_tty_get_vterm_state(&state), UV_ENOTSUP);
}

#ifdef __linux__
INTERPOSE(int, tcsetattr, int fd, int when, const struct termios* mode) {
  EQ(when, TCSANOW);
  return real_tcsetattr(fd, when, mode);
}
#endif

/* Draining would wait for ever if nobody read the other side. */
TEST(setting_a_mode_does_not_wait_for_output_to_drain) {
  static uv_tty_t unread;
  struct termios mode;
  int near, far;
  OK(openpty(&far, &near, NULL, NULL, NULL));
  OK(uv_tty_init(test_loop(), &unread, near, 0));
  EQ(write(near, "unread", 6), 6);
  OK(uv_tty_set_mode(&unread, UV_TTY_MODE_RAW));
  OK(tcgetattr(near, &mode));
  EQ(mode.c_lflag & ICANON, 0);
  uv_close(HANDLE(&unread), NULL);
  close(near), close(far);
}
