/* Self-verifying benchmarks over the public libuv API. */
#ifndef BENCH_H
#define BENCH_H

#include <uv.h>

#include "../harness/harness.h"
#include "../harness/latency.h"

extern uv_loop_t* loop;

void bench_close(void* handle);
void bench_run(void); /* Runs `loop` until nothing is left to do. */
void bench_offer_buffer(uv_handle_t* handle, size_t hint, uv_buf_t* buf);

#endif
