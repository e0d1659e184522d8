/* An HTTP server that hands its slow work to the thread pool, so that the loop stays free.
 *
 *   GET /primes/N   counts the primes below N, on the pool
 *   GET /ping       is answered on the loop thread
 *
 * A client on the same loop sends all its requests at once, the slow ones first, and prints the
 * answers as they arrive.
 */
#include <signal.h>
#include <stdbool.h>
#include <string.h>

#include "support/http_client.h"
#include "support/http_server.h"
#include "support/require.h"

enum { MAX_LIMIT = 10000000 };

static uv_loop_t* loop;
static uv_thread_t loop_thread;
static http_server_t server;
static int pool_jobs_done;

/* The server. */

struct prime_job {
  uv_work_t work;
  http_request_t* request;
  unsigned limit, count;
};

static bool is_prime(unsigned n) {
  for (unsigned divisor = 2; divisor * divisor <= n; divisor++)
    if (n % divisor == 0) return false;
  return n >= 2;
}

/* Runs on a pool thread, so it touches nothing but its own job. */
static void count_primes(uv_work_t* work) {
  struct prime_job* job = work->data;
  uv_thread_t this_thread = uv_thread_self();
  REQUIRE(!uv_thread_equal(&this_thread, &loop_thread));
  for (unsigned n = 0; n < job->limit; n++) job->count += is_prime(n);
}

/* Back on the loop thread. */
static void send_count(uv_work_t* work, int status) {
  struct prime_job* job = work->data;
  char body[32];

  MUST(status);
  snprintf(body, sizeof(body), "%u primes", job->count);
  http_respond(job->request, 200, body);
  pool_jobs_done++;
  free(job);
}

static void start_counting(http_request_t* request, const char* digits) {
  char* end;
  long limit = strtol(digits, &end, 10);
  if (end == digits || *end != '\0' || limit < 0 || limit > MAX_LIMIT) {
    http_respond(request, 400, "N must be 0 to 10 million");
    return;
  }
  struct prime_job* job = malloc(sizeof(*job));
  REQUIRE(job != NULL);
  *job = (struct prime_job){.work.data = job, .request = request, .limit = limit};
  MUST(uv_queue_work(loop, &job->work, count_primes, send_count));
}

static void route(http_request_t* request, const char* path) {
  static const char primes[] = "/primes/";

  if (strncmp(path, primes, strlen(primes)) == 0)
    start_counting(request, path + strlen(primes));
  else if (strcmp(path, "/ping") == 0)
    http_respond(request, 200, "pong");
  else
    http_respond(request, 404, "no such page");
}

/* The client. */

static struct question {
  const char* path;
  int expected_status;
  const char* expected_body;
} questions[] = {
    {"/primes/2000000", 200, "148933 primes"},
    {"/primes/1000000", 200, "78498 primes"},
    {"/primes/500000", 200, "41538 primes"},
    {"/primes/100000", 200, "9592 primes"},
    {"/ping", 200, "pong"},
    {"/primes/many", 400, "N must be 0 to 10 million"},
    {"/missing", 404, "no such page"},
};

enum { QUESTIONS = sizeof(questions) / sizeof(questions[0]) };
static int answered;

static void on_answer(const http_response_t* response) {
  const struct question* question = response->data;

  printf("%8.1f ms  GET %-16s %d %s\n", response->milliseconds, question->path, response->status,
         response->body);
  REQUIRE(response->status == question->expected_status);
  REQUIRE(strcmp(response->body, question->expected_body) == 0);
  if (++answered == QUESTIONS) http_server_stop(&server);
}

int main(void) {
#ifdef SIGPIPE
  signal(SIGPIPE, SIG_IGN); /* A client that leaves early must not end the server. */
#endif
  loop = uv_default_loop();
  loop_thread = uv_thread_self();
  REQUIRE(loop != NULL);

  MUST(http_server_start(&server, loop, route));
  printf("Serving on 127.0.0.1:%d. Sending %d requests at once, the slowest first:\n", server.port,
         QUESTIONS);
  for (int i = 0; i < QUESTIONS; i++)
    http_get(loop, server.port, questions[i].path, on_answer, &questions[i]);

  uv_run(loop, UV_RUN_DEFAULT);
  REQUIRE(answered == QUESTIONS);
  MUST(uv_loop_close(loop));
  printf("All answers were right: %d came from the pool and %d straight from the loop.\n", pool_jobs_done,
         answered - pool_jobs_done);
  return 0;
}
