/* A libuv program that links only against Gyre. It prints the file that the library was loaded from. */
#include <string.h>
#include <uv.h>

const char* gyre_version(void);

static void work(uv_work_t* request) {
  request->data = (void*) gyre_version();
}

int main(void) {
  uv_work_t request = {.data = NULL};
  if (uv_queue_work(uv_default_loop(), &request, work, NULL) != 0) return 1;
  uv_run(uv_default_loop(), UV_RUN_DEFAULT);
  if (request.data == NULL) return 1;

  FILE* maps = fopen("/proc/self/maps", "r");
  if (maps == NULL) return 1;
  char line[8192];
  const char* library = "static\n";
  while (fgets(line, sizeof line, maps) != NULL) {
    if (strstr(line, "/libuv.so") == NULL) continue;
    library = strchr(line, '/');
    break;
  }
  fputs(library, stdout);
  return fclose(maps);
}
