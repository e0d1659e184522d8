/* Requests on the pool and the functions of gyre.h, short of each resource in turn. */
#include <gyre.h>

#include "files.h"
#include "streams.h"
#include "sweep.h"

static void on_worked(uv_work_t* work, int status) {
  (void) work;
  answered(status);
}

SWEEP(jobs) {
  /* Enough for the pool's queue to grow. */
  static uv_work_t jobs[200];
  for (size_t i = 0; i < COUNT(jobs); i++)
    SUBMIT(uv_queue_work(test_loop(), &jobs[i], do_no_work, on_worked));
  AWAIT(unanswered == 0);
  return 0;
}

SWEEP(a_pool_that_grows) {
  static uv_work_t job;
  TRY(gyre_pool_set_size(1));
  COMPLETE(uv_queue_work(test_loop(), &job, do_no_work, on_worked));
  int status = gyre_pool_set_size(3);
  EQ(gyre_pool_size(), status == 0 ? 3 : 1);
  COMPLETE(uv_queue_work(test_loop(), &job, do_no_work, on_worked));
  return status;
}

static uv_fs_t request;
static ssize_t result;

static void on_file(uv_fs_t* finished) {
  answered(result = finished->result);
  uv_fs_req_cleanup(finished);
}

#define FILE_REQUEST(name, ...) COMPLETE(uv_fs_##name(test_loop(), &request, __VA_ARGS__, on_file))

SWEEP(the_file_lane) {
  TRY(gyre_fs_lane_set_size(2));
  FILE_REQUEST(stat, ".");
  return 0;
}

static int write_and_read(int file) {
  static char text[] = "abcdefgh", copy[sizeof(text)];
  uv_buf_t pieces[sizeof(text)];
  for (size_t i = 0; i < COUNT(pieces); i++) pieces[i] = uv_buf_init(&text[i], 1);
  FILE_REQUEST(write, file, pieces, COUNT(pieces), 0);
  EQ(result, sizeof(text));
  for (size_t i = 0; i < COUNT(pieces); i++) pieces[i].base = memset(&copy[i], 0, 1);
  FILE_REQUEST(read, file, pieces, COUNT(pieces), 0);
  STREQ(copy, text);
  return 0;
}

SWEEP(file_content) {
  FILE_REQUEST(mkstemp, "XXXXXX");
  OK(close(result));
  FILE_REQUEST(open, "file", O_RDWR | O_CREAT | O_TRUNC, 0600);
  int file = result, status = write_and_read(file);
  OK(close(file));
  TRY(status);
  FILE_REQUEST(copyfile, "file", "copy", 0);
  EQ(link_status("copy").st_size, link_status("file").st_size);
  return 0;
}

SWEEP(file_names) {
  char long_name[200] = "";
  memset(long_name, 'x', sizeof(long_name) - 1);
  unlink(long_name);
  FILE_REQUEST(symlink, ".", long_name, 0);
  FILE_REQUEST(readlink, long_name);
  FILE_REQUEST(realpath, long_name);
  FILE_REQUEST(statfs, long_name);
  return 0;
}

static void on_directory_opened(uv_fs_t* finished) {
  *(uv_dir_t**) finished->data = finished->ptr;
  on_file(finished);
}

static int read_entries(uv_dir_t* directory) {
  static uv_dirent_t entries[4];
  directory->dirents = entries;
  directory->nentries = COUNT(entries);
  FILE_REQUEST(readdir, directory);
  EQ(result, 2);
  return 0;
}

SWEEP(directories) {
  static uv_dir_t* directory;
  mkdir("one", 0700);
  mkdir("two", 0700);
  FILE_REQUEST(mkdtemp, "one/XXXXXX");
  FILE_REQUEST(scandir, ".", 0);
  EQ(result, 2);
  request.data = &directory;
  COMPLETE(uv_fs_opendir(test_loop(), &request, ".", on_directory_opened));
  int status = read_entries(directory);
  OK(uv_fs_closedir(NULL, &request, directory, NULL));
  return status;
}

static void on_addresses(uv_getaddrinfo_t* lookup, int status, struct addrinfo* found) {
  (void) lookup;
  EQ(found != NULL, status == 0);
  uv_freeaddrinfo(found);
  answered(status);
}

static void on_name(uv_getnameinfo_t* lookup, int status, const char* host, const char* service) {
  (void) lookup, (void) host, (void) service;
  answered(status);
}

/* They are numeric, so no name server is asked. */
SWEEP(lookups) {
  static uv_getaddrinfo_t forward;
  static uv_getnameinfo_t reverse;
  struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_family = AF_INET};
  struct sockaddr_in address = any_loopback_port();
  COMPLETE(uv_getaddrinfo(test_loop(), &forward, on_addresses, "127.0.0.1", "80", &hints));
  int numeric = NI_NUMERICHOST | NI_NUMERICSERV;
  COMPLETE(uv_getnameinfo(test_loop(), &reverse, on_name, ADDRESS(&address), numeric));
  return 0;
}

static void on_random(uv_random_t* random, int status, void* bytes, size_t size) {
  (void) random, (void) bytes, (void) size;
  answered(status);
}

SWEEP(random_bytes) {
  static uv_random_t random;
  static char bytes[16];
  COMPLETE(uv_random(test_loop(), &random, bytes, sizeof(bytes), 0, on_random));
  return 0;
}

static void do_nothing(void* unused) {
  (void) unused;
}

SWEEP(threads) {
  uv_thread_t thread;
  TRY(uv_thread_create(&thread, do_nothing, NULL));
  return uv_thread_join(&thread);
}

static void on_task(gyre_task_t* task) {
  (void) task;
  answered(0);
}

static void on_due(uv_timer_t* timer) {
  (void) timer;
  answered(0);
}

static void ignore_stall(uv_loop_t* loop, const gyre_stall_t* stall, void* unused) {
  (void) loop, (void) stall, (void) unused;
}

static int run_tasks(void) {
  static gyre_task_t task;
  static uv_timer_t timer;
  TRY(gyre_task_init(test_loop(), &task));
  COMPLETE(gyre_next_tick(&task, on_task));
  COMPLETE(gyre_queue_microtask(&task, on_task));
  COMPLETE(gyre_set_immediate(&task, on_task));
  OK(uv_timer_init(test_loop(), &timer));
  COMPLETE(gyre_timer_start_ns(&timer, on_due, 1000, 0));
  return 0;
}

static int sample_delay(gyre_delay_t* delay) {
  gyre_delay_t* snapshot;
  TRY(gyre_delay_enable(delay));
  TRY(run_tasks());
  TRY(gyre_delay_snapshot(delay, &snapshot));
  gyre_delay_free(snapshot);
  return 0;
}

SWEEP(tasks_under_the_monitor) {
  gyre_delay_t* delay;
  TRY(gyre_stats_enable(test_loop()));
  TRY(gyre_set_stall_hook(test_loop(), 1, ignore_stall, NULL));
  TRY(gyre_delay_create(test_loop(), MILLISECOND, &delay));
  int status = sample_delay(delay);
  gyre_delay_free(delay);
  return status;
}

SWEEP(a_published_loop) {
  uv_loop_t loop;
  OK(setenv("GYRE_MONITOR", "1", 1));
  lasting_descriptors = 1;
  TRY(uv_loop_init(&loop));
  OK(uv_run(&loop, UV_RUN_NOWAIT));
  return uv_loop_close(&loop);
}
