/* Name lookups through a mock resolver, which this program puts in place of the C library's. */
#include <errno.h>
#include <stdatomic.h>

#include "test.h"

static int answer = EAI_NONAME;
static char asked[512];
static atomic_int stalling, stalled;

static int resolve(const char* host) {
  if (stalling) {
    stalled++;
    while (stalling) usleep(1000);
  } else {
    snprintf(asked, sizeof(asked), "%s", host);
  }
  errno = EMFILE;
  return answer;
}

int getaddrinfo(const char* host, const char* service, const struct addrinfo* hints,
                struct addrinfo** found) {
  (void) service, (void) hints, (void) found;
  return resolve(host);
}

int getnameinfo(const struct sockaddr* address, socklen_t size, char* host, socklen_t host_size,
                char* service, socklen_t service_size, int flags) {
  (void) address, (void) size, (void) host, (void) host_size, (void) service, (void) service_size;
  (void) flags;
  return resolve("");
}

static const struct sockaddr ANYWHERE = {.sa_family = AF_INET};
static int failures, last_status;

static void on_no_addresses(uv_getaddrinfo_t* request, int status, struct addrinfo* found) {
  CHECK(found == NULL && request->addrinfo == NULL);
  failures++;
  last_status = status;
}

static void on_no_name(uv_getnameinfo_t* request, int status, const char* host, const char* service) {
  (void) request;
  CHECK(host == NULL && service == NULL);
  failures++;
  last_status = status;
}

static int look_up(const char* host) {
  uv_getaddrinfo_t request;
  return uv_getaddrinfo(NULL, &request, NULL, host, NULL, NULL);
}

static void check_translation(int code, int want) {
  uv_getaddrinfo_t forward;
  uv_getnameinfo_t reverse;
  answer = code;
  EQ(look_up("host"), want);
  EQ(uv_getnameinfo(test_loop(), &reverse, NULL, &ANYWHERE, 0), want);
  failures = 0;
  OK(uv_getaddrinfo(test_loop(), &forward, on_no_addresses, "host", NULL, NULL));
  run_loop();
  EQ(last_status, want);
  OK(uv_getnameinfo(test_loop(), &reverse, on_no_name, &ANYWHERE, 0));
  run_loop();
  EQ(last_status, want);
  EQ(failures, 2);
}

TEST(resolver_errors_get_libuv_codes) {
  check_translation(EAI_ADDRFAMILY, UV_EAI_ADDRFAMILY);
  check_translation(EAI_AGAIN, UV_EAI_AGAIN);
  check_translation(EAI_BADFLAGS, UV_EAI_BADFLAGS);
  check_translation(EAI_CANCELED, UV_EAI_CANCELED);
  check_translation(EAI_FAIL, UV_EAI_FAIL);
  check_translation(EAI_FAMILY, UV_EAI_FAMILY);
  check_translation(EAI_MEMORY, UV_EAI_MEMORY);
  check_translation(EAI_NODATA, UV_EAI_NODATA);
  check_translation(EAI_NONAME, UV_EAI_NONAME);
  check_translation(EAI_OVERFLOW, UV_EAI_OVERFLOW);
  check_translation(EAI_SERVICE, UV_EAI_SERVICE);
  check_translation(EAI_SOCKTYPE, UV_EAI_SOCKTYPE);
  check_translation(EAI_SYSTEM, UV_EMFILE);
}

TEST_DIFFERS(an_unknown_resolver_error_is_a_failure, "libuv aborts") {
  check_translation(EAI_IDN_ENCODE, UV_EAI_FAIL);
}

TEST(the_resolver_is_asked_in_punycode) {
  EQ(look_up("Smörgås。example"), UV_EAI_NONAME);
  STREQ(asked, "xn--Smrgs-pra0j.example");
}

TEST(hosts_may_have_255_bytes) {
  char host[300] = "";
  for (size_t length = 1; length < sizeof(host); length++) {
    host[length - 1] = 'a';
    EQ(look_up(host), length <= 255 ? UV_EAI_NONAME : UV_EINVAL);
    EQ(strlen(asked), length <= 255 ? length : 255);
  }
}

