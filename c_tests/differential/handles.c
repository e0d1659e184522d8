/* What sequences do to timers, watchers, async and poll handles. */
#include "sequence.h"

static void on_timer(uv_timer_t* timer) {
  inside_timer = true;
  called_back(timer, "active", uv_is_active((uv_handle_t*) timer));
  inside_timer = false;
}

static void open_timer(struct object* object) {
  TRACED(object, uv_timer_init(&loop, &object->as.timer));
}

static void act_on_timer(struct object* object) {
  uv_timer_t* timer = &object->as.timer;
  uint64_t timeout = ONE_OF(0, 0, 0, 1, 1, 2, 10, 63, 64, 65, 500, 4095, 4097, 300000, 1 << 25, UINT64_MAX);
  uint64_t repeat = ONE_OF(0, 0, 0, 1, 2, 64, 5000);
  record("timeout %lu, repeat %lu", (unsigned long) timeout, (unsigned long) repeat);
  switch (below(10)) {
    case 0: TRACED(object, uv_timer_stop(timer)); break;
    case 1: TRACED(object, uv_timer_again(timer)); break;
    case 2: TRACED(object, (uv_timer_set_repeat(timer, repeat), uv_timer_get_repeat(timer))); break;
    default: TRACED(object, uv_timer_start(timer, below(20) ? on_timer : NULL, timeout, repeat));
  }
  TRACED(object, uv_timer_get_due_in(timer));
}

const struct kind timer_kind = {"timer", open_timer, act_on_timer};

#define WATCHER_KIND(kind_name)                                                                 \
  static void on_##kind_name(uv_##kind_name##_t* watcher) {                                     \
    called_back(watcher, #kind_name, 0);                                                        \
  }                                                                                             \
                                                                                                \
  static void open_##kind_name(struct object* object) {                                         \
    TRACED(object, uv_##kind_name##_init(&loop, &object->as.kind_name));                        \
  }                                                                                             \
                                                                                                \
  static void act_on_##kind_name(struct object* object) {                                       \
    uv_##kind_name##_t* watcher = &object->as.kind_name;                                        \
    if (below(3) == 0 || uv_is_closing(&object->as.handle))                                     \
      TRACED(object, uv_##kind_name##_stop(watcher));                                           \
    else                                                                                        \
      TRACED(object, uv_##kind_name##_start(watcher, below(20) ? on_##kind_name : NULL));       \
  }                                                                                             \
                                                                                                \
  const struct kind kind_name##_kind = {#kind_name, open_##kind_name, act_on_##kind_name}

WATCHER_KIND(idle);
WATCHER_KIND(prepare);
WATCHER_KIND(check);

static void on_async(uv_async_t* async) {
  inside_wake_up = true;
  called_back(async, "async", 0);
  inside_wake_up = false;
}

static void open_async(struct object* object) {
  TRACED(object, uv_async_init(&loop, &object->as.async, below(10) ? on_async : NULL));
}

static void act_on_async(struct object* object) {
  TRACED(object, uv_async_send(&object->as.async));
}

const struct kind async_kind = {"async", open_async, act_on_async};

static void on_poll(uv_poll_t* poll, int status, int events) {
  called_back(poll, "poll", status < 0 ? status : events);
}

static void open_poll(struct object* object) {
  int ends[2];
  REQUIRE(uv_socketpair(SOCK_STREAM, 0, ends, 0, UV_NONBLOCK_PIPE) == 0);
  object->watched = ends[0];
  object->peer = ends[1];
  TRACED(object, uv_poll_init(&loop, &object->as.poll, object->watched));
}

static void act_on_poll(struct object* object) {
  char bytes[256];
  int events = below(16);
  if (uv_is_closing(&object->as.handle)) return;
  switch (below(12)) {
    case 0: TRACED(object, uv_poll_stop(&object->as.poll)); break;
    case 1 ... 2: TRACED(object, write(object->peer, "x", 1)); break;
    case 3 ... 4: TRACED(object, read(object->watched, bytes, sizeof(bytes))); break;
    case 5: TRACED(object, shutdown(object->peer, below(2) ? SHUT_WR : SHUT_RDWR)); break;
    default: record("events %d", events), TRACED(object, uv_poll_start(&object->as.poll, events, on_poll));
  }
}

const struct kind poll_kind = {"poll", open_poll, act_on_poll};
