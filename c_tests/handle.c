/* What all handles and requests share: accessors, references, closing, walking and printing. */
#include "streams.h"

static uv_timer_t timer;
static uv_idle_t idle;
static uv_async_t async;

TEST(every_handle_type_has_a_size_and_a_name) {
#define XX(TYPE, name)                                  \
  EQ(uv_handle_size(UV_##TYPE), sizeof(uv_##name##_t)); \
  STREQ(uv_handle_type_name(UV_##TYPE), #name);
  UV_HANDLE_TYPE_MAP(XX)
#undef XX
  STREQ(uv_handle_type_name(UV_FILE), "file");
  EQ(uv_handle_size(UV_FILE), -1);
  uv_handle_type unknown[] = {UV_UNKNOWN_HANDLE, UV_HANDLE_TYPE_MAX, (uv_handle_type) -7};
  for (size_t i = 0; i < COUNT(unknown); i++) {
    EQ(uv_handle_size(unknown[i]), -1);
    CHECK(uv_handle_type_name(unknown[i]) == NULL);
  }
}

TEST(every_request_type_has_a_size_and_a_name) {
#define XX(TYPE, name)                               \
  EQ(uv_req_size(UV_##TYPE), sizeof(uv_##name##_t)); \
  STREQ(uv_req_type_name(UV_##TYPE), #name);
  UV_REQ_TYPE_MAP(XX)
#undef XX
  uv_req_type unknown[] = {UV_UNKNOWN_REQ, UV_REQ_TYPE_MAX, (uv_req_type) -7};
  for (size_t i = 0; i < COUNT(unknown); i++) {
    EQ(uv_req_size(unknown[i]), -1);
    CHECK(uv_req_type_name(unknown[i]) == NULL);
  }
}

TEST(init_overwrites_everything_but_data) {
  static union uv_any_handle handles[7];
  uv_handle_type types[] = {UV_TIMER, UV_IDLE, UV_PREPARE, UV_CHECK, UV_TCP, UV_NAMED_PIPE, UV_ASYNC};
  uv_loop_t* loop = test_loop();
  memset(handles, 0xFF, sizeof(handles));
  for (size_t i = 0; i < COUNT(handles); i++) uv_handle_set_data(&handles[i].handle, &types[i]);
  OK(uv_timer_init(loop, &handles[0].timer));
  OK(uv_idle_init(loop, &handles[1].idle));
  OK(uv_prepare_init(loop, &handles[2].prepare));
  OK(uv_check_init(loop, &handles[3].check));
  OK(uv_tcp_init(loop, &handles[4].tcp));
  OK(uv_pipe_init(loop, &handles[5].pipe, 0));
  OK(uv_async_init(loop, &handles[6].async, NULL));
  for (size_t i = 0; i < COUNT(handles); i++) {
    uv_handle_t* handle = &handles[i].handle;
    CHECK(uv_handle_get_data(handle) == &types[i]);
    CHECK(uv_handle_get_loop(handle) == loop);
    EQ(uv_handle_get_type(handle), types[i]);
    EQ(uv_is_active(handle), types[i] == UV_ASYNC);
    EQ(uv_has_ref(handle), 1);
    EQ(uv_is_closing(handle), 0);
  }
}

TEST(request_accessors) {
  uv_work_t work;
  memset(&work, 0xFF, sizeof(work));
  uv_req_set_data((uv_req_t*) &work, "work");
  OK(uv_queue_work(test_loop(), &work, do_no_work, mark_work));
  EQ(uv_req_get_type((uv_req_t*) &work), UV_WORK);
  STREQ(uv_req_get_data((uv_req_t*) &work), "work");
  CHECK(work.loop == test_loop() && work.work_cb == do_no_work && work.after_work_cb == mark_work);
  run_loop();
  STREQ(trace(), "work");
}

TEST(references_are_a_switch_not_a_count) {
  start_timer(&timer, "timer", mark_timer, HOUR_MS);
  uv_ref(HANDLE(&timer));
  uv_unref(HANDLE(&timer));
  OK(uv_has_ref(HANDLE(&timer)));
  OK(uv_loop_alive(test_loop()));
  uv_unref(HANDLE(&timer));
  uv_ref(HANDLE(&timer));
  EQ(test_loop()->active_handles, 1);
  OK(uv_timer_stop(&timer));
  uv_unref(HANDLE(&timer));
  OK(uv_timer_start(&timer, mark_timer, HOUR_MS, 0));
  EQ(test_loop()->active_handles, 0);
}

TEST(an_unreferenced_handle_runs_only_while_others_do) {
  start_timer(&timer, "timer", mark_timer, 0);
  uv_unref(HANDLE(&timer));
  run_loop();
  STREQ(trace(), "");
  start_async(&async, "alive", NULL);
  step();
  STREQ(trace(), "timer");
}

TEST(a_closing_handle_keeps_the_loop_alive_even_unreferenced) {
  start_timer(&timer, "timer", mark_timer, 0);
  uv_close(HANDLE(&timer), mark_closed);
  CHECK(timer.close_cb == mark_closed);
  uv_unref(HANDLE(&timer));
  EQ(uv_is_closing(HANDLE(&timer)), 1);
  OK(uv_is_active(HANDLE(&timer)));
  CHECK(uv_loop_alive(test_loop()));
  run_loop();
  STREQ(trace(), "timer:closed");
  EQ(uv_is_closing(HANDLE(&timer)), 1);
  EQ(test_loop()->active_handles, 0);
}

TEST(close_cb_can_be_replaced_while_closing) {
  start_timer(&timer, "timer", mark_timer, 0);
  uv_close(HANDLE(&timer), NULL);
  timer.close_cb = mark_closed;
  run_loop();
  STREQ(trace(), "timer:closed");
}

static void reopen(uv_handle_t* handle) {
  memset(handle, 0xFF, sizeof(uv_timer_t));
  start_timer((uv_timer_t*) handle, "again", mark_timer, 1);
}

TEST(a_close_callback_may_reuse_the_memory) {
  start_timer(&timer, "first", mark_timer, HOUR_MS);
  uv_close(HANDLE(&timer), reopen);
  run_loop();
  STREQ(trace(), "again");
}

static void mark_walked(uv_handle_t* handle, void* argument) {
  STREQ(argument, "argument");
  mark(handle->data);
}

static void close_quietly(uv_handle_t* handle, void* unused) {
  (void) unused;
  uv_close(handle, NULL);
}

TEST(handles_can_be_stopped_after_their_loop_has_closed) {
  uv_loop_t loop;
  uv_udp_t udp;
  uv_tcp_t tcp;
  OK(uv_loop_init(&loop));
  OK(uv_timer_init(&loop, &timer));
  OK(uv_udp_init_ex(&loop, &udp, AF_INET));
  OK(uv_tcp_init_ex(&loop, &tcp, AF_INET));
  uv_walk(&loop, close_quietly, NULL);
  OK(uv_run(&loop, UV_RUN_DEFAULT));
  OK(uv_loop_close(&loop));
  OK(uv_timer_stop(&timer));
  OK(uv_udp_recv_stop(&udp));
  OK(uv_read_stop(STREAM(&tcp)));
}

TEST(walk_visits_the_callers_handles_oldest_first) {
  uv_work_t work;
  OK(uv_queue_work(test_loop(), &work, do_no_work, NULL));
  run_loop();
  start_idle(&idle, "idle", mark_idle);
  start_async(&async, "async", NULL);
  start_timer(&timer, "timer", mark_timer, 0);
  uv_close(HANDLE(&async), NULL);
  uv_walk(test_loop(), mark_walked, "argument");
  STREQ(trace(), "idle async timer");
}

static void replace_walked(uv_handle_t* handle, void* unused) {
  (void) unused;
  mark(handle->data);
  uv_close(handle, NULL);
  if (handle == HANDLE(&timer)) start_async(&async, "new", NULL);
}

TEST(walk_skips_handles_made_during_it) {
  start_timer(&timer, "timer", mark_timer, 0);
  start_idle(&idle, "idle", mark_idle);
  uv_walk(test_loop(), replace_walked, NULL);
  step();
  uv_walk(test_loop(), mark_walked, "argument");
  STREQ(trace(), "timer idle new");
}

/* Whether `print` lists the handle with these flags and this type. */
static int is_printed(void (*print)(uv_loop_t*, FILE*), const char* label, void* handle) {
  char listing[1024] = "", line[128];
  FILE* stream = fopen("listing", "w+");
  print(NULL, stream);
  rewind(stream);
  CHECK(fread(listing, 1, sizeof(listing) - 1, stream) > 0);
  fclose(stream);
  /* mingw's own snprintf() does not write a pointer as the C runtime does. */
  UNIX_OR_WINDOWS(snprintf, _snprintf)(line, sizeof(line), "%-14s %p\n", label, handle);
  return strstr(listing, line) != NULL;
}

TEST(printing_lists_flags_type_and_address) {
  start_timer(&timer, "timer", mark_timer, 0);
  start_async(&async, "async", NULL);
  uv_unref(HANDLE(&async));
  OK(uv_idle_init(test_loop(), &idle));
  CHECK(is_printed(uv_print_all_handles, "[RA-] timer", &timer));
  CHECK(is_printed(uv_print_all_handles, "[-A-] async", &async));
  CHECK(is_printed(uv_print_all_handles, "[R--] idle", &idle));
  CHECK(is_printed(uv_print_active_handles, "[RA-] timer", &timer));
  CHECK(!is_printed(uv_print_active_handles, "[R--] idle", &idle));
}

TEST_DIFFERS(printing_shows_no_internal_handles, "libuv shows two") {
  FILE* listing = fopen("listing", "w");
  uv_print_all_handles(test_loop(), listing);
  EQ(ftell(listing), 0);
  fclose(listing);
}

TEST(fileno_needs_an_open_descriptor) {
  static uv_tcp_t tcp;
  uv_os_fd_t descriptor;
  OK(uv_timer_init(test_loop(), &timer));
  EQ(uv_fileno(HANDLE(&timer), &descriptor), UV_EINVAL);
  init_tcp(&tcp, "tcp");
  EQ(uv_fileno(HANDLE(&tcp), &descriptor), UV_EBADF);
  int socket_descriptor = socket(AF_INET, SOCK_STREAM, 0);
  OK(uv_tcp_open(&tcp, socket_descriptor));
  EQ(descriptor_of(&tcp), socket_descriptor);
#ifndef _WIN32
  EQ(uv_get_osfhandle(socket_descriptor), socket_descriptor);
  EQ(uv_open_osfhandle(socket_descriptor), socket_descriptor);
#endif
  uv_close(HANDLE(&tcp), NULL);
  EQ(uv_fileno(HANDLE(&tcp), &descriptor), UV_EBADF);
}

TEST(socket_buffer_sizes_are_read_with_zero_and_set_otherwise) {
  static uv_tcp_t tcp, unopened;
  int (*accessors[])(uv_handle_t*, int*) = {uv_send_buffer_size, uv_recv_buffer_size};
  OK(uv_tcp_init_ex(test_loop(), &tcp, AF_INET));
  init_tcp(&unopened, "unopened");
  OK(uv_timer_init(test_loop(), &timer));
  for (size_t i = 0; i < COUNT(accessors); i++) {
    int wanted = 10000 + 1000 * i, size = 0;
    OK(accessors[i](HANDLE(&tcp), &wanted));
    OK(accessors[i](HANDLE(&tcp), &size));
    EQ(size, UNIX_OR_WINDOWS(2 * wanted, wanted)); /* Linux doubles it. */
    EQ(accessors[i](HANDLE(&tcp), NULL), UV_EINVAL);
    EQ(accessors[i](NULL, &size), UV_EINVAL);
    EQ(accessors[i](HANDLE(&timer), &size), UV_ENOTSUP);
    EQ(accessors[i](HANDLE(&unopened), &size), UNIX_OR_WINDOWS(UV_EBADF, UV_ENOTSOCK));
  }
}
