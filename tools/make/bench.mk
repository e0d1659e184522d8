# Benchmarks beside the real libuv. `make bench` runs every section and `make bench-SECTION` one;
# BENCH=regex selects rows by name. A section fails if one of its rows misses its target.

BENCH_SECTIONS := compare pause rivals latency growth spinning jobs writers go python chains fairness monitor startup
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

$(BENCH_TARGETS): bench-%: $(LIBRARY) reference libuv
	@$(if $(BENCH_PACKAGES),tools/apt-install $(BENCH_PACKAGES))
	@$(REFERENCE)/bin/python benches/$*.py $(REFERENCE) $(LIBUV) $(LIBRARY) $(BUILD)/bench -- "$$BENCH"

bench-compare bench-rivals bench-latency bench-growth bench-spinning: $(BUILD)/bench/uvbench
bench-chains bench-fairness: $(BUILD)/bench/scheduling
bench-pause: $(BUILD)/bench/timer_pause
bench-rivals: $(addprefix $(BUILD)/bench/rival-,libev libevent epoll gyre)
bench-latency: BENCH_PACKAGES := linux-perf
bench-jobs bench-writers: BENCH_PACKAGES := wrk
bench-jobs bench-writers: | $(BUILD)/bench $(BUILD)/node/24/bin/node

# Redraws the chart from the figures that bench-compare saved.
bench-chart: reference
	$(REFERENCE)/bin/python benches/chart.py $(BUILD)/bench/compare.tsv docs/performance.svg

$(BUILD)/bench:
	mkdir -p $@

BENCH_CC = $(CC) -O2 -D_GNU_SOURCE $(WARNINGS) $(filter %.c,$^) -o $@

# One binary, built against the real libuv, runs on both libraries: LD_PRELOAD chooses.
BENCH_LIBUV = -I$(REFERENCE)/include -L$(REFERENCE)/lib -luv -pthread

$(BUILD)/bench/uvbench: $(wildcard benches/uvbench/*) $(BENCH_HARNESS) | $(BUILD)/bench reference
	$(BENCH_CC) $(BENCH_LIBUV)

$(BUILD)/bench/timer_pause: benches/timer_pause.c $(BENCH_HARNESS) | $(BUILD)/bench reference
	$(BENCH_CC) $(BENCH_LIBUV)

$(BUILD)/bench/scheduling: benches/scheduling.c $(wildcard examples/support/*) $(BENCH_HARNESS) $(HEADERS) \
  | $(BUILD)/bench $(LIBRARY)
	$(BENCH_CC) -Iinclude $(LINK_GYRE)

RIVAL_ECHO := $(addprefix benches/rivals/,main.c echo.c echo.h) $(BENCH_HARNESS)
RIVAL_CHURN := $(addprefix benches/rivals/,churn.c churn.h)

$(BUILD)/bench/rival-epoll: benches/rivals/epoll.c $(RIVAL_ECHO) | $(BUILD)/bench
	$(BENCH_CC)

$(BUILD)/bench/rival-gyre: benches/rivals/gyre.c $(RIVAL_ECHO) | $(BUILD)/bench reference
	$(BENCH_CC) $(BENCH_LIBUV)

$(BUILD)/bench/rival-libev: benches/rivals/libev.c $(RIVAL_ECHO) $(RIVAL_CHURN) | $(BUILD)/bench
	@tools/apt-install libev-dev
	$(BENCH_CC) -lev

$(BUILD)/bench/rival-libevent: benches/rivals/libevent.c $(RIVAL_ECHO) $(RIVAL_CHURN) | $(BUILD)/bench
	@tools/apt-install libevent-dev
	$(BENCH_CC) -levent_core
