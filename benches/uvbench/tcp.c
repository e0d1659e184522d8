/* TCP over 127.0.0.1. Both ends share one loop, which keeps the
 * scheduler out of the result. Every received byte is compared. */
#include "bench.h"

enum { MESSAGE = 64, MAX_WRITES = 64 };

/* One end of a connection. Write requests are reused round-robin. */
struct end {
  uv_tcp_t tcp;
  uv_connect_t connect;
  uv_shutdown_t shutdown;
  uv_write_t writes[MAX_WRITES];
  uint64_t writes_issued, writes_done, sent, received, ping_begun;
};

static struct end *clients, *servers;
static uv_tcp_t listener;
static struct sockaddr_in address;
static int accepted, connected, in_write;
static uint64_t ops;

static void start_listener(uv_connection_cb cb) {
  int size = sizeof(address);
  OK(uv_ip4_addr("127.0.0.1", 0, &address));
  OK(uv_tcp_init(loop, &listener));
  OK(uv_tcp_bind(&listener, (struct sockaddr*) &address, 0));
  OK(uv_listen((uv_stream_t*) &listener, 511, cb));
  OK(uv_tcp_getsockname(&listener, (struct sockaddr*) &address, &size));
}

static void dial(struct end* e, uv_connect_cb cb) {
  OK(uv_tcp_init(loop, &e->tcp));
  OK(uv_tcp_connect(&e->connect, &e->tcp, (struct sockaddr*) &address, cb));
}

static void on_pair_accepted(uv_stream_t* server, int status) {
  uv_tcp_t* tcp = &servers[accepted++].tcp;
  OK(status);
  OK(uv_tcp_init(loop, tcp));
  OK(uv_accept(server, (uv_stream_t*) tcp));
  OK(uv_tcp_nodelay(tcp, 1));
}

static void on_pair_connected(uv_connect_t* req, int status) {
  OK(status);
  OK(uv_tcp_nodelay((uv_tcp_t*) req->handle, 1));
  connected++;
}

/* Connects clients[i] to servers[i], runs `begin` on each client and times the
 * exchange until the clients have shut down and all ends are closed. */
static void run_pairs(int count, uv_read_cb client_read, uv_read_cb server_read,
                      void (*begin)(struct end*)) {
  clients = bench_alloc(count, sizeof(*clients));
  servers = bench_alloc(count, sizeof(*servers));
  start_listener(on_pair_accepted);
  for (int i = 0; i < count; i++) {
    dial(&clients[i], on_pair_connected);
    while (accepted <= i || connected <= i) uv_run(loop, UV_RUN_ONCE);
  }
  bench_close(&listener);
  for (int i = 0; i < count; i++) {
    OK(uv_read_start((uv_stream_t*) &clients[i].tcp, bench_offer_buffer, client_read));
    OK(uv_read_start((uv_stream_t*) &servers[i].tcp, bench_offer_buffer, server_read));
  }

  bench_start();
  for (int i = 0; i < count; i++) begin(&clients[i]);
  bench_run();
  bench_stop(ops);

  for (int i = 0; i < count; i++) {
    struct end *c = &clients[i], *s = &servers[i];
    CHECK(c->sent > 0 && c->sent == s->received && s->sent == c->received);
    CHECK(c->writes_done == c->writes_issued);
    CHECK(s->writes_done == s->writes_issued);
  }
  free(clients);
  free(servers);
}

static void send_bytes(struct end* e, size_t size, uv_write_cb cb) {
  uv_buf_t buf = uv_buf_init(pattern_at(e->sent), size);
  CHECK(e->writes_issued - e->writes_done < MAX_WRITES);
  e->sent += size;
  in_write = 1;
  OK(uv_write(&e->writes[e->writes_issued++ % MAX_WRITES],
              (uv_stream_t*) &e->tcp, &buf, 1, cb));
  in_write = 0;
}

static void on_written(uv_write_t* req, int status) {
  struct end* e = (struct end*) req->handle;
  CHECK(status == 0 && !in_write);
  CHECK(req == &e->writes[e->writes_done++ % MAX_WRITES]);
}

static void on_shutdown(uv_shutdown_t* req, int status) {
  (void) req;
  OK(status);
}

static void finish(struct end* e) {
  OK(uv_shutdown(&e->shutdown, (uv_stream_t*) &e->tcp, on_shutdown));
}

/* Verifies incoming bytes and closes the stream at end of file. */
static void on_data(uv_stream_t* stream, ssize_t n, const uv_buf_t* buf) {
  struct end* e = (struct end*) stream;
  if (n == UV_EOF) {
    bench_close(stream);
    return;
  }
  CHECK(n >= 0);
  if (n > 0) OK(memcmp(buf->base, pattern_at(e->received), n));
  e->received += n;
}

