/* Replaces a function that uv.dll imports, so that a test can give the answers of Windows that Wine never does. */
#ifndef IMPORTS_H
#define IMPORTS_H

#include "test.h"

/* The replacement can call the real one, since the program's own imports stay as they are. */
#define REPLACE_IMPORT(name, replacement) replace_import(#name, (uintptr_t) (replacement))

static inline void replace_import(const char* name, uintptr_t replacement) {
  char* base = (char*) GetModuleHandleA("uv.dll");
  IMAGE_NT_HEADERS* headers = (void*) (base + ((IMAGE_DOS_HEADER*) base)->e_lfanew);
  IMAGE_IMPORT_DESCRIPTOR* library =
      (void*) (base + headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress);
  int replaced = 0;
  for (; library->Name != 0; library++) {
    uintptr_t* names = (void*) (base + library->OriginalFirstThunk);
    uintptr_t* slots = (void*) (base + library->FirstThunk);
    for (size_t i = 0; names[i] != 0; i++) {
      DWORD protection;
      if (IMAGE_SNAP_BY_ORDINAL(names[i])) continue;
      if (strcmp((char*) ((IMAGE_IMPORT_BY_NAME*) (base + names[i]))->Name, name) != 0) continue;
      CHECK(VirtualProtect(&slots[i], sizeof(*slots), PAGE_READWRITE, &protection));
      slots[i] = replacement;
      CHECK(VirtualProtect(&slots[i], sizeof(*slots), protection, &protection));
      replaced++;
    }
  }
  CHECK(replaced > 0);
}

/* How a Winsock call fails. */
static inline int socket_error(int code) {
  WSASetLastError(code);
  return SOCKET_ERROR;
}

#endif
