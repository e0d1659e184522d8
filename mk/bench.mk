# Benchmarks beside the real libuv. `make bench` runs every section and `make bench-SECTION` one;
# BENCH=regex selects rows by name. A section fails if one of its rows misses its target.

BENCH_SECTIONS := compare pause rivals latency growth spinning jobs
BENCH_TARGETS := $(addprefix bench-,$(BENCH_SECTIONS))
BENCH_HARNESS := $(wildcard benches/harness/*)

# Recipes read the pattern from the environment, so that neither make nor the shell interprets it.
override BENCH := $(value BENCH)
export BENCH

# Sections must not disturb each other, and a miss in one must not hide the rest.
ifneq ($(filter bench bench-%,$(MAKECMDGOALS)),)
.NOTPARALLEL:
MAKEFLAGS += --keep-going
endif

.PHONY: bench bench-chart $(BENCH_TARGETS)

bench: $(BENCH_TARGETS)

$(BENCH_TARGETS): bench-%: $(LIBRARY) reference
	@$(if $(BENCH_PACKAGES),programs/apt-install $(BENCH_PACKAGES))
	@$(REFERENCE)/bin/python benches/$*.py $(REFERENCE) $(LIBRARY) build/bench -- "$$BENCH"

bench-compare bench-rivals bench-latency bench-growth bench-spinning: build/bench/uvbench
bench-pause: build/bench/timer_pause
bench-rivals: $(addprefix build/bench/rival-,libev libevent epoll)
bench-latency: BENCH_PACKAGES := linux-perf
bench-jobs: BENCH_PACKAGES := wrk
bench-jobs: | build/bench

# Redraws the chart from the figures that bench-compare saved.
bench-chart: reference
	$(REFERENCE)/bin/python benches/chart.py build/bench/compare.tsv docs/performance.svg

build/bench:
	mkdir -p $@

BENCH_CC = $(CC) -O2 -D_GNU_SOURCE $(WARNINGS) $(filter %.c,$^) -o $@

# One binary, built against the real libuv, runs on both libraries: LD_PRELOAD chooses.
BENCH_LIBUV = -I$(REFERENCE)/include -L$(REFERENCE)/lib -luv -pthread

build/bench/uvbench: $(wildcard benches/uvbench/*) $(BENCH_HARNESS) | build/bench reference
	$(BENCH_CC) $(BENCH_LIBUV)

build/bench/timer_pause: benches/timer_pause.c $(BENCH_HARNESS) | build/bench reference
	$(BENCH_CC) $(BENCH_LIBUV)

RIVAL_ECHO := $(addprefix benches/rivals/,main.c echo.c echo.h) $(BENCH_HARNESS)
RIVAL_CHURN := $(addprefix benches/rivals/,churn.c churn.h)

build/bench/rival-epoll: benches/rivals/epoll.c $(RIVAL_ECHO) | build/bench
	$(BENCH_CC)

build/bench/rival-libev: benches/rivals/libev.c $(RIVAL_ECHO) $(RIVAL_CHURN) | build/bench
	@programs/apt-install libev-dev
	$(BENCH_CC) -lev

build/bench/rival-libevent: benches/rivals/libevent.c $(RIVAL_ECHO) $(RIVAL_CHURN) | build/bench
	@programs/apt-install libevent-dev
	$(BENCH_CC) -levent_core
