/* Preloaded into every process of a workload, to show which libuv it really ran on.
 *
 * At exit, when all that it loaded on the way is still mapped, the process leaves a file in
 * $WITNESS_DIR: its executable, the file whose libuv answers a call, then a copy of /proc/PID/maps.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static char directory[PATH_MAX];

/* Programs may overwrite their environment to set a title, so read it early. */
__attribute__((constructor)) static void remember_directory(void) {
  const char* value = getenv("WITNESS_DIR");
  if (value != NULL) snprintf(directory, sizeof(directory), "%s", value);
}

/* A failure leaves no record or a short one, and the runner rejects both. */
__attribute__((destructor)) static void leave_record(void) {
  char name[PATH_MAX + sizeof("/XXXXXX")], executable[PATH_MAX];
  Dl_info provider;

  if (directory[0] == '\0' || realpath("/proc/self/exe", executable) == NULL) return;
  /* The function may be in an executable whose libuv was taken over, but the text is the real owner's. */
  const char* (*version)(void) = (const char* (*) (void) ) dlsym(RTLD_DEFAULT, "uv_version_string");
  if (version == NULL || dladdr(version(), &provider) == 0) provider.dli_fname = "nothing";

  snprintf(name, sizeof(name), "%s/XXXXXX", directory);
  FILE* record = fdopen(mkstemp(name), "w");
  if (record == NULL) return;
  fprintf(record, "%s\n%s\n", executable, provider.dli_fname);

  FILE* maps = fopen("/proc/self/maps", "r");
  if (maps != NULL) {
    for (int c; (c = getc(maps)) != EOF;) putc(c, record);
    fclose(maps);
  }
  fclose(record);
}
