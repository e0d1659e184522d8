#include <signal.h>

#include "console.h"

#define ESC "\033"
#define EURO "\xe2\x82\xac"
#define SMILE "\xf0\x9f\x98\x80"

static uv_tty_t tty, screen;
static char received[4096];
static size_t received_size, buffer_size = 1024;
static int stops_after_reading;

static void lend(uv_handle_t* handle, size_t suggested, uv_buf_t* buffer) {
  (void) handle, (void) suggested;
  *buffer = uv_buf_init(received + received_size, buffer_size);
}

static void keep(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  (void) buffer;
  if (size == UV_ENOBUFS) {
    mark("ENOBUFS");
    buffer_size = 1024;
    return;
  }
  CHECK(size >= 0);
  received_size += size;
  if (size > 0 && stops_after_reading) OK(uv_read_stop(stream));
}

static void start(void) {
  OK(uv_read_start(STREAM(&tty), lend, keep));
}

static void begin(uv_tty_mode_t mode) {
  attach_private_console();
  open_tty(&tty, "CONIN$");
  open_tty(&screen, "CONOUT$");
  OK(uv_tty_set_mode(&tty, mode));
  start();
}

static void send_key(BOOL is_down, WORD code, WCHAR unit, DWORD modifiers, WORD repeats) {
  INPUT_RECORD record = {KEY_EVENT, {.KeyEvent = {is_down, repeats, code, 0, {unit}, modifiers}}};
  DWORD count;
  CHECK(WriteConsoleInputW(tty.handle, &record, 1, &count));
}

static void press(WORD code, WCHAR unit, DWORD modifiers) {
  send_key(TRUE, code, unit, modifiers, 1);
  send_key(FALSE, code, unit, modifiers, 1);
}

static void type(const WCHAR* text) {
  for (; *text; text++) press(*text == '\r' ? VK_RETURN : *text == '\b' ? VK_BACK : 0, *text, 0);
}

static void expect(const char* text) {
  while (received_size < strlen(text)) CHECK(uv_run(test_loop(), UV_RUN_ONCE) || stops_after_reading);
  received[received_size] = '\0';
  STREQ(received, text);
  received_size = 0;
}

static void await_echo(const char* text) {
  while (strcmp(screen_row(screen.handle, 0), text) != 0) uv_run(test_loop(), UV_RUN_NOWAIT), Sleep(1);
}

/* Empties the console's queue, and returns the keys that go down in it, with '?' for those that type nothing. */
static const char* take_queued_keys(void) {
  static char text[256];
  HANDLE input = open_console("CONIN$");
  INPUT_RECORD record;
  DWORD count, size = 0;
  while (GetNumberOfConsoleInputEvents(input, &count) && count > 0) {
    CHECK(ReadConsoleInputW(input, &record, 1, &count));
    KEY_EVENT_RECORD key = record.Event.KeyEvent;
    if (record.EventType == KEY_EVENT && key.bKeyDown) text[size++] = key.uChar.AsciiChar ?: '?';
  }
  CloseHandle(input);
  text[size] = '\0';
  return text;
}

TEST(modes_are_set_and_reset) {
  attach_private_console();
  open_tty(&tty, "CONIN$");
  open_tty(&screen, "CONOUT$");
  DWORD original = console_mode(tty.handle), options = ENABLE_INSERT_MODE | ENABLE_QUICK_EDIT_MODE |
                                                       ENABLE_EXTENDED_FLAGS | ENABLE_AUTO_POSITION;
  OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW));
  EQ(console_mode(tty.handle) & ~options, ENABLE_WINDOW_INPUT);
  OK(uv_tty_set_mode(&tty, UV_TTY_MODE_NORMAL));
  EQ(console_mode(tty.handle) & ~options, ENABLE_ECHO_INPUT | ENABLE_LINE_INPUT | ENABLE_PROCESSED_INPUT);
  OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW_VT));
  EQ(uv_tty_set_mode(&tty, UV_TTY_MODE_IO), UV_ENOTSUP);
  EQ(uv_tty_set_mode(&tty, (uv_tty_mode_t) 4), UV_EINVAL);
  EQ(uv_tty_set_mode(&screen, UV_TTY_MODE_RAW), UV_EINVAL);
  EQ(console_mode(tty.handle) & ~options, ENABLE_WINDOW_INPUT | ENABLE_VIRTUAL_TERMINAL_INPUT);
  OK(uv_tty_reset_mode());
  EQ(console_mode(tty.handle), original);
}

