/* A million records processed on the loop's thread, half a millisecond at a time, while an HTTP
 * server on the same loop keeps answering. The two share their data without a lock.
 *
 *   GET /progress   the number of records processed so far
 */
#include <gyre.h>
#include <signal.h>

#include "support/http_client.h"
#include "support/http_server.h"
#include "support/require.h"

enum { RECORDS = 1000000, RECORDS_PER_STEP = 50, SLICE_NANOSECONDS = 500000 };

static uv_loop_t* loop;
static http_server_t server;

/* The job: for each record, how many steps of the Collatz rule take its number to 1. */

static struct record {
  uint32_t number, steps;
} records[RECORDS];

static int processed;
static const struct record* longest = records;

static void process(struct record* record) {
  for (uint64_t n = record->number; n > 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) record->steps++;
  if (record->steps > longest->steps) longest = record;
}

/* The clock is read after each step, so a step should be some microseconds of work. */
static int process_some(gyre_sliced_job_t* job) {
  (void) job;
  for (int i = 0; i < RECORDS_PER_STEP && processed < RECORDS; i++) process(&records[processed++]);
  return processed < RECORDS ? GYRE_STEP_MORE : GYRE_STEP_DONE;
}

static void on_processed(gyre_sliced_job_t* job, int status) {
  (void) job;
  MUST(status);
  printf("Done: %u takes the most steps, %u.\n", longest->number, longest->steps);
}

/* The server. */

static void report_progress(http_request_t* request, const char* path) {
  char body[16];
  (void) path;
  snprintf(body, sizeof(body), "%d", processed);
  http_respond(request, 200, body);
}

/* The client, which asks until the job is done. */

static int last_progress, answers_meanwhile;
static double slowest_ms;

static void on_progress(const http_response_t* response) {
  REQUIRE(response->status == 200);
  int progress = atoi(response->body);
  REQUIRE(progress > last_progress);
  if (progress * 5 / RECORDS > last_progress * 5 / RECORDS) printf("GET /progress: %7d\n", progress);
  if (response->milliseconds > slowest_ms) slowest_ms = response->milliseconds;
  last_progress = progress;

  if (progress == RECORDS) {
    http_server_stop(&server);
    return;
  }
  answers_meanwhile++;
  http_get(loop, server.port, "/progress", on_progress, NULL);
}

int main(void) {
  gyre_sliced_job_t job;

  signal(SIGPIPE, SIG_IGN);
  loop = uv_default_loop();
  REQUIRE(loop != NULL);
  for (int i = 0; i < RECORDS; i++) records[i].number = i + 1;

  MUST(http_server_start(&server, loop, report_progress));
  MUST(gyre_sliced_job_start(loop, &job, SLICE_NANOSECONDS, process_some, on_processed));
  http_get(loop, server.port, "/progress", on_progress, NULL);
  uv_run(loop, UV_RUN_DEFAULT);
  MUST(uv_loop_close(loop));

  REQUIRE(longest->number == 837799 && longest->steps == 524);
  REQUIRE(answers_meanwhile > 0);
  printf("The server answered %d requests meanwhile; the slowest took %.1f ms.\n", answers_meanwhile,
         slowest_ms);
  return 0;
}
