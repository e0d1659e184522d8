#include <fcntl.h>

#include "console.h"

#define ESC "\033"
#define EURO "\xe2\x82\xac"
#define SMILE "\xf0\x9f\x98\x80"
#define REPLACEMENT "\xef\xbf\xbd"

static uv_tty_t tty, other;

static void begin(void) {
  attach_private_console();
  uv_tty_set_vterm_state(UV_TTY_UNSUPPORTED);
  open_tty(&tty, "CONOUT$");
}

static void put_bytes(const char* text, size_t size) {
  uv_buf_t buffer = uv_buf_init((char*) text, size);
  EQ(uv_try_write(STREAM(&tty), &buffer, 1), size);
}

static void put(const char* text) {
  put_bytes(text, strlen(text));
}

static const char* row(SHORT index) {
  return screen_row(tty.handle, index);
}

static WORD attributes_after(const char* text) {
  put(text);
  return screen_info(tty.handle).wAttributes;
}

static void mark_write(uv_write_t* write, int status) {
  OK(status);
  mark(write->data);
}

static void mark_shutdown(uv_shutdown_t* shutdown, int status) {
  (void) shutdown;
  OK(status);
  mark("shutdown");
}

TEST(only_the_console_is_a_terminal) {
  uv_file ends[2];
  int file = _open("file", O_CREAT | O_RDWR, 0600), nul = _open("NUL", O_RDWR);
  OK(uv_pipe(ends, 0, 0));
  int fds[] = {file, nul, ends[0], ends[1], -1, 99};
  uv_handle_type types[] = {UV_FILE, UV_FILE, UV_NAMED_PIPE, UV_NAMED_PIPE,
                            UV_UNKNOWN_HANDLE, UV_UNKNOWN_HANDLE};
  for (size_t i = 0; i < COUNT(fds); i++) {
    EQ(uv_guess_handle(fds[i]), types[i]);
    EQ(uv_tty_init(test_loop(), &tty, fds[i], 0), UV_EBADF);
    if (types[i] != UV_UNKNOWN_HANDLE) OK(_close(fds[i]));
  }
}

TEST(closing_closes_the_descriptor_unless_it_is_a_standard_one) {
  attach_private_console();
  int fd = open_tty(&tty, "CONIN$");
  OK(_dup2(fd, 0));
  OK(uv_tty_init(test_loop(), &other, 0, 0));
  EQ(uv_guess_handle(fd), UV_TTY);
  uv_close(HANDLE(&tty), NULL);
  uv_close(HANDLE(&other), NULL);
  run_loop();
  EQ(uv_guess_handle(fd), UV_UNKNOWN_HANDLE);
  EQ(uv_guess_handle(0), UV_TTY);
}

TEST(a_handle_goes_in_one_direction) {
  int columns, rows;
  uv_buf_t buffer = uv_buf_init("x", 1);
  begin();
  open_tty(&other, "CONIN$");
  CHECK(uv_is_writable(STREAM(&tty)) && !uv_is_readable(STREAM(&tty)));
  CHECK(uv_is_readable(STREAM(&other)) && !uv_is_writable(STREAM(&other)));
  EQ(uv_try_write(STREAM(&other), &buffer, 1), UV_EPIPE);
  EQ(uv_tty_get_winsize(&other, &columns, &rows), UV_EBADF);
}

TEST(the_window_size_is_current) {
  int columns, rows;
  begin();
  CONSOLE_SCREEN_BUFFER_INFO before = screen_info(tty.handle);
  widen_console();
  OK(uv_tty_get_winsize(&tty, &columns, &rows));
  EQ(columns, before.dwSize.X + 10);
  EQ(rows, before.srWindow.Bottom - before.srWindow.Top + 1);
}

TEST(writes_show_at_once_and_report_in_order) {
  uv_write_t first = {.data = "first"}, second = {.data = "second"};
  uv_shutdown_t shutdown;
  uv_buf_t buffers[] = {uv_buf_init("a\xe2", 2), uv_buf_init(NULL, 0), uv_buf_init("\x82\xac", 2)};
  begin();
  OK(uv_write(&first, STREAM(&tty), buffers, 3, mark_write));
  OK(uv_write(&second, STREAM(&tty), buffers, 3, mark_write));
  OK(uv_shutdown(&shutdown, STREAM(&tty), mark_shutdown));
  STREQ(row(0), "a" EURO "a" EURO);
  STREQ(trace(), "");
  run_loop();
  STREQ(trace(), "first second shutdown");
}