TEST_DIFFERS(the_plain_raw_mode_is_reset_too, "libuv resets only UV_TTY_MODE_RAW_VT") {
  begin(UV_TTY_MODE_RAW);
  OK(uv_tty_reset_mode());
  CHECK(console_mode(tty.handle) & ENABLE_LINE_INPUT);
}

TEST(raw_keys_come_as_utf8) {
  begin(UV_TTY_MODE_RAW);
  type(L"a\u20ac\U0001f600\r\003");
  expect("a" EURO SMILE "\r\003");
  send_key(TRUE, 'X', 'x', 0, 3);
  send_key(TRUE, VK_UP, 0, ENHANCED_KEY, 2);
  expect("xxx" ESC "[A" ESC "[A");
}

TEST(a_surrogate_pair_can_arrive_in_halves) {
  begin(UV_TTY_MODE_RAW);
  press(0, 0xd83d, 0);
  run_briefly();
  EQ(received_size, 0);
  press(0, 0xde00, 0);
  expect(SMILE);
}

TEST(alt_is_an_escape_unless_it_makes_the_character) {
  begin(UV_TTY_MODE_RAW);
  press('A', 'a', LEFT_ALT_PRESSED);
  press('Q', '@', RIGHT_ALT_PRESSED | LEFT_CTRL_PRESSED);
  send_key(TRUE, VK_MENU, 0, LEFT_ALT_PRESSED, 1);
  press(VK_NUMPAD1, 0, LEFT_ALT_PRESSED);
  send_key(FALSE, VK_MENU, 0x20ac, 0, 1);
  expect(ESC "a@" EURO);
}

TEST(special_keys_come_as_escape_sequences) {
  enum { SHIFT = SHIFT_PRESSED, CTRL = LEFT_CTRL_PRESSED, ALT = LEFT_ALT_PRESSED | ENHANCED_KEY };
  static const struct {
    WORD code;
    DWORD modifiers;
    const char* sequence;
  } keys[] = {
      {VK_LEFT, 0, ESC "[D"},       {VK_RIGHT, CTRL, ESC "[1;5C"}, {VK_DOWN, ALT, ESC ESC "[B"},
      {VK_HOME, 0, ESC "[1~"},      {VK_END, SHIFT, ESC "[4;2~"},  {VK_NEXT, SHIFT | CTRL, ESC "[6;6~"},
      {VK_DELETE, 0, ESC "[3~"},    {VK_F5, 0, ESC "[[E"},         {VK_F6, 0, ESC "[17~"},
      {VK_F1, CTRL, ESC "[11^"},    {VK_F10, SHIFT, ESC "[34~"},   {VK_F3, SHIFT | CTRL, ESC "[25^"},
      {VK_F11, SHIFT, ESC "[23$"},  {VK_F12, 0, ESC "[24~"},       {VK_F12, SHIFT | CTRL, ESC "[24@"},
  };
  begin(UV_TTY_MODE_RAW);
  for (size_t i = 0; i < COUNT(keys); i++) {
    press(VK_SHIFT, 0, 0);
    press(keys[i].code, 0, keys[i].modifiers);
    expect(keys[i].sequence);
  }
}

TEST(a_key_survives_small_buffers_and_stops) {
  buffer_size = 1, stops_after_reading = 1;
  begin(UV_TTY_MODE_RAW);
  send_key(TRUE, VK_UP, 0, ENHANCED_KEY, 1);
  expect(ESC), start();
  expect("["), start();
  expect("A");
}

