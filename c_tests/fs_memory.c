/* File requests and watchers under a replaced allocator. */
#include <limits.h>

#include "files.h"

static void* live[256];
static size_t live_count;
static int allocations_left = INT_MAX;

static void* remember(void* block) {
  CHECK(block != NULL && live_count < COUNT(live));
  return live[live_count++] = block;
}

static void forget(void* block) {
  size_t i = 0;
  if (block == NULL) return;
  while (i < live_count && live[i] != block) i++;
  CHECK(i < live_count);
  live[i] = live[--live_count];
}

static void* tracked_malloc(size_t size) {
  return allocations_left-- > 0 ? remember(malloc(size)) : NULL;
}

static void* tracked_calloc(size_t count, size_t size) {
  return allocations_left-- > 0 ? remember(calloc(count, size)) : NULL;
}

static void* tracked_realloc(void* block, size_t size) {
  if (allocations_left-- <= 0) return NULL;
  forget(block);
  return remember(realloc(block, size));
}

static void tracked_free(void* block) {
  forget(block);
  free(block);
}

static void track_allocations(void) {
  OK(uv_replace_allocator(tracked_malloc, tracked_realloc, tracked_calloc, tracked_free));
#ifdef _WIN32
  create_file("a");
#else
  OK(symlink(".", "a"));
#endif
  create_file("b");
}

static uv_fs_t req;

static int cleaned_up(int result) {
  uv_fs_req_cleanup(&req);
  return result < 0 ? result : 0;
}

static int resolve(void) {
  return cleaned_up(uv_fs_realpath(NULL, &req, "a", NULL));
}

#ifndef _WIN32
static int read_link(void) {
  return cleaned_up(uv_fs_readlink(NULL, &req, "a", NULL));
}
#endif

static int describe_file_system(void) {
  return cleaned_up(uv_fs_statfs(NULL, &req, ".", NULL));
}

static int make_temporary_directory(void) {
  return cleaned_up(uv_fs_mkdtemp(NULL, &req, "XXXXXX", NULL));
}

static int abandon_scan(void) {
  uv_dirent_t entry;
  uv_fs_scandir(NULL, &req, ".", 0, NULL);
  return cleaned_up(uv_fs_scandir_next(&req, &entry));
}

static int read_directory(void) {
  uv_dirent_t entries[2];
  int result = uv_fs_opendir(NULL, &req, ".", NULL);
  uv_dir_t* directory = req.ptr;
  if (cleaned_up(result) < 0) return result;
  directory->dirents = entries;
  directory->nentries = COUNT(entries);
  result = cleaned_up(uv_fs_readdir(NULL, &req, directory, NULL));
  OK(cleaned_up(uv_fs_closedir(NULL, &req, directory, NULL)));
  return result;
}

/* Fails each allocation of `attempt` in turn, until it has enough. */
static void starve(int (*attempt)(void)) {
  int allowed = 0, result;
  for (;; allowed++) {
    allocations_left = allowed;
    result = attempt();
    allocations_left = INT_MAX;
    if (result != UV_ENOMEM) break;
  }
  OK(result);
  CHECK(allowed > 0);
}

TEST_DIFFERS(results_come_from_the_allocator_and_return_to_it, "libuv mixes it with the C library's") {
  int (*attempts[])(void) = {
#ifndef _WIN32
      read_link,
#endif
      resolve, describe_file_system, abandon_scan, read_directory, make_temporary_directory};
  track_allocations();
  for (size_t i = 0; i < COUNT(attempts); i++) {
    starve(attempts[i]);
    EQ(live_count, 0);
  }
}

TEST(finished_scan_holds_no_memory) {
  uv_dirent_t entry;
  track_allocations();
  EQ(uv_fs_scandir(NULL, &req, ".", 0, NULL), 2);
  while (uv_fs_scandir_next(&req, &entry) == 0) mark(entry.name);
  STREQ(trace(), "a b");
  EQ(live_count, 0);
}

TEST(submission_without_memory_is_refused) {
  char path[1000] = "";
  uv_buf_t bufs[100] = {uv_buf_init(path, 1)};
  track_allocations();
  uv_loop_t* loop = test_loop();
  memset(path, 'x', sizeof(path) - 1);
  allocations_left = 0;
  EQ(cleaned_up(uv_fs_stat(loop, &req, path, uv_fs_req_cleanup)), UV_ENOMEM);
  EQ(cleaned_up(uv_fs_rename(loop, &req, "a", path, uv_fs_req_cleanup)), UV_ENOMEM);
  EQ(cleaned_up(uv_fs_write(loop, &req, -1, bufs, COUNT(bufs), 0, uv_fs_req_cleanup)), UV_ENOMEM);
  allocations_left = INT_MAX;
  CHECK(!uv_loop_alive(loop));
}

static uv_fs_event_t watcher;

static void on_event(uv_fs_event_t* handle, const char* name, int events, int status) {
  (void) handle, (void) name, (void) events, (void) status;
}

static int watch_tree(void) {
  int result = uv_fs_event_start(&watcher, on_event, ".", UV_FS_EVENT_RECURSIVE);
  EQ(uv_is_active(HANDLE(&watcher)), result == 0);
  return result;
}

TEST(watcher_without_memory_does_not_start) {
  track_allocations();
  OK(mkdir("outer", 0700));
  OK(mkdir("outer/inner", 0700));
  OK(uv_fs_event_init(test_loop(), &watcher));
  starve(watch_tree);
}