TEST(characters_and_sequences_can_be_split_anywhere) {
  const char* text = ESC "c" EURO ESC "]0;title" ESC "\\" ESC "[2C" SMILE "\r\nz";
  begin();
  for (size_t cut = 0; cut <= strlen(text); cut++) {
    put_bytes(text, cut);
    put(text + cut);
    STREQ(row(0), EURO "  " SMILE);
    STREQ(row(1), "z");
  }
}

TEST(malformed_text_is_replaced) {
  begin();
  put("a\xff" "b\xe2\x82" "c\x80" EURO);
  STREQ(row(0), "a" REPLACEMENT "b" REPLACEMENT "c" REPLACEMENT EURO);
}

TEST(a_line_feed_also_returns_to_the_margin) {
  begin();
  CHECK(SetConsoleMode(tty.handle, console_mode(tty.handle) | DISABLE_NEWLINE_AUTO_RETURN));
  put("a\nb\r\nc\n\nxy\rd");
  const char* rows[] = {"a", "b", "c", "", "dy"};
  for (size_t i = 0; i < COUNT(rows); i++) STREQ(row(i), rows[i]);
}

TEST(a_long_write_is_whole) {
  static char text[100000];
  begin();
  for (size_t i = 0; i < sizeof(text); i += 5) memcpy(text + i, SMILE "\r", 5);
  memcpy(text + sizeof(text) - 5, "whole", 5);
  put_bytes(text, sizeof(text));
  STREQ(row(0), "whole");
}

TEST(the_cursor_moves_and_text_is_erased) {
  begin();
  put("abcdef\n123456\nuvwxyz" ESC "[s" ESC "[1;3H" ESC "[K" ESC "[B" ESC "[1K" ESC "[u" ESC "[2D!" ESC "[J");
  STREQ(row(0), "ab");
  STREQ(row(1), "   456");
  STREQ(row(2), "uvwx!");
  put(ESC "[2J" ESC "[999A" ESC "[999D*");
  STREQ(row(0), "*");
  STREQ(row(2), "");
}

TEST(colours_become_attributes) {
  begin();
  WORD plain = attributes_after("");
  EQ(attributes_after(ESC "[31;44m"), FOREGROUND_RED | BACKGROUND_BLUE);
  EQ(attributes_after(ESC "[7;32m"), COMMON_LVB_REVERSE_VIDEO | BACKGROUND_GREEN | FOREGROUND_BLUE);
  EQ(attributes_after(ESC "[27;1m"), FOREGROUND_INTENSITY | FOREGROUND_GREEN | BACKGROUND_BLUE);
  EQ(attributes_after(ESC "[94;101m"),
     FOREGROUND_INTENSITY | FOREGROUND_BLUE | BACKGROUND_INTENSITY | BACKGROUND_RED);
  open_tty(&other, "CONOUT$");
  EQ(attributes_after(ESC "[39;49m"), plain);
}

TEST_DIFFERS(sequences_beyond_the_console_leave_no_trace, "libuv prints or misreads their parts") {
  begin();
  WORD plain = attributes_after("");
  EQ(attributes_after(ESC "[38;5;1m" ESC "(Bz"), plain);
  STREQ(row(0), "z");
}

TEST(virtual_terminal_processing_is_turned_on) {
  uv_tty_vtermstate_t state;
  attach_private_console();
  OK(uv_tty_get_vterm_state(&state));
  EQ(state, UV_TTY_UNSUPPORTED);
  open_tty(&tty, "CONOUT$");
  OK(uv_tty_get_vterm_state(&state));
  EQ(state, UV_TTY_SUPPORTED);
  CHECK(console_mode(tty.handle) & ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

TEST(sequences_pass_through_if_the_program_says_so) {
  begin();
  /* Such a console shows what it is given. */
  CHECK(SetConsoleMode(tty.handle, 0));
  uv_tty_set_vterm_state(UV_TTY_SUPPORTED);
  WORD plain = attributes_after("");
  EQ(attributes_after(ESC "[31m"), plain);
  CHECK(strstr(row(0), "[31m") != NULL);
}