TEST(a_refused_buffer_loses_nothing) {
  buffer_size = 0;
  begin(UV_TTY_MODE_RAW);
  type(L"ab");
  expect("ab");
  STREQ(trace(), "ENOBUFS");
}

TEST(a_stopped_handle_leaves_keys_in_the_queue) {
  begin(UV_TTY_MODE_RAW);
  OK(uv_read_stop(STREAM(&tty)));
  type(L"ab");
  run_briefly();
  STREQ(take_queued_keys(), "ab");
}

TEST(lines_are_edited_by_the_console) {
  begin(UV_TTY_MODE_NORMAL);
  type(L"ax\b\u20ac\rsecond\r");
  expect("a" EURO "\r\nsecond\r\n");
}

TEST_DIFFERS(a_line_can_be_longer_than_the_buffer, "libuv limits the line to the buffer") {
  buffer_size = 2;
  begin(UV_TTY_MODE_NORMAL);
  type(L"a\u20ac\U0001f600z\r");
  expect("a" EURO SMILE "z\r\n");
}

TEST_DIFFERS(stopping_keeps_a_partial_line, "libuv drops it") {
  begin(UV_TTY_MODE_NORMAL);
  type(L"abc");
  press(VK_LEFT, 0, ENHANCED_KEY);
  await_echo("abc");
  OK(uv_read_stop(STREAM(&tty)));
  run_briefly();
  EQ(received_size, 0);
  start();
  type(L"\bd\r");
  expect("abd\r\n");
  STREQ(screen_row(screen.handle, 0), "abd");
}

TEST_DIFFERS(a_partial_line_is_read_in_the_next_mode, "libuv drops it") {
  begin(UV_TTY_MODE_NORMAL);
  type(L"ab");
  await_echo("ab");
  OK(uv_tty_set_mode(&tty, UV_TTY_MODE_RAW));
  type(L"c");
  expect("abc");
  OK(uv_tty_set_mode(&tty, UV_TTY_MODE_NORMAL));
  type(L"d\r");
  expect("d\r\n");
}

TEST_DIFFERS(closing_leaves_a_partial_line_for_the_next_reader, "libuv drops it") {
  begin(UV_TTY_MODE_NORMAL);
  type(L"ab");
  await_echo("ab");
  uv_close(HANDLE(&tty), NULL);
  run_loop();
  EQ(received_size, 0);
  STREQ(take_queued_keys(), "ab");
}

TEST_DIFFERS(stopping_at_any_moment_neither_loses_nor_invents_input, "libuv drops partial lines") {
  begin(UV_TTY_MODE_NORMAL);
  for (int round = 0; round < 60; round++) {
    type(round % 2 ? L"one\rtwo" : L"one");
    for (int turn = 0; turn < round % 5; turn++) uv_run(test_loop(), UV_RUN_NOWAIT), Sleep(round % 3);
    OK(uv_read_stop(STREAM(&tty)));
    start();
    type(round % 2 ? L"\r" : L"\rtwo\r");
    expect("one\r\ntwo\r\n");
  }
  OK(uv_read_stop(STREAM(&tty)));
  STREQ(take_queued_keys(), "");
}

static void mark_interrupt(uv_signal_t* handle, int signum) {
  (void) handle;
  EQ(signum, SIGINT);
  mark("SIGINT");
}

TEST(ctrl_c_during_a_line_is_not_the_end_of_input) {
  static uv_signal_t interrupt;
  begin(UV_TTY_MODE_NORMAL);
  CHECK(SetConsoleCtrlHandler(NULL, FALSE));
  OK(uv_signal_init(test_loop(), &interrupt));
  OK(uv_signal_start_oneshot(&interrupt, mark_interrupt, SIGINT));
  send_key(TRUE, VK_CONTROL, 0, LEFT_CTRL_PRESSED, 1);
  run_briefly();
  press('C', 3, LEFT_CTRL_PRESSED);
  while (uv_is_active(HANDLE(&interrupt))) uv_run(test_loop(), UV_RUN_ONCE);
  STREQ(trace(), "SIGINT");
  type(L"ok\r");
  expect("ok\r\n");
}
