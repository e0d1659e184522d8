/* A hidden Windows console that belongs to one test, so that its keys and control events reach nobody else. */
#ifndef CONSOLE_H
#define CONSOLE_H

#include <io.h>

#include "observe.h"

/* AllocConsole() needs a display under Wine. A child's console without a window does not. */
HELPER(hold_console) {
  DWORD attached[2];
  while (GetConsoleProcessList(attached, COUNT(attached)) == 1) Sleep(2);
  return 0;
}

static inline void attach_private_console(void) {
  char command[4096];
  STARTUPINFOA startup = {.cb = sizeof(startup)};
  PROCESS_INFORMATION child;
  int descriptors = descriptor_count();
  snprintf(command, sizeof(command), "\"%s\" --helper hold_console", test_program());
  CHECK(CreateProcessA(NULL, command, NULL, NULL, FALSE, CREATE_NO_WINDOW, NULL, NULL, &startup, &child));
  FreeConsole();
  while (!AttachConsole(child.dwProcessId)) EQ(WaitForSingleObject(child.hProcess, 5), WAIT_TIMEOUT);
  EQ(WaitForSingleObject(child.hProcess, INFINITE), WAIT_OBJECT_0);
  CloseHandle(child.hThread);
  CloseHandle(child.hProcess);
  keep_descriptors(descriptor_count() - descriptors);
  /* libuv looks at the console when its first loop starts, and crashes in some TTY calls until then. */
  test_loop();
}

/* `name` is "CONIN$" or "CONOUT$". */
static inline HANDLE open_console(const char* name) {
  HANDLE handle = CreateFileA(name, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                              OPEN_EXISTING, 0, NULL);
  CHECK(handle != INVALID_HANDLE_VALUE);
  return handle;
}

/* Returns the descriptor, which the handle owns. */
static inline int open_tty(uv_tty_t* tty, const char* name) {
  int fd = _open_osfhandle((intptr_t) open_console(name), 0);
  OK(uv_tty_init(test_loop(), tty, fd, 0));
  return fd;
}

static inline DWORD console_mode(HANDLE handle) {
  DWORD mode;
  CHECK(GetConsoleMode(handle, &mode));
  return mode;
}

static inline CONSOLE_SCREEN_BUFFER_INFO screen_info(HANDLE screen) {
  CONSOLE_SCREEN_BUFFER_INFO info;
  CHECK(GetConsoleScreenBufferInfo(screen, &info));
  return info;
}

/* The start of a row as UTF-8, without the blanks at its end. */
static inline const char* screen_row(HANDLE screen, SHORT row) {
  static char text[256];
  WCHAR cells[64];
  DWORD count;
  CHECK(ReadConsoleOutputCharacterW(screen, cells, COUNT(cells), (COORD) {0, row}, &count));
  while (count > 0 && cells[count - 1] == ' ') count--;
  text[WideCharToMultiByte(CP_UTF8, 0, cells, count, text, sizeof(text) - 1, NULL, NULL)] = '\0';
  return text;
}

static inline void widen_console(void) {
  HANDLE screen = open_console("CONOUT$");
  COORD size = screen_info(screen).dwSize;
  size.X += 10;
  CHECK(SetConsoleScreenBufferSize(screen, size));
  CloseHandle(screen);
}

/* Gives the system's threads time to do something that they should not. */
static inline void run_briefly(void) {
  for (int i = 0; i < 10; i++) {
    Sleep(5);
    uv_run(test_loop(), UV_RUN_NOWAIT);
  }
}

#endif
