/* Two uses of a tick: to call back soon, but never before the caller has carried on.
 *
 * - A cache whose callback is always asynchronous, so that a hit and a miss look the same.
 * - An object that announces itself from its constructor, to a listener that is attached later.
 */
#include <gyre.h>
#include <stdbool.h>
#include <string.h>

#include "support/require.h"

static uv_loop_t* loop;

/* The cache. It remembers the real path of the last name that it was asked for. */

typedef void (*resolved_cb)(const char* real_path);

struct lookup {
  gyre_task_t hit;
  uv_fs_t miss;
  char* real_path;
  resolved_cb on_resolved;
};

static char *cached_name, *cached_path;
static int hits, misses;

static char* copy_of(const char* text) {
  char* copy = strdup(text);
  REQUIRE(copy != NULL);
  return copy;
}

static void empty_cache(void) {
  free(cached_name);
  free(cached_path);
  cached_name = cached_path = NULL;
}

static void deliver_hit(gyre_task_t* hit) {
  struct lookup* lookup = hit->data;
  lookup->on_resolved(lookup->real_path);
  free(lookup->real_path);
  free(lookup); /* A task needs no close. */
}

static void deliver_miss(uv_fs_t* miss) {
  struct lookup* lookup = miss->data;
  MUST(miss->result);
  empty_cache();
  cached_name = copy_of(miss->path);
  cached_path = copy_of(miss->ptr);
  lookup->on_resolved(miss->ptr);
  uv_fs_req_cleanup(miss);
  free(lookup);
}

static void resolve(const char* name, resolved_cb on_resolved) {
  struct lookup* lookup = malloc(sizeof(*lookup));
  REQUIRE(lookup != NULL);
  *lookup = (struct lookup){.hit.data = lookup, .miss.data = lookup, .on_resolved = on_resolved};

  if (cached_name != NULL && strcmp(cached_name, name) == 0) {
    hits++;
    lookup->real_path = copy_of(cached_path);
    MUST(gyre_task_init(loop, &lookup->hit));
    MUST(gyre_next_tick(&lookup->hit, deliver_hit));
  } else {
    misses++;
    MUST(uv_fs_realpath(loop, &lookup->miss, name, deliver_miss));
  }
}

/* The object. */

struct service {
  gyre_task_t announcement;
  const char* name;
  void (*on_ready)(struct service* service);
};

static void announce(gyre_task_t* announcement) {
  struct service* service = announcement->data;
  if (service->on_ready != NULL) service->on_ready(service);
}

/* Announcing here and now would reach nobody: the caller has had no chance to listen. */
static struct service* service_new(const char* name) {
  struct service* service = malloc(sizeof(*service));
  REQUIRE(service != NULL);
  *service = (struct service){.announcement.data = service, .name = name};
  MUST(gyre_task_init(loop, &service->announcement));
  MUST(gyre_next_tick(&service->announcement, announce));
  return service;
}

static void service_free(struct service* service) {
  MUST(gyre_task_cancel(&service->announcement));
  free(service);
}

/* Their user. */

static bool caller_carried_on;
static int answers, announcements;

static void on_resolved(const char* real_path) {
  printf("  answer: %s\n", real_path);
  REQUIRE(caller_carried_on && strcmp(real_path, "/") == 0);
  answers++;
}

static void ask_cache(const char* title) {
  puts(title);
  caller_carried_on = false;
  resolve("/../.", on_resolved);
  puts("  asked");
  caller_carried_on = true;
  uv_run(loop, UV_RUN_DEFAULT);
}

static void on_ready(struct service* service) {
  printf("  %s is ready\n", service->name);
  announcements++;
  service_free(service);
}

int main(void) {
  loop = uv_default_loop();
  REQUIRE(loop != NULL);

  ask_cache("A miss:");
  ask_cache("A hit, in the same order:");
  REQUIRE(misses == 1 && hits == 1 && answers == 2);
  empty_cache();

  puts("Two objects, one of them freed before it could announce itself:");
  struct service *kept = service_new("kept"), *dropped = service_new("dropped");
  kept->on_ready = dropped->on_ready = on_ready;
  puts("  listening");
  service_free(dropped);
  uv_run(loop, UV_RUN_DEFAULT);
  REQUIRE(announcements == 1);

  MUST(uv_loop_close(loop));
  return 0;
}
