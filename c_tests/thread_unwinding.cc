/* Exceptions and cancellation crossing the thread and host functions. */
#include <pthread.h>

#include "test.h"

TEST(an_exception_leaves_once_to_be_run_again) {
  static uv_once_t once = UV_ONCE_INIT;
  try {
    uv_once(&once, [] { throw 7; });
  } catch (int) {
    mark("caught");
  }
  uv_once(&once, [] { mark("again"); });
  STREQ(trace(), "caught again");
}

struct MarkWhenUnwound {
  ~MarkWhenUnwound() { mark("unwound"); }
};

static void run_until_cancelled(uv_thread_cb body) {
  uv_thread_t thread, self = uv_thread_self();
  void* result;
  OK(uv_thread_create(&thread, body, &self));
  OK(pthread_join(thread, &result));
  CHECK(result == PTHREAD_CANCELED);
}

TEST(cancelling_a_sleep_runs_destructors) {
  run_until_cancelled([](void*) {
    MarkWhenUnwound guard;
    pthread_cancel(pthread_self());
    uv_sleep(1);
  });
  STREQ(trace(), "unwound");
}

static uv_timer_t distant;

TEST(cancelling_a_loop_that_waits_for_a_timer_runs_destructors) {
  OK(uv_timer_init(test_loop(), &distant));
  OK(uv_timer_start(&distant, [](uv_timer_t*) { mark("fired"); }, 3600000, 0));
  run_until_cancelled([](void*) {
    MarkWhenUnwound guard;
    pthread_cancel(pthread_self());
    uv_run(test_loop(), UV_RUN_DEFAULT);
  });
  STREQ(trace(), "unwound");
}

TEST(a_sleeping_loop_can_be_cancelled) {
  uv_thread_t thread;
  void* result;
  OK(uv_timer_init(test_loop(), &distant));
  OK(uv_timer_start(&distant, [](uv_timer_t*) {}, 3600000, 0));
  OK(uv_thread_create(&thread, [](void*) { uv_run(test_loop(), UV_RUN_DEFAULT); }, nullptr));
  uv_sleep(50);
  OK(pthread_cancel(thread));
  OK(pthread_join(thread, &result));
  CHECK(result == PTHREAD_CANCELED);
}

static void ask_about_the_host(void* main_thread) {
  uv_cpu_info_t* cpus;
  uv_interface_address_t* addresses;
  uv_passwd_t user;
  char name[16];
  int count;
  pthread_cancel(pthread_self());
  CHECK(uv_get_available_memory() > 0);
  OK(uv_cpu_info(&cpus, &count));
  uv_free_cpu_info(cpus, count);
  OK(uv_interface_addresses(&addresses, &count));
  uv_free_interface_addresses(addresses, count);
  OK(uv_os_get_passwd2(&user, 0));
  uv_os_free_passwd(&user);
  OK(uv_thread_getname(static_cast<uv_thread_t*>(main_thread), name, sizeof(name)));
  mark("answered");
  pthread_testcancel();
}

TEST_DIFFERS(cancellation_waits_for_questions_about_the_host, "libuv is cancelled in the middle of one") {
  run_until_cancelled(ask_about_the_host);
  STREQ(trace(), "answered");
}
