/* Standing between the library and the C library. */
#ifndef INTERPOSE_H
#define INTERPOSE_H

#include <dlfcn.h>

/* Starts a definition of `name` that the library calls instead of the real one, which is real_NAME. */
#define INTERPOSE(type, name, ...)                             \
  static type (*real_##name)(__VA_ARGS__);                     \
  __attribute__((constructor)) static void find_##name(void) { \
    real_##name = dlsym(RTLD_NEXT, #name);                     \
  }                                                            \
  type name(__VA_ARGS__)

#endif
