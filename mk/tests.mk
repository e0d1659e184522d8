# The C tests, the Rust unit tests, and the check that the committed headers are current.

.PHONY: test-c test-rust test-headers lint

HARNESS := $(wildcard c_tests/harness/*)
TEST_FLAGS := -D_GNU_SOURCE -O1 -g $(WARNINGS) -Ic_tests/harness

# TOPICS selects programs: make test-c TOPICS="timer tcp".
TOPICS ?= $(basename $(notdir $(C_TEST_SOURCES)))
C_TESTS := $(TOPICS:%=$(BUILD)/c_tests/%)

test: test-headers test-rust test-c

# RUNNER, such as valgrind or qemu, wraps each program.
test-c: $(C_TESTS)
	@failed=0; for program in $^; do $(RUNNER) $$program || failed=1; done; exit $$failed

test-rust:
	$(CARGO) test --locked --target-dir $(BUILD)/cargo --workspace

test-headers:
	@mkdir -p $(BUILD)/include
	$(CARGO) run --locked --quiet --target-dir $(BUILD)/cargo --package gyre-headers -- $(BUILD)/include
	@for header in $(BUILD)/include/*.h; do \
	  diff -u include/$${header##*/} $$header || { echo "include/ is stale: run 'make headers'"; exit 1; }; \
	done

lint:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --target-dir $(BUILD)/cargo --workspace --all-targets -- -D warnings

$(BUILD)/c_tests/harness.o: c_tests/harness/test.c $(HARNESS) $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) $(CFLAGS) -Iinclude -c $< -o $@

$(BUILD)/c_tests/%: c_tests/%.c $(BUILD)/c_tests/harness.o | $(LIBRARY)
	$(CC) $(TEST_FLAGS) $(CFLAGS) -Iinclude $^ -o $@ $(LINK_GYRE) $(SYSTEM_LIBS) -lutil

$(BUILD)/c_tests/%: c_tests/%.cc $(BUILD)/c_tests/harness.o | $(LIBRARY)
	$(CXX) $(TEST_FLAGS) $(CFLAGS) -Iinclude $^ -o $@ $(LINK_GYRE)
