/* An HTTP server with a background task that requeues itself, run three ways:
 *
 *   as a tick                  the server answers nothing until the task stops
 *   as a tick, with a budget   the task gives way every millisecond
 *   as an immediate            the loop polls between any two runs of the task
 *
 * The client has a thread and a loop of its own, so it keeps asking whatever the server does.
 */
#include <gyre.h>
#include <signal.h>

#include "support/http_client.h"
#include "support/http_server.h"
#include "support/require.h"

enum { REQUESTS = 50, ONE_MILLISECOND = 1000000 };

static uv_loop_t* loop;
static http_server_t server;

/* The background task. */

typedef int (*queue_function)(gyre_task_t*, gyre_task_cb);

static gyre_task_t background;
static queue_function requeue;
static uint64_t runs;

static void do_background_work(gyre_task_t* task) {
  runs++;
  MUST(requeue(task, do_background_work));
}

/* Without a hook, Gyre prints a line like this one and lets the task go on. */
static void stop_starving(uv_loop_t* starved, gyre_task_cb culprit, uint64_t nanoseconds, void* unused) {
  char name[256];
  size_t size = sizeof(name);
  (void) starved, (void) unused;
  MUST(gyre_function_name((const void*) culprit, name, &size));
  printf("  %s has starved the loop for %.1f s; cancelling it\n", name, nanoseconds / 1e9);
  MUST(gyre_task_cancel(&background));
}

/* The server. */

static int served, served_beside_task;

static void answer(http_request_t* request, const char* path) {
  (void) path;
  http_respond(request, 200, "pong");
  served_beside_task += gyre_task_is_queued(&background);
  if (++served < REQUESTS) return;
  MUST(gyre_task_cancel(&background));
  http_server_stop(&server);
}

/* The client. */

struct client {
  uv_loop_t loop;
  int answers;
  double slowest_ms;
};

static void ask_again(const http_response_t* response) {
  struct client* client = response->data;
  REQUIRE(response->status == 200);
  if (response->milliseconds > client->slowest_ms) client->slowest_ms = response->milliseconds;
  if (++client->answers < REQUESTS) http_get(&client->loop, server.port, "/ping", ask_again, client);
}

static void run_client(void* argument) {
  struct client* client = argument;
  MUST(uv_loop_init(&client->loop));
  http_get(&client->loop, server.port, "/ping", ask_again, client);
  uv_run(&client->loop, UV_RUN_DEFAULT);
  MUST(uv_loop_close(&client->loop));
}

/* Returns how many requests were served while the task was running. */
static int serve_beside_task(const char* title, queue_function queue) {
  struct client client = {0};
  uv_thread_t client_thread;

  puts(title);
  runs = served = served_beside_task = 0;
  requeue = queue;
  MUST(http_server_start(&server, loop, answer));
  MUST(uv_thread_create(&client_thread, run_client, &client));
  MUST(requeue(&background, do_background_work));
  uv_run(loop, UV_RUN_DEFAULT);
  MUST(uv_thread_join(&client_thread));

  REQUIRE(client.answers == REQUESTS && runs > 0);
  printf("  %d of %d requests served while the task ran %llu times; the slowest took %.1f ms\n",
         served_beside_task, REQUESTS, (unsigned long long) runs, client.slowest_ms);
  return served_beside_task;
}

int main(void) {
  signal(SIGPIPE, SIG_IGN);
  loop = uv_default_loop();
  REQUIRE(loop != NULL);
  MUST(gyre_task_init(loop, &background));

  MUST(gyre_set_starvation_hook(loop, stop_starving, NULL));
  REQUIRE(serve_beside_task("As a tick:", gyre_next_tick) == 0);
  MUST(gyre_set_starvation_hook(loop, NULL, NULL));

  MUST(gyre_set_tick_budget(loop, ONE_MILLISECOND));
  REQUIRE(serve_beside_task("As a tick, with a budget of 1 ms:", gyre_next_tick) == REQUESTS);
  MUST(gyre_set_tick_budget(loop, 0));

  REQUIRE(serve_beside_task("As an immediate:", gyre_set_immediate) == REQUESTS);
  MUST(uv_loop_close(loop));
  return 0;
}
