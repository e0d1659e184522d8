/* Waking a loop from callbacks, threads and signal handlers. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "named.h"
#include "sockets.h"

static uv_async_t a, b, c;

TEST(sends_coalesce) {
  start_async(&a, "a", mark_async);
  for (int i = 0; i < 1000; i++) OK(uv_async_send(&a));
  step();
  step();
  STREQ(trace(), "a");
}

TEST(callbacks_run_in_the_order_of_init) {
  start_async(&a, "a", mark_async);
  start_async(&b, "b", mark_async);
  start_async(&c, "c", mark_async);
  OK(uv_async_send(&b));
  OK(uv_async_send(&c));
  OK(uv_async_send(&a));
  step();
  OK(uv_async_send(&c));
  step();
  STREQ(trace(), "a b c c");
}

static void start_c(uv_async_t* async) {
  mark_async(async);
  if (c.data == NULL) start_async(&c, "c", mark_async);
}

TEST_DIFFERS(a_handle_made_in_a_callback_stays_behind_older_ones, "libuv puts it before those yet to run") {
  start_async(&a, "a", start_c);
  start_async(&b, "b", mark_async);
  OK(uv_async_send(&a));
  step();
  OK(uv_async_send(&c));
  OK(uv_async_send(&b));
  step();
  STREQ(trace(), "a b c");
}

TEST(a_null_callback_only_wakes_the_loop) {
  start_async(&a, "a", NULL);
  OK(uv_async_send(&a));
  CHECK(uv_run(test_loop(), UV_RUN_ONCE));
}

static void send_to_self(uv_async_t* async) {
  mark_async(async);
  OK(uv_async_send(async));
}

TEST(sending_to_itself_does_not_starve_the_loop) {
  static uv_check_t check;
  start_check(&check, "check", mark_check);
  start_async(&a, "a", send_to_self);
  OK(uv_async_send(&a));
  step();
  step();
  STREQ(trace(), "a check a check");
}

static void send_to_neighbours(uv_async_t* async) {
  mark_async(async);
  OK(uv_async_send(&a));
  OK(uv_async_send(&c));
}

TEST(a_send_to_a_younger_handle_arrives_in_the_same_iteration) {
  start_async(&a, "a", mark_async);
  start_async(&b, "b", send_to_neighbours);
  start_async(&c, "c", mark_async);
  OK(uv_async_send(&b));
  step();
  STREQ(trace(), "b c");
  step();
  STREQ(trace(), "b c a");
}

static void send_from_io(uv_poll_t* poll, int status, int events) {
  (void) status, (void) events;
  OK(uv_poll_stop(poll));
  OK(uv_async_send(&a));
}

TEST(a_send_from_an_io_callback_arrives_after_the_check_phase) {
  static uv_check_t check;
  static uv_poll_t writable;
  int ends[2];
  connect_pair(ends);
  OK(uv_poll_init_socket(test_loop(), &writable, ends[1]));
  OK(uv_poll_start(&writable, UV_WRITABLE, send_from_io));
  start_check(&check, "check", mark_check);
  start_async(&a, "a", mark_async);
  step();
  step();
  STREQ(trace(), "check a check");
  close_socket(ends[0]);
  close_socket(ends[1]);
}

static void close_b(uv_async_t* async) {
  mark_async(async);
  uv_close(HANDLE(&b), mark_closed);
}

TEST(closing_drops_a_waiting_send) {
  start_async(&a, "a", close_b);
  start_async(&b, "b", mark_async);
  start_async(&c, "c", mark_async);
  OK(uv_async_send(&a));
  OK(uv_async_send(&b));
  OK(uv_async_send(&c));
  uv_close(HANDLE(&c), mark_closed);
  OK(uv_async_send(&c));
  step();
  STREQ(trace(), "a b:closed c:closed");
}

static atomic_int sent;
static int seen;

static void note_sent(uv_async_t* async) {
  (void) async;
  seen = sent;
}

enum { SENDERS = 3, SENDS = 20000 };

static void send_many(void* async) {
  for (int i = 0; i < SENDS; i++) {
    sent++;
    OK(uv_async_send(async));
  }
}

TEST(the_last_send_is_never_lost) {
  uv_thread_t senders[SENDERS];
  start_async(&a, "a", note_sent);
  for (int i = 0; i < SENDERS; i++) OK(uv_thread_create(&senders[i], send_many, &a));
  RUN_UNTIL(seen == SENDERS * SENDS);
  for (int i = 0; i < SENDERS; i++) OK(uv_thread_join(&senders[i]));
}

#ifndef _WIN32
static uv_sem_t handled;

static void send_from_handler(int number) {
  (void) number;
  sent++;
  uv_async_send(&a);
  uv_sem_post(&handled);
}

enum { SIGNALS = 200 };

static void interrupt_often(void* thread) {
  for (int i = 0; i < SIGNALS; i++) {
    OK(pthread_kill(*(pthread_t*) thread, SIGUSR1));
    uv_sem_wait(&handled);
  }
}

static void send_forever(uv_async_t* async) {
  OK(uv_async_send(async));
}

TEST(a_signal_handler_may_interrupt_a_send_or_the_loop) {
  pthread_t self = pthread_self();
  uv_thread_t interrupter;
  OK(uv_sem_init(&handled, 0));
  start_async(&a, "a", note_sent);
  start_async(&b, "b", send_forever);
  OK(uv_async_send(&b));
  signal(SIGUSR1, send_from_handler);
  OK(uv_thread_create(&interrupter, interrupt_often, &self));
  RUN_UNTIL(seen == SIGNALS);
  OK(uv_thread_join(&interrupter));
}
#endif

static void send_once(void* async) {
  OK(uv_async_send(async));
}

static void scribble_and_free(uv_handle_t* handle) {
  explicit_bzero(handle, sizeof(uv_async_t));
  free(handle);
}

static void close_self(uv_async_t* async) {
  uv_close(HANDLE(async), scribble_and_free);
}

TEST(the_callback_may_free_the_handle_and_loop_before_send_returns) {
  for (int i = 0; i < 300; i++) {
    uv_loop_t* loop = uv_loop_new();
    uv_async_t* async = malloc(sizeof(*async));
    uv_thread_t sender;
    OK(uv_async_init(loop, async, close_self));
    OK(uv_thread_create(&sender, send_once, async));
    OK(uv_run(loop, UV_RUN_DEFAULT));
    uv_loop_delete(loop);
    OK(uv_thread_join(&sender));
  }
}

static void refuse_once_closing(uv_async_t* async) {
  OK(uv_is_closing(HANDLE(async)));
  uv_close(HANDLE(async), NULL);
}

TEST(closing_races_with_senders) {
  for (int i = 0; i < 50; i++) {
    uv_thread_t sender;
    start_async(&a, "a", refuse_once_closing);
    OK(uv_thread_create(&sender, send_many, &a));
    run_loop();
    OK(uv_thread_join(&sender));
  }
}
