/* An echo server on test_loop(), and clients that check every byte that comes back. */
#ifndef TRAFFIC_H
#define TRAFFIC_H

#include "load.h"
#include "streams.h"

/* A client's first byte, so that the server knows it too. */
enum fate { COMPLETES, CLIENT_RESETS, SERVER_RESETS, FATES };

struct client {
  uv_tcp_t tcp;
  uv_connect_t connect;
  uv_shutdown_t shutdown;
  enum fate fate;
  uint64_t seed;
  size_t length, received;
};

static struct {
  uv_tcp_t server;
  struct sockaddr_in address;
  long connected, accepted, open_ends, requests_in_flight, bytes_checked, ended[FATES];
} traffic;

struct parcel {
  uv_write_t write;
  char bytes[];
};

static inline char byte_of(const struct client* client, size_t offset) {
  return offset == 0 ? client->fate : scrambled(client->seed << 32 | offset, 256);
}

static inline void free_end(uv_handle_t* end) {
  traffic.open_ends--;
  free(end);
}

static inline void close_end(void* end) {
  if (!uv_is_closing(end)) uv_close(end, free_end);
}

/* A second callback for one request would free it twice. */
static inline void free_parcel(uv_write_t* write, int status) {
  CHECK(status == 0 || status == UV_ECANCELED || status == UV_ECONNRESET ||
        status == UNIX_OR_WINDOWS(UV_EPIPE, UV_ECONNABORTED));
  traffic.requests_in_flight--;
  free(write);
}

/* Splits it into up to six buffers, which is more than a request holds inline. */
static inline void send_parcel(uv_stream_t* stream, struct parcel* parcel, size_t size) {
  uv_buf_t buffers[6];
  size_t count = 1 + scrambled(size, COUNT(buffers));
  for (size_t i = 0; i < count; i++)
    buffers[i] = uv_buf_init(parcel->bytes + size * i / count, size * (i + 1) / count - size * i / count);
  OK(uv_write(&parcel->write, stream, buffers, count, free_parcel));
  traffic.requests_in_flight++;
}

static inline void close_after_echo(uv_shutdown_t* shutdown, int status) {
  (void) status;
  traffic.requests_in_flight--;
  close_end(shutdown->handle);
  free(shutdown);
}

static inline void echo(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  if (size == UV_EOF) {
    OK(uv_shutdown(malloc(sizeof(uv_shutdown_t)), stream, close_after_echo));
    traffic.requests_in_flight++;
  } else if (size < 0) {
    EQ(size, UV_ECONNRESET);
    close_end(stream);
  } else if (size > 0 && stream->data == NULL && buffer->base[0] == SERVER_RESETS) {
    OK(uv_tcp_close_reset((uv_tcp_t*) stream, free_end));
  } else if (size > 0) {
    struct parcel* parcel = malloc(sizeof(*parcel) + size);
    stream->data = "past its first byte";
    memcpy(parcel->bytes, buffer->base, size);
    send_parcel(stream, parcel, size);
  }
}

static inline void start_echoing(uv_stream_t* server, int status) {
  uv_tcp_t* end = malloc(sizeof(*end));
  OK(status);
  init_tcp(end, NULL);
  OK(uv_accept(server, STREAM(end)));
  OK(uv_read_start(STREAM(end), lend_buffer, echo));
  traffic.accepted++;
  traffic.open_ends++;
}

static inline void start_echo_server(void) {
  ignore_sigpipe();
  traffic.address = listen_on_loopback(&traffic.server, start_echoing);
}

static inline void check_echo(uv_stream_t* stream, ssize_t size, const uv_buf_t* buffer) {
  struct client* client = (struct client*) stream;
  for (ssize_t i = 0; i < size; i++, traffic.bytes_checked++)
    CHECK(buffer->base[i] == byte_of(client, client->received++));
  if (client->fate == CLIENT_RESETS && client->received > client->length / 2) {
    OK(uv_tcp_close_reset(&client->tcp, free_end));
  } else if (size >= 0) {
    return;
  } else if (client->fate == SERVER_RESETS) {
    /* If a write met the reset first, only the end is left to read. */
    CHECK(size == UV_ECONNRESET || size == UV_EOF);
    close_end(client);
  } else {
    EQ(size, UV_EOF);
    EQ(client->received, client->length);
    close_end(client);
  }
  traffic.ended[client->fate]++;
}

static inline void count_connected(uv_connect_t* connect, int status) {
  (void) connect;
  OK(status);
  traffic.requests_in_flight--;
  traffic.connected++;
}

/* One client in eight resets, and one in eight is reset. It frees itself after start_talking(). */
static inline struct client* connect_client(uint64_t seed, size_t longest) {
  struct client* client = calloc(1, sizeof(*client));
  client->seed = seed;
  client->fate = seed % 8 < FATES ? seed % 8 : COMPLETES;
  client->length = 1 + scrambled(seed, longest);
  init_tcp(&client->tcp, "client");
  OK(uv_tcp_connect(&client->connect, &client->tcp, ADDRESS(&traffic.address), count_connected));
  traffic.requests_in_flight++;
  traffic.open_ends++;
  return client;
}

static inline void count_shutdown(uv_shutdown_t* shutdown, int status) {
  (void) shutdown;
  OK(status);
  traffic.requests_in_flight--;
}

static inline void start_talking(struct client* client) {
  OK(uv_read_start(STREAM(client), lend_buffer, check_echo));
  for (size_t sent = 0; sent < client->length;) {
    size_t size = 1 + scrambled(client->seed + sent, client->length - sent);
    struct parcel* parcel = malloc(sizeof(*parcel) + size);
    for (size_t i = 0; i < size; i++) parcel->bytes[i] = byte_of(client, sent++);
    send_parcel(STREAM(client), parcel, size);
  }
  if (client->fate != COMPLETES) return;
  OK(uv_shutdown(&client->shutdown, STREAM(client), count_shutdown));
  traffic.requests_in_flight++;
}

/* Has `count` connections open at once, then lets them all talk to their end. */
static inline void run_clients(long count, size_t longest) {
  enum { WITHIN_BACKLOG = 100 };
  struct client** clients = calloc(count, sizeof(*clients));
  long first = traffic.connected;
  for (long i = 0; i < count; i++) {
    clients[i] = connect_client(first + i, longest);
    RUN_UNTIL(first + i - traffic.accepted < WITHIN_BACKLOG);
  }
  RUN_UNTIL(traffic.connected == first + count && traffic.accepted == first + count);
  EQ(traffic.open_ends, 2 * count);
  for (long i = 0; i < count; i++) start_talking(clients[i]);
  free(clients);
  RUN_UNTIL(traffic.open_ends == 0);
  EQ(traffic.requests_in_flight, 0);
  EQ(traffic.ended[COMPLETES] + traffic.ended[CLIENT_RESETS] + traffic.ended[SERVER_RESETS], first + count);
}

#endif
