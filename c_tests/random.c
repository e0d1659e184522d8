/* uv_random. */
#include <semaphore.h>

#include "test.h"

static unsigned char bytes[1 << 20];

/* Eight random bytes are all zero once in 2^64 times. */
static void check_filled(size_t length) {
  static const char zeros[8];
  for (size_t end = length; end >= sizeof(zeros); end -= sizeof(zeros))
    CHECK(memcmp(bytes + end - sizeof(zeros), zeros, sizeof(zeros)) != 0);
  EQ(bytes[length], 0);
}

TEST(random_fills_exactly_the_length_given) {
  for (size_t length = 0; length < 600; length++) {
    memset(bytes, 0, length);
    OK(uv_random(NULL, NULL, bytes, length, 0, NULL));
    check_filled(length);
  }
}

static void on_random(uv_random_t* request, int status, void* buffer, size_t length) {
  OK(status);
  CHECK(buffer == bytes && request->loop == test_loop() && request->type == UV_RANDOM);
  EQ(length, sizeof(bytes) - 1);
  check_filled(length);
  mark(request->data);
  free(request);
}

TEST(random_runs_on_the_pool) {
  uv_random_t* request = malloc(sizeof(*request));
  request->data = "filled";
  OK(uv_random(test_loop(), request, bytes, sizeof(bytes) - 1, 0, on_random));
  STREQ(trace(), "");
  run_loop();
  STREQ(trace(), "filled");
}

TEST(random_refuses_bad_arguments) {
  uv_random_t request;
  EQ(uv_random(test_loop(), &request, bytes, 1, 1, on_random), UV_EINVAL);
  EQ(uv_random(test_loop(), &request, bytes, 0x80000000, 1, on_random), UV_E2BIG);
  EQ(uv_random(NULL, NULL, NULL, 1, 0, NULL), UV_EFAULT);
  OK(uv_loop_alive(test_loop()));
}

static sem_t released;

static void occupy_thread(uv_work_t* work) {
  (void) work;
  OK(sem_wait(&released));
}

static void on_cancelled(uv_random_t* request, int status, void* buffer, size_t length) {
  (void) request;
  CHECK(buffer == bytes && length == 8);
  mark(uv_err_name(status));
}

TEST(random_can_be_cancelled) {
  uv_work_t work;
  uv_random_t request;
  OK(setenv("UV_THREADPOOL_SIZE", "1", 1));
  OK(sem_init(&released, 0, 0));
  OK(uv_queue_work(test_loop(), &work, occupy_thread, NULL));
  OK(uv_random(test_loop(), &request, bytes, 8, 0, on_cancelled));
  OK(uv_cancel((uv_req_t*) &request));
  OK(sem_post(&released));
  run_loop();
  STREQ(trace(), "ECANCELED");
  OK(memcmp(bytes, bytes + 8, 8));
}
