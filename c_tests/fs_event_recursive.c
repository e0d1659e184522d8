/* UV_FS_EVENT_RECURSIVE. */
#include <ftw.h>
#include <sched.h>
#include <sys/wait.h>

#include "fs_watch.h"

#define TREE_TEST(name) TEST_DIFFERS(name, "libuv ignores UV_FS_EVENT_RECURSIVE on Linux")

static uv_fs_event_t watcher, other;

static void make_directory(const char* path) {
  OK(mkdir(path, 0700));
}

/* Watches root, which holds old/deep, and makes it the working directory. */
static void watch_tree(uv_fs_event_cb callback) {
  make_directory("root");
  make_directory("root/old");
  make_directory("root/old/deep");
  watch(&watcher, callback, "root", UV_FS_EVENT_RECURSIVE);
  OK(chdir("root"));
}

TREE_TEST(paths_are_relative_to_the_root) {
  watch_tree(record_event);
  STREQ(events_so_far(), "");
  write_file("old/deep/file", "text");
  create_file("top");
  STREQ(events_so_far(), "old/deep/file:r old/deep/file:c top:r");
  OK(uv_fs_event_stop(&watcher));
  EQ(kernel_watches(), 0);
}

TREE_TEST(files_made_just_after_their_directory_are_reported) {
  watch_tree(record_event);
  make_directory("new");
  make_directory("new/inner");
  create_file("new/inner/early");
  STREQ(events_so_far(), "new:r new/inner:r new/inner/early:r");
  create_file("new/inner/late");
  STREQ(events_so_far(), "new/inner/late:r");
}

enum { BRANCHES = 200 };
static char leaf_seen[BRANCHES];
static int leaves_seen;

static void note_leaf(uv_fs_event_t* handle, const char* name, int events, int status) {
  int branch, end = 0;
  (void) events;
  OK(status);
  if (sscanf(name, "%d/inner/leaf%n", &branch, &end) != 1 || end == 0 || leaf_seen[branch]) return;
  leaf_seen[branch] = 1;
  if (++leaves_seen == BRANCHES) OK(uv_fs_event_stop(handle));
}

static void grow_branches(void* unused) {
  (void) unused;
  for (int i = 0; i < BRANCHES; i++) {
    char path[32];
    snprintf(path, sizeof(path), "%d", i);
    make_directory(path);
    make_directory(strcat(path, "/inner"));
    create_file(strcat(path, "/leaf"));
  }
}

TREE_TEST(no_file_is_missed_while_another_thread_builds) {
  uv_thread_t builder;
  watch_tree(note_leaf);
  OK(uv_thread_create(&builder, grow_branches, NULL));
  run_loop();
  OK(uv_thread_join(&builder));
  EQ(leaves_seen, BRANCHES);
}

TREE_TEST(removed_directory_is_reported_once) {
  watch_tree(record_event);
  OK(rmdir("old/deep"));
  STREQ(events_so_far(), "old/deep:r");
  make_directory("old/deep");
  create_file("old/deep/file");
  STREQ(events_so_far(), "old/deep:r old/deep/file:r");
}

TREE_TEST(directory_moved_within_reports_its_new_path) {
  watch_tree(record_event);
  OK(rename("old", "new"));
  create_file("new/deep/file");
  STREQ(events_so_far(), "old:r new:r new/deep/file:r");
  EQ(kernel_watches(), 3);
}

TREE_TEST(directory_moved_out_is_dropped_and_moved_in_is_followed) {
  watch_tree(record_event);
  OK(rename("old", "../outside"));
  create_file("../outside/deep/file");
  STREQ(events_so_far(), "old:r");
  EQ(kernel_watches(), 1);
  OK(rename("../outside", "back"));
  STREQ(events_so_far(), "back:r back/deep:r back/deep/file:r");
  OK(unlink("back/deep/file"));
  STREQ(events_so_far(), "back/deep/file:r");
}

TREE_TEST(directory_made_just_before_its_parent_moves_is_followed) {
  watch_tree(record_event);
  make_directory("old/young");
  OK(rename("old", "new"));
  STREQ(events_so_far(), "old/young:r old:r new:r");
  create_file("new/young/file");
  STREQ(events_so_far(), "new/young/file:r");
}

TREE_TEST(links_are_not_followed) {
  make_directory("outside");
  watch_tree(record_event);
  make_directory("new");
  OK(symlink("../../outside", "new/link"));
  OK(symlink(".", "cycle"));
  STREQ(events_so_far(), "new:r new/link:r cycle:r");
  create_file("../outside/file");
  STREQ(events_so_far(), "");
}

TREE_TEST(overlapping_watchers_are_independent) {
  watch_tree(record_event);
  watch(&other, record_event, "old", 0);
  create_file("old/file");
  STREQ(events_so_far(), "old/file:r file:r");
  OK(uv_fs_event_stop(&watcher));
  OK(unlink("old/file"));
  STREQ(events_so_far(), "file:r");
}

