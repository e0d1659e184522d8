/* Hashes files on the thread pool while a timer keeps ticking, then prints the loop's delay.
 *
 *   cc hash_files.c $(pkg-config --cflags --libs gyre) -o hash_files
 *   ./hash_files FILE...
 *
 * Without arguments it hashes its own executable. The hash is 64-bit FNV-1a.
 */
#include <gyre.h>
#include <inttypes.h>
#include <stdlib.h>

enum { TICK_MS = 1, NS_PER_MS = 1000000 };

struct job {
  uv_work_t work;
  const char* path;
  uint64_t hash;
  int error;
};

static int jobs_left, failures, ticks;

static void must(int status) {
  if (status >= 0) return;
  fprintf(stderr, "hash_files: %s\n", uv_strerror(status));
  exit(EXIT_FAILURE);
}

/* Runs on a pool thread, so it may block, and touches nothing but its own job. */
static void hash_file(uv_work_t* work) {
  struct job* job = work->data;
  FILE* file = fopen(job->path, "rb");
  if (file == NULL) {
    job->error = uv_translate_sys_error(errno);
    return;
  }
  unsigned char block[65536];
  uint64_t hash = 0xcbf29ce484222325u;
  for (size_t length; (length = fread(block, 1, sizeof block, file)) > 0;)
    for (size_t i = 0; i < length; i++) hash = (hash ^ block[i]) * 0x100000001b3u;
  job->hash = hash;
  if (ferror(file)) job->error = uv_translate_sys_error(errno);
  fclose(file);
}

static void print_hash(uv_work_t* work, int status) {
  struct job* job = work->data;
  must(status);
  if (job->error == 0) {
    printf("%016" PRIx64 "  %s\n", job->hash, job->path);
  } else {
    fprintf(stderr, "hash_files: %s: %s\n", job->path, uv_strerror(job->error));
    failures++;
  }
  jobs_left--;
}

static void tick(uv_timer_t* timer) {
  ticks++;
  if (jobs_left == 0) uv_close((uv_handle_t*) timer, NULL);
}

int main(int argc, char** argv) {
  uv_loop_t* loop = uv_default_loop();
  gyre_delay_t* delay;
  must(gyre_delay_create(loop, TICK_MS * NS_PER_MS, &delay));
  must(gyre_delay_enable(delay));

  uv_timer_t timer;
  must(uv_timer_init(loop, &timer));
  must(uv_timer_start(&timer, tick, TICK_MS, TICK_MS));

  jobs_left = argc > 1 ? argc - 1 : 1;
  struct job* jobs = calloc(jobs_left, sizeof *jobs);
  must(jobs == NULL ? UV_ENOMEM : 0);
  for (int i = 0; i < jobs_left; i++) {
    jobs[i].path = argc > 1 ? argv[i + 1] : "/proc/self/exe";
    jobs[i].work.data = &jobs[i];
    must(uv_queue_work(loop, &jobs[i].work, hash_file, print_hash));
  }
  uv_run(loop, UV_RUN_DEFAULT);

  uint64_t p99;
  must(gyre_delay_percentile(delay, 99, &p99));
  printf("%d ticks; loop delay: mean %.3f ms, p99 %.3f ms, max %.3f ms\n", ticks,
         gyre_delay_mean(delay) / NS_PER_MS, (double) p99 / NS_PER_MS,
         (double) gyre_delay_max(delay) / NS_PER_MS);

  gyre_delay_free(delay);
  free(jobs);
  must(uv_loop_close(loop));
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