TEST(bad_arguments_are_refused_at_once) {
  uv_getaddrinfo_t forward;
  uv_getnameinfo_t reverse;
  struct sockaddr local = {.sa_family = AF_UNIX};
  EQ(uv_getaddrinfo(test_loop(), &forward, on_no_addresses, NULL, NULL, NULL), UV_EINVAL);
  EQ(uv_getaddrinfo(test_loop(), &forward, on_no_addresses, "", "80", NULL), UV_EINVAL);
  EQ(uv_getaddrinfo(test_loop(), &forward, on_no_addresses, "caf\xe9", NULL, NULL), UV_EINVAL);
  EQ(uv_getaddrinfo(test_loop(), NULL, on_no_addresses, "host", NULL, NULL), UV_EINVAL);
  EQ(uv_getnameinfo(test_loop(), &reverse, on_no_name, NULL, 0), UV_EINVAL);
  EQ(uv_getnameinfo(test_loop(), &reverse, on_no_name, &local, 0), UV_EINVAL);
  EQ(uv_getnameinfo(test_loop(), NULL, on_no_name, &ANYWHERE, 0), UV_EINVAL);
  OK(uv_loop_alive(test_loop()));
}

TEST_DIFFERS(every_malformed_host_is_refused, "libuv decodes some bad continuation bytes") {
  EQ(look_up("\xe2zz"), UV_EINVAL);
}

/* Starts more lookups than the pool has threads, and waits until its two for lookups are stuck. */
static void stall_lookups(void) {
  static uv_getaddrinfo_t forward[4];
  static uv_getnameinfo_t reverse[4];
  OK(setenv("UV_THREADPOOL_SIZE", "4", 1));
  stalling = 1;
  for (size_t i = 0; i < COUNT(forward); i++) {
    OK(uv_getaddrinfo(test_loop(), &forward[i], on_no_addresses, "host", NULL, NULL));
    OK(uv_getnameinfo(test_loop(), &reverse[i], on_no_name, &ANYWHERE, 0));
  }
  while (stalled < 2) usleep(1000);
}

static void on_stat(uv_fs_t* request) {
  OK(request->result);
  uv_fs_req_cleanup(request);
  EQ(stalled, 2);
  stalling = 0;
}

TEST(stalled_lookups_leave_threads_for_files) {
  uv_fs_t request;
  stall_lookups();
  OK(uv_fs_stat(test_loop(), &request, ".", on_stat));
  run_loop();
  EQ(failures, 8);
}

static void note_stalled(uv_fs_t* request) {
  uv_fs_req_cleanup(request);
  /* Long enough for a third lookup to start, if one may. */
  uv_sleep(20);
  EQ(stalled, 2);
  stalling = 0;
}

TEST(lookups_get_the_larger_half_of_an_odd_pool) {
  uv_getaddrinfo_t lookups[3];
  uv_fs_t request;
  OK(setenv("UV_THREADPOOL_SIZE", "3", 1));
  stalling = 1;
  for (size_t i = 0; i < COUNT(lookups); i++)
    OK(uv_getaddrinfo(test_loop(), &lookups[i], on_no_addresses, "host", NULL, NULL));
  while (stalled < 2) usleep(1000);
  OK(uv_fs_stat(test_loop(), &request, ".", note_stalled));
  run_loop();
  EQ(failures, 3);
}

TEST(waiting_lookups_can_be_cancelled) {
  uv_getaddrinfo_t forward;
  uv_getnameinfo_t reverse;
  stall_lookups();
  OK(uv_getaddrinfo(test_loop(), &forward, on_no_addresses, "host", "80", NULL));
  OK(uv_getnameinfo(test_loop(), &reverse, on_no_name, &ANYWHERE, 0));
  OK(uv_cancel((uv_req_t*) &forward));
  while (failures < 1) uv_run(test_loop(), UV_RUN_ONCE);
  EQ(last_status, UV_EAI_CANCELED);
  OK(uv_cancel((uv_req_t*) &reverse));
  while (failures < 2) uv_run(test_loop(), UV_RUN_ONCE);
  EQ(last_status, UV_EAI_CANCELED);
  stalling = 0;
  run_loop();
  EQ(failures, 10);
}
