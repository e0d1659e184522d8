#include "echo.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MESSAGE = 64 };

char echo_space[PATTERN_SPAN];

static uint64_t ops;
static int clients_left;

static ssize_t write_directly(struct end* end, char* bytes, ssize_t size) {
  return write(end->fd, bytes, size);
}

static void send_bytes(struct end* end, ssize_t size, echo_writer writer) {
  CHECK(writer(end, pattern_at(end->sent), size) == size);
  end->sent += size;
}

bool echo_on_bytes(struct end* end, ssize_t size, echo_writer writer) {
  CHECK(size > 0);
  OK(memcmp(echo_space, pattern_at(end->received), size));
  end->received += size;
  if (!end->is_client) {
    send_bytes(end, size, writer);
  } else if (end->received == end->sent) {
    if (bench_expired_at(++ops)) return --clients_left > 0;
    send_bytes(end, MESSAGE, writer);
  }
  return true;
}

bool echo_on_readable(struct end* end) {
  return echo_on_bytes(end, read(end->fd, echo_space, sizeof(echo_space)), write_directly);
}

static struct end end_of(int fd, bool is_client) {
  int on = 1;
  OK(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
  OK(ioctl(fd, FIONBIO, &on));
  return (struct end){.fd = fd, .is_client = is_client};
}

/* Connects clients[i] to servers[i]. */
static void connect_pairs(struct end* clients, struct end* servers, int count) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof(address);
  int listener = socket(AF_INET, SOCK_STREAM, 0);

  OK(bind(listener, (struct sockaddr*) &address, size));
  OK(listen(listener, 1));
  OK(getsockname(listener, (struct sockaddr*) &address, &size));
  for (int i = 0; i < count; i++) {
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    OK(connect(fd, (struct sockaddr*) &address, size));
    clients[i] = end_of(fd, true);
    servers[i] = end_of(accept(listener, NULL, NULL), false);
  }
  OK(close(listener));
}

static void run_pairs(int count) {
  struct end* ends = bench_alloc(2 * count, sizeof(*ends));
  struct end *clients = ends, *servers = ends + count;

  connect_pairs(clients, servers, count);
  clients_left = count;

  bench_start();
  for (int i = 0; i < count; i++) send_bytes(&clients[i], MESSAGE, write_directly);
  rival_echo(ends, 2 * count);
  bench_stop(ops);

  for (int i = 0; i < count; i++)
    CHECK(clients[i].sent == servers[i].received && servers[i].sent == clients[i].received);
  for (int i = 0; i < 2 * count; i++) OK(close(ends[i].fd));
  free(ends);
}

BENCH(tcp_pingpong) {
  run_pairs(1);
}

BENCH(tcp_echo_100) {
  run_pairs(bench_scaled(100));
}
