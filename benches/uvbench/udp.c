/* udp_pingpong: one op is a 64-byte round trip between unconnected sockets on one loop. */
#include "bench.h"

enum { MESSAGE = 64 };

static uv_udp_t udp[2];
static struct sockaddr_in udp_address[2];
static uint64_t datagrams_sent, datagrams_done, datagrams_received, ops;

static void on_datagram_sent(uv_udp_send_t* req, int status) {
  OK(status);
  datagrams_done++;
  free(req);
}

static void send_datagram(void) {
  int from = datagrams_sent % 2;
  uv_buf_t buf = uv_buf_init(pattern_at(datagrams_sent++), MESSAGE);
  uv_udp_send_t* req = malloc(sizeof(*req));
  CHECK(req != NULL);
  OK(uv_udp_send(req, &udp[from], &buf, 1,
                 (struct sockaddr*) &udp_address[!from], on_datagram_sent));
}

static void on_datagram(uv_udp_t* handle, ssize_t n, const uv_buf_t* buf,
                        const struct sockaddr* sender, unsigned flags) {
  int from = datagrams_received % 2;
  if (n == 0 && sender == NULL) return; /* Nothing more to read. */
  CHECK(n == MESSAGE && flags == 0 && handle == &udp[!from]);
  CHECK(((struct sockaddr_in*) sender)->sin_port == udp_address[from].sin_port);
  OK(memcmp(buf->base, pattern_at(datagrams_received++), MESSAGE));
  if (from == 1 && bench_expired_at(++ops)) {
    OK(uv_udp_recv_stop(&udp[0]));
    OK(uv_udp_recv_stop(&udp[1]));
  } else {
    send_datagram();
  }
}

BENCH(udp_pingpong) {
  for (int i = 0; i < 2; i++) {
    struct sockaddr* name = (struct sockaddr*) &udp_address[i];
    int size = sizeof(udp_address[i]);
    OK(uv_ip4_addr("127.0.0.1", 0, &udp_address[i]));
    OK(uv_udp_init(loop, &udp[i]));
    OK(uv_udp_bind(&udp[i], name, 0));
    OK(uv_udp_getsockname(&udp[i], name, &size));
    OK(uv_udp_recv_start(&udp[i], bench_offer_buffer, on_datagram));
  }

  bench_start();
  send_datagram();
  bench_run();
  bench_stop(ops);
  CHECK(datagrams_done == datagrams_sent && datagrams_received == datagrams_sent);
  bench_close(&udp[0]);
  bench_close(&udp[1]);
  bench_run();
}
