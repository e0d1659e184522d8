/* Writer threads whose send() is slow or fails. Loops send with write(), which is left alone. */
#include <errno.h>
#include <stdatomic.h>

#include "interpose.h"
#include "links.h"
#include "observe.h"

enum { MOST_PER_STREAM = 64 << 10, MOST_IN_ALL = 16 << 20 };

static struct link one;
static atomic_int refusal, refusals;

INTERPOSE(ssize_t, send, int fd, const void* bytes, size_t size, int flags) {
  int error = refusal;
  /* Few bytes at a time, and late, so that whatever does not wait for a writer overtakes it. */
  if (error == 0 && size <= BURST * RECORD) uv_sleep(1), size = size < 1000 ? size : 1000;
  if (error == 0) return real_send(fd, bytes, size, flags);
  refusals++;
  errno = error;
  return -1;
}

static void write_refused_burst(struct link* link, int error) {
  open_link(link);
  write_burst(link);
  receive_all(link);
  refusal = error;
  EQ(try_write(link, RECORD), RECORD);
  while (refusals == 0) uv_sleep(1);
}

/* The bytes that were accepted, and that the kernel does not have. */
static size_t held_for(struct link* link) {
  while (receive_some(link, MSG_DONTWAIT) > 0) {}
  return link->accepted - link->received;
}

TEST(nothing_overtakes_a_slow_writer) {
  open_link(&one);
  write_burst(&one);
  CHECK(try_write(&one, 100000) > 0);
  receive_all(&one);
  write_burst(&one);
  write_past_the_library(&one, descriptor_of(&one.tcp));
  close_link(&one);
}

TEST(they_hold_only_so_much_for_a_stream_and_in_all) {
  static struct link links[MOST_IN_ALL / MOST_PER_STREAM * 3 / 2];
  size_t held = 0;
  for (size_t i = 0; i < COUNT(links); i++) open_link(&links[i]);
  refusal = ENOBUFS;
  for (size_t i = 0; i < COUNT(links); i++) {
    /* Once they are full, the loop sends for itself. */
    while (links[i].accepted < 2 * MOST_PER_STREAM && try_write(&links[i], 4000) > 0) held_for(&links[i]);
    CHECK(held_for(&links[i]) <= MOST_PER_STREAM);
  }
  for (size_t i = 0; i < COUNT(links); i++) held += held_for(&links[i]);
  CHECK(held > 0 && held <= MOST_IN_ALL);
  refusal = 0;
  for (size_t i = 0; i < COUNT(links); i++) close_link(&links[i]);
}

TEST(a_shortage_of_memory_only_delays_the_bytes) {
  write_refused_burst(&one, ENOMEM);
  refusal = 0;
  write_burst(&one);
  close_link(&one);
}

TEST(bytes_that_are_held_up_outlive_their_stream) {
  write_refused_burst(&one, ENOBUFS);
  uv_close(HANDLE(&one.tcp), NULL);
  run_loop();
  refusal = 0;
  receive_to_end(&one);
}

TEST(a_peer_that_has_missed_bytes_gets_no_orderly_end) {
  write_refused_burst(&one, EACCES);
  uv_close(HANDLE(&one.tcp), NULL);
  EQ(receive_some(&one, 0), -1);
  EQ(errno, ECONNRESET);
  OK(close(one.peer));
}

TEST(a_writers_error_reaches_the_next_writes_callback) {
  uv_write_t write;
  write_refused_burst(&one, EACCES);
  /* Too large for the writers, so it waits for the one that is failing. */
  OK(write_named(&write, "write", &one.tcp, next_bytes(&one, 2 * MOST_PER_STREAM)));
  run_loop();
  STREQ(trace(), "write:EACCES");
  OK(close(one.peer));
}

TEST(a_writers_error_reaches_the_shutdowns_callback) {
  uv_shutdown_t shutdown = {.data = "shutdown"};
  write_refused_burst(&one, EACCES);
  OK(uv_shutdown(&shutdown, STREAM(&one.tcp), mark_shutdown));
  run_loop();
  STREQ(trace(), "shutdown:EACCES");
  OK(close(one.peer));
}
