/* One sequence: choosing actions, the life of its handles, and running the loop. */
#include <string.h>

#include "sequence.h"

enum { SLOTS = 8, ACTIONS = 150 };

static const struct kind* const all_kinds[] = {&timer_kind, &idle_kind, &prepare_kind, &check_kind,
                                               &async_kind, &poll_kind, &pipe_kind,    &tcp_kind};

uv_loop_t loop;
bool inside_run, inside_timer, inside_wake_up;

/* Each sequence draws from a few kinds only, so that handles of one kind meet. */
static const struct kind* kinds[3];
static struct object* slots[SLOTS];
static int actions_left, objects_made, iterations_left;
static uv_idle_t pacer;
static uv_async_t waker;

static void open_object(int slot) {
  const struct kind* kind = kinds[below(COUNT(kinds))];
  /* A documented difference: libuv would serve this async handle ahead of older ones from then on. */
  if (kind == &async_kind && inside_wake_up) return;
  struct object* object = slots[slot] = malloc(sizeof(*object));
  *object = (struct object){.kind = kind, .id = ++objects_made, .slot = slot, .watched = -1, .peer = -1};
  memset(&object->as, 0xA5, sizeof(object->as));
  record("#%d is a new %s", object->id, object->kind->name);
  object->kind->open(object);
}

static void free_object(uv_handle_t* handle) {
  struct object* object = (struct object*) handle;
  record("#%d closed", object->id);
  if (handle->type == UV_POLL) close(object->watched);
  if (object->peer >= 0) close(object->peer);
  slots[object->slot] = NULL;
  explicit_bzero(object, sizeof(*object));
  free(object);
  maybe_act(NULL);
}

void close_object(struct object* object) {
  if (uv_is_closing(&object->as.handle)) return;
  record("#%d uv_close", object->id);
  uv_close(&object->as.handle, free_object);
}

struct object* owner_of(int descriptor) {
  for (int slot = 0; slot < SLOTS; slot++)
    if (slots[slot] != NULL && slots[slot]->watched == descriptor && !uv_is_closing(&slots[slot]->as.handle))
      return slots[slot];
  return NULL;
}

static void observe(struct object* object) {
  uv_handle_t* handle = &object->as.handle;
  record("#%d ref %d, closing %d", object->id, uv_has_ref(handle), uv_is_closing(handle));
  /* A documented difference: libuv stops every due timer before it calls the first. */
  if (!inside_timer || handle->type != UV_TIMER) TRACED(object, uv_is_active(handle));
  if (!inside_timer) record("%u active handles", loop.active_handles);
  record("%u requests at %lu ms", loop.active_reqs.count, (unsigned long) uv_now(&loop));
}

static void act_on(struct object* object) {
  switch (below(16)) {
    case 0: close_object(object); break;
    case 1: record("#%d uv_ref", object->id), uv_ref(&object->as.handle); break;
    case 2: record("#%d uv_unref", object->id), uv_unref(&object->as.handle); break;
    default: object->kind->act(object);
  }
  observe(object);
}

static void record_walked(uv_handle_t* handle, void* unused) {
  (void) unused;
  if (handle == (uv_handle_t*) &pacer || handle == (uv_handle_t*) &waker) return;
  record("walked #%d", ((struct object*) handle)->id);
}

static void pass_time(void) {
  uint64_t milliseconds = ONE_OF(1, 1, 1, 2, 3, 10, 63, 64, 500, 4096, 262144, 1 << 25);
  record("%lu ms pass", (unsigned long) milliseconds);
  advance_clock(milliseconds);
}

static void act(struct object* preferred) {
  int slot = preferred != NULL && below(2) ? preferred->slot : (int) below(SLOTS);
  actions_left--;
  switch (below(32)) {
    case 0: record("uv_stop"), uv_stop(&loop); break;
    case 1: uv_walk(&loop, record_walked, NULL); break;
    case 2: record("uv_update_time"), uv_update_time(&loop); break;
    case 3 ... 5: pass_time(); break;
    case 6 ... 8: act_on_jobs(); break;
    default: slots[slot] == NULL ? open_object(slot) : act_on(slots[slot]);
  }
}

void maybe_act(struct object* preferred) {
  while (actions_left > 0 && below(5) < 2) act(preferred);
}

void called_back(void* handle, const char* event, long value) {
  struct object* object = handle;
  record("#%d calls back: %s %ld", object->id, event, value);
  maybe_act(object);
}

static void pace(uv_idle_t* idle) {
  record("iteration");
  /* Otherwise, when a send from an I/O callback arrives depends on libuv's leftover wake-ups. */
  uv_async_send(&waker);
  if (--iterations_left == 0) uv_stop(idle->loop);
}

/* The pacer keeps the loop from blocking on a clock that stands still, and ends long runs. */
static void run(uv_run_mode mode) {
  iterations_left = 1 + below(4);
  record("uv_run in mode %d", mode);
  inside_run = true;
  record("uv_run = %d", uv_run(&loop, mode) != 0);
  inside_run = false;
}

static void close_everything(void) {
  for (int slot = 0; slot < SLOTS; slot++)
    if (slots[slot] != NULL) close_object(slots[slot]);
  finish_jobs();
  uv_close((uv_handle_t*) &pacer, NULL);
  uv_close((uv_handle_t*) &waker, NULL);
  run(UV_RUN_NOWAIT); /* Uses up any uv_stop. */
  run(UV_RUN_NOWAIT);
  REQUIRE(uv_loop_close(&loop) == 0);
}

void run_sequence(void) {
  reset_clock(1000 + below(1 << 30));
  actions_left = ACTIONS;
  objects_made = 0;
  for (size_t i = 0; i < COUNT(kinds); i++) kinds[i] = all_kinds[below(COUNT(all_kinds))];
  REQUIRE(uv_loop_init(&loop) == 0 && uv_idle_init(&loop, &pacer) == 0 && uv_idle_start(&pacer, pace) == 0);
  REQUIRE(uv_async_init(&loop, &waker, NULL) == 0);
  uv_unref((uv_handle_t*) &pacer);
  uv_unref((uv_handle_t*) &waker);
  while (actions_left > 0) {
    act(NULL);
    /* Only here, a documented difference: libuv overlooks the callbacks left in the current phase. */
    record("alive %d", uv_loop_alive(&loop));
    if (below(4) == 0) run(ONE_OF(UV_RUN_DEFAULT, UV_RUN_ONCE, UV_RUN_NOWAIT));
  }
  close_everything();
}
