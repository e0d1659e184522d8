# The C tests, the Rust unit tests, and the check that the committed headers are current.

.PHONY: test-c test-plain test-writers test-one-core test-rust test-headers lint clippy clippy-kqueue

HARNESS := $(wildcard c_tests/harness/*)
TEST_FLAGS := -D_GNU_SOURCE -O1 -g $(WARNINGS) -Ic_tests/harness
TEST_LIBS ?= -lutil

# TOPICS selects programs: make test-c TOPICS="timer tcp".
TOPICS ?= $(patsubst c_tests/%,%,$(basename $(C_TEST_SOURCES)))
C_TESTS := $(TOPICS:%=$(BUILD)/c_tests/%$(EXE))

test: test-headers test-rust test-c test-plain $(if $(filter linux,$(SYSTEM)),test-one-core)

# RUNNER, such as valgrind or qemu, wraps each program.
RUN_EACH = @failed=0; for program in $^; do $(RUNNER) $$program || failed=1; done; exit $$failed

test-c: $(C_TESTS)
	$(RUN_EACH)

# GYRE_PLAIN=1 turns every shortcut off.
test-plain: RUNNER = env GYRE_PLAIN=1
test-plain: $(C_TESTS)
	$(RUN_EACH)

# The tests in which streams matter, with writer threads on.
test-programs: test-writers
test-writers: RUNNER = env GYRE_WRITER_THREADS=2
test-writers: $(filter $(addprefix $(BUILD)/c_tests/,tcp_% stream_% pipe_ipc load_% fault_% loop_fork),$(C_TESTS))
	$(RUN_EACH)

# The pool waits differently on a single core.
test-one-core: RUNNER = taskset -c $(shell awk '/^Cpus_allowed_list/ { print $$2 + 0 }' /proc/self/status)
test-one-core: $(addprefix $(BUILD)/c_tests/,async pool pool_exit gyre_pool load_jobs)
	$(RUN_EACH)

# The other crates are for Linux.
RUST_PACKAGES := $(if $(filter linux,$(SYSTEM)),--workspace,--package gyre)

# Every test selects the same packages. Another selection would change the dependencies' features, and rebuild them.
CARGO_TEST_FLAGS = --locked --target-dir $(BUILD)/cargo $(RUST_PACKAGES)

test-rust:
	$(CARGO) test $(CARGO_TEST_FLAGS)

test-headers:
	@mkdir -p $(BUILD)/include
	$(CARGO) run --locked --quiet --target-dir $(BUILD)/cargo --package gyre-headers -- $(BUILD)/include $(BUILD)/api.md
	@diff -u docs/api.md $(BUILD)/api.md || { echo "docs/api.md is stale: run 'make headers'"; exit 1; }
	@for header in $$(cd $(BUILD)/include && find . -name '*.h'); do \
	  diff -u include/$$header $(BUILD)/include/$$header || { echo "include/ is stale: run 'make headers'"; exit 1; }; \
	done

lint: clippy $(if $(filter linux,$(SYSTEM)),clippy-kqueue)
	$(CARGO) fmt --all --check

clippy:
	$(CARGO) clippy --locked --target-dir $(CARGO_DIRECTORY) $(TARGET:%=--target %) $(RUST_PACKAGES) --all-targets \
	  -- -D warnings

# It links nothing, so it needs no libkqueue.
clippy-kqueue:
	$(CARGO) clippy --locked --target-dir $(CARGO_DIRECTORY) --package gyre --features kqueue --all-targets -- -D warnings

$(BUILD)/c_tests/harness.o: c_tests/harness/test.c $(HARNESS) $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) $(CFLAGS) -Iinclude -c $< -o $@

$(BUILD)/c_tests/%$(EXE): c_tests/%.c $(BUILD)/c_tests/harness.o | $(LIBRARY)
	$(CC) $(TEST_FLAGS) $(CFLAGS) -Iinclude $^ -o $@ $(LINK_GYRE) $(SYSTEM_LIBS) $(TEST_LIBS)

$(BUILD)/c_tests/%$(EXE): c_tests/%.cc $(BUILD)/c_tests/harness.o | $(LIBRARY)
	$(CXX) $(TEST_FLAGS) $(CFLAGS) -Iinclude $^ -o $@ $(LINK_GYRE)