TREE_TEST(unreadable_directory_is_left_out_until_it_opens) {
  OK(chmod(".", 0777));
  if (geteuid() == 0 && seteuid(65534) != 0) skip("an unprivileged user");
  OK(mkdir("locked", 0300));
  watch(&watcher, record_event, ".", UV_FS_EVENT_RECURSIVE);
  create_file("locked/file");
  STREQ(events_so_far(), "");
  OK(chmod("locked", 0700));
  STREQ(events_so_far(), "locked:rc locked/file:r");
}

TEST(flag_is_harmless_on_a_file) {
  create_file("file");
  watch(&watcher, record_event, "file", UV_FS_EVENT_RECURSIVE);
  OK(truncate("file", 1));
  STREQ(events_so_far(), "file:c");
}

static void stop_at_once(uv_fs_event_t* handle, const char* name, int events, int status) {
  record_event(handle, name, events, status);
  OK(uv_fs_event_stop(handle));
}

TREE_TEST(stopping_ends_the_report_of_a_new_directory) {
  watch_tree(stop_at_once);
  make_directory("new");
  create_file("new/file");
  STREQ(events_so_far(), "new:r");
}

TREE_TEST(tree_is_found_again_after_lost_events) {
  watch_tree(record_unless_filler);
  overflow_event_queue();
  make_directory("unseen");
  OK(rename("old", "../outside"));
  STREQ(events_so_far(), "(null):rc");
  create_file("unseen/file");
  create_file("../outside/file");
  STREQ(events_so_far(), "unseen/file:r");
  EQ(kernel_watches(), 2);
}

TREE_TEST(forked_child_watches_the_whole_tree) {
  int status;
  watch_tree(record_event);
  pid_t child = fork();
  if (child == 0) {
    OK(uv_loop_fork(test_loop()));
    create_file("old/deep/file");
    STREQ(events_so_far(), "old/deep/file:r");
    _exit(0);
  }
  EQ(waitpid(child, &status, 0), child);
  OK(status);
}

/* The limit belongs to a user namespace of this process alone. */
static void limit_watches(const char* count) {
  char map[32];
  snprintf(map, sizeof(map), "0 %u 1", geteuid());
  if (unshare(CLONE_NEWUSER) != 0) skip("user namespaces");
  int ids = open("/proc/self/uid_map", O_WRONLY);
  int limit = open("/proc/sys/user/max_inotify_watches", O_WRONLY);
  if (write(ids, map, strlen(map)) < 0 || write(limit, count, strlen(count)) < 0)
    skip("a watch limit to set");
  OK(close(ids));
  OK(close(limit));
}

TREE_TEST(running_out_of_watches_is_an_error) {
  limit_watches("3");
  watch_tree(record_event);
  make_directory("extra");
  STREQ(events_so_far(), "extra:r extra:ENOSPC");
  create_file("old/file");
  STREQ(events_so_far(), "old/file:r");
  OK(uv_fs_event_stop(&watcher));
  EQ(uv_fs_event_start(&watcher, record_event, ".", UV_FS_EVENT_RECURSIVE), UV_ENOSPC);
  EQ(kernel_watches(), 0);
}

enum { PATH_SIZE = 256, MOST_DIRECTORYS = 64 };
static char directories[MOST_DIRECTORYS][PATH_SIZE];
static int directory_count;

static int list_directory(const char* path, const struct stat* status, int kind, struct FTW* walk) {
  (void) status, (void) walk;
  CHECK(kind == FTW_D && directory_count < MOST_DIRECTORYS && strlen(path) < PATH_SIZE);
  strcpy(directories[directory_count++], path);
  return 0;
}

static void list_directories(const char* root) {
  directory_count = 0;
  OK(nftw(root, list_directory, 16, FTW_PHYS));
}

/* Makes, removes, moves or swaps directories, inside the tree or beside it. Many attempts fail, harmlessly. */
static void change_at_random(unsigned* seed) {
  char fresh[PATH_SIZE + 2];
  list_directories("..");
  const char *one = directories[rand_r(seed) % directory_count], *another = directories[rand_r(seed) % directory_count];
  snprintf(fresh, sizeof(fresh), "%s/%c", another, 'a' + rand_r(seed) % 3);
  int choice = rand_r(seed) % 6;
  if (choice < 2 && directory_count < 20) mkdir(fresh, 0700);
  if (strcmp(one, "../root") == 0 || strcmp(another, "../root") == 0) return;
  if (choice == 2) rmdir(one);
  if (choice == 3 || choice == 4) rename(one, fresh);
  if (choice == 5) renameat2(AT_FDCWD, one, AT_FDCWD, another, RENAME_EXCHANGE);
}

TREE_TEST(watches_match_the_tree_after_any_burst_of_changes) {
  unsigned seed = 1;
  watch_tree(record_event);
  for (int burst = 0; burst < 100; burst++) {
    for (int left = rand_r(&seed) % 30; left >= 0; left--) change_at_random(&seed);
    events_so_far();
    list_directories(".");
    EQ(kernel_watches(), directory_count);
    for (int i = 0; i < directory_count; i++) {
      char path[PATH_SIZE + 8];
      create_file(strcat(strcpy(path, directories[i]), "/file"));
      OK(unlink(path));
      CHECK(strncmp(events_so_far(), path + 2, strlen(path + 2)) == 0);
    }
  }
}
