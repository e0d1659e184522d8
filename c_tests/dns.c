/* Name lookups through the system's resolver, in a network that has no name server. */
#include "network.h"

#ifdef _WIN32
#define LINK_LOCAL "fe80::1" /* Wine names a zone, where Windows numbers it. */
#else
#define LINK_LOCAL "fe80::1%lo"
#endif

static const struct addrinfo NUMERIC = {
    .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_family = AF_INET, .ai_socktype = SOCK_DGRAM};

static void check_and_free(struct addrinfo* found) {
  struct sockaddr_in want;
  OK(uv_ip4_addr("127.0.0.1", 53, &want));
  CHECK(found->ai_socktype == SOCK_DGRAM && found->ai_next == NULL);
  OK(memcmp(found->ai_addr, &want, sizeof(want)));
  uv_freeaddrinfo(found);
}

static void on_addresses(uv_getaddrinfo_t* request, int status, struct addrinfo* found) {
  OK(status);
  CHECK(request->addrinfo == found && request->loop == test_loop() && request->type == UV_GETADDRINFO);
  check_and_free(found);
  mark(request->data);
  free(request);
}

TEST(a_lookup_copies_its_arguments) {
  char host[] = "127.0.0.1", service[] = "53";
  struct addrinfo hints = NUMERIC;
  uv_getaddrinfo_t* request = malloc(sizeof(*request));
  enter_private_network();
  request->data = "found";
  OK(uv_getaddrinfo(test_loop(), request, on_addresses, host, service, &hints));
  host[0] = service[0] = 'x';
  hints.ai_family = AF_INET6;
  STREQ(trace(), "");
  run_loop();
  STREQ(trace(), "found");
}

TEST(a_lookup_without_a_callback_is_synchronous_and_needs_no_loop) {
  uv_getaddrinfo_t request;
  enter_private_network();
  OK(uv_getaddrinfo(NULL, &request, NULL, NULL, "53", &NUMERIC));
  check_and_free(request.addrinfo);
  EQ(uv_getaddrinfo(test_loop(), &request, NULL, "not-a-number", NULL, &NUMERIC), UV_EAI_NONAME);
  CHECK(request.addrinfo == NULL && request.loop == test_loop());
  uv_freeaddrinfo(request.addrinfo);
  OK(uv_loop_alive(test_loop()));
}

static void on_name(uv_getnameinfo_t* request, int status, const char* host, const char* service) {
  OK(status);
  CHECK(host == request->host && service == request->service && request->type == UV_GETNAMEINFO);
  mark(host);
  mark(service);
}

TEST(an_address_is_named) {
  uv_getnameinfo_t request;
  struct sockaddr_in four;
  struct sockaddr_in6 six;
  int flags = NI_NUMERICHOST | NI_NUMERICSERV;
  enter_private_network();
  OK(uv_ip6_addr(LINK_LOCAL, 443, &six));
  OK(uv_getnameinfo(test_loop(), &request, on_name, (struct sockaddr*) &six, flags));
  memset(&six, 0, sizeof(six));
  run_loop();
  STREQ(trace(), LINK_LOCAL " 443");

  OK(uv_ip4_addr("127.0.0.9", 80, &four));
  OK(uv_getnameinfo(test_loop(), &request, NULL, (struct sockaddr*) &four, flags));
  STREQ(request.host, "127.0.0.9");
  STREQ(request.service, "80");
  OK(uv_loop_alive(test_loop()));
}