/* tcp_pingpong, tcp_echo_100: one op is a 64-byte round trip. */

static void send_ping(struct end* e) {
  e->ping_begun = latency_begin();
  send_bytes(e, MESSAGE, on_written);
}

static void on_ping(uv_stream_t* stream, ssize_t n, const uv_buf_t* buf) {
  on_data(stream, n, buf);
  if (n > 0) send_bytes((struct end*) stream, n, on_written);
}

static void on_pong(uv_stream_t* stream, ssize_t n, const uv_buf_t* buf) {
  struct end* e = (struct end*) stream;
  on_data(stream, n, buf);
  if (n <= 0 || e->received < e->sent) return;
  latency_end(e->ping_begun);
  if (bench_expired_at(++ops))
    finish(e);
  else
    send_ping(e);
}

BENCH(tcp_pingpong) {
  run_pairs(1, on_pong, on_ping, send_ping);
}

BENCH(tcp_echo_100) {
  run_pairs(bench_scaled(100), on_pong, on_ping, send_ping);
}

/* tcp_small_writes, tcp_bulk: one op is a write of 64 bytes or 64 KiB. Writes
 * go in bursts; the next starts when the last is completed and received. */

static int burst_writes, burst_size;

static void on_burst_written(uv_write_t* req, int status);

static void continue_bursts(struct end* e) {
  if (e->writes_done < e->writes_issued || servers[0].received < e->sent) return;
  if (ops > 0 && bench_expired()) {
    finish(e);
    return;
  }
  for (int i = 0; i < burst_writes; i++)
    send_bytes(e, burst_size, on_burst_written);
}

static void on_burst_written(uv_write_t* req, int status) {
  on_written(req, status);
  ops++;
  continue_bursts(&clients[0]);
}

static void on_burst_data(uv_stream_t* stream, ssize_t n, const uv_buf_t* buf) {
  on_data(stream, n, buf);
  if (n > 0) continue_bursts(&clients[0]);
}

static void run_bursts(int writes, int size) {
  burst_writes = writes;
  burst_size = size;
  run_pairs(1, on_data, on_burst_data, continue_bursts);
}

BENCH(tcp_small_writes) {
  run_bursts(MAX_WRITES, MESSAGE);
}

BENCH(tcp_bulk) {
  run_bursts(8, PATTERN_SPAN);
}

/* tcp_accept: one op is connect, accept, a one-byte greeting and a close, 16 in
 * flight. Clients close with a reset so that TIME_WAIT cannot use up ports. */

enum { DIALERS = 16 };

static uint64_t dials, resets;
static int dialers_left = DIALERS;

static void on_dialed(uv_connect_t* req, int status);

static void free_handle(uv_handle_t* handle) {
  free(handle);
}

static void on_reset(uv_stream_t* stream, ssize_t n, const uv_buf_t* buf) {
  (void) buf;
  if (n == 0) return;
  CHECK(n == UV_ECONNRESET);
  resets++;
  uv_close((uv_handle_t*) stream, free_handle);
}

static void greet(uv_stream_t* server, int status) {
  uv_tcp_t* tcp = bench_alloc(1, sizeof(*tcp));
  uv_buf_t greeting = uv_buf_init(pattern_at(0), 1);
  OK(status);
  OK(uv_tcp_init(loop, tcp));
  OK(uv_accept(server, (uv_stream_t*) tcp));
  CHECK(uv_try_write((uv_stream_t*) tcp, &greeting, 1) == 1);
  OK(uv_read_start((uv_stream_t*) tcp, bench_offer_buffer, on_reset));
}

static void redial(uv_handle_t* handle) {
  if (!bench_expired_at(++ops))
    dial((struct end*) handle, on_dialed);
  else if (--dialers_left == 0)
    bench_close(&listener);
}

static void on_greeting(uv_stream_t* stream, ssize_t n, const uv_buf_t* buf) {
  if (n == 0) return;
  CHECK(n == 1 && buf->base[0] == *pattern_at(0));
  OK(uv_tcp_close_reset((uv_tcp_t*) stream, redial));
}

static void on_dialed(uv_connect_t* req, int status) {
  OK(status);
  dials++;
  OK(uv_read_start(req->handle, bench_offer_buffer, on_greeting));
}

BENCH(tcp_accept) {
  clients = bench_alloc(DIALERS, sizeof(*clients));
  start_listener(greet);
  bench_start();
  for (int i = 0; i < DIALERS; i++) dial(&clients[i], on_dialed);
  bench_run();
  bench_stop(ops);
  CHECK(dials == ops && resets == ops);
  free(clients);
}
