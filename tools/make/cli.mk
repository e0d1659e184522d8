# The `gyre` command.

COMMAND := $(BUILD)/bin/gyre

.PHONY: cli

all: cli

cli: $(COMMAND) $(LIBRARY)

# The library's whole-program optimisation would take minutes here, and gain nothing.
COMMAND_PROFILE = $(PROFILE:release=command)
COMMAND_OUTPUT = $(BUILD)/cargo/$(TARGET:%=%/)$(COMMAND_PROFILE:dev=debug)/gyre

$(COMMAND): FORCE
	@$(subst --profile $(PROFILE),--profile $(COMMAND_PROFILE),$(CARGO_BUILD)) --package gyre-cli
	@mkdir -p $(@D)
	@cmp -s $(COMMAND_OUTPUT) $@ || install $(COMMAND_OUTPUT) $@

# Its tests. The unit tests and the fuzz test are part of test-rust.

.PHONY: test-cli test-cli-programs lint-cli

test: test-cli
test-programs: test-cli-programs
lint: lint-cli

CLI_CARGO_FLAGS = $(CARGO_TEST_FLAGS) --test command
# Under nohup or in the background, make starts with signals ignored that the tests send.
CLI_TEST = env --default-signal GYRE_BUILD="$(abspath $(BUILD))" $(CARGO) test $(CLI_CARGO_FLAGS) --

test-cli: cli $(addprefix $(BUILD)/cli/,subject static built-in)
	$(CLI_TEST) --skip programs::

test-cli-programs: cli reference official-nodes
	@tools/apt-install tmux
	GYRE_NODE="$(abspath $(REFERENCE))/bin/node" $(CLI_TEST) programs::

lint-cli:
	$(CARGO) clippy $(CLI_CARGO_FLAGS) -- -D warnings

$(BUILD)/cli/subject: crates/cli/tests/subject.c $(HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) -g -D_GNU_SOURCE $(WARNINGS) -Wno-unused-parameter -Iinclude $< -o $@ $(LINK_GYRE) -lutil

$(BUILD)/cli/static: LINKING := -static
$(BUILD)/cli/static $(BUILD)/cli/built-in: crates/cli/tests/built_in.c
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) $(LINKING) $< -o $@

bench-monitor: $(COMMAND) official-nodes $(BUILD)/bench/monitor_memory

$(BUILD)/bench/monitor_memory: benches/monitor_memory.c | $(BUILD)/bench reference
	$(BENCH_CC) $(BENCH_LIBUV)
