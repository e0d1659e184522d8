# The `gyre` command.

COMMAND := $(BUILD)/bin/gyre

.PHONY: cli

all: cli

cli: $(COMMAND) $(LIBRARY)

$(COMMAND): FORCE
	@$(CARGO_BUILD) --package gyre-cli
	@mkdir -p $(@D)
	@cmp -s $(CARGO_OUTPUT)/gyre $@ || install $(CARGO_OUTPUT)/gyre $@

# Its tests. The unit tests and the fuzz test are part of test-rust.

.PHONY: test-cli test-cli-programs lint-cli

test: test-cli
test-programs: test-cli-programs
lint: lint-cli

CLI_CARGO_FLAGS = --locked --target-dir $(BUILD)/cargo --package gyre-cli --test command
# Under nohup or in the background, make starts with signals ignored that the tests send.
CLI_TEST = env --default-signal GYRE_BUILD="$(abspath $(BUILD))" $(CARGO) test $(CLI_CARGO_FLAGS) --

test-cli: cli $(addprefix $(BUILD)/cli/,subject static built-in)
	$(CLI_TEST) --skip programs::

test-cli-programs: cli reference | $(BUILD)/prometheus/usr/bin/prometheus
	@programs/apt-install tmux
	GYRE_NODE="$(abspath $(REFERENCE))/bin/node" GYRE_PROMETHEUS="$(abspath $(BUILD))/prometheus/usr/bin" \
	  $(CLI_TEST) programs::

lint-cli:
	$(CARGO) clippy $(CLI_CARGO_FLAGS) -- -D warnings

$(BUILD)/cli/subject: cli/tests/subject.c $(HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE $(WARNINGS) -Wno-unused-parameter -Iinclude $< -o $@ $(LINK_GYRE) -lutil

$(BUILD)/cli/static: LINKING := -static
$(BUILD)/cli/static $(BUILD)/cli/built-in: cli/tests/built_in.c
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) $(LINKING) $< -o $@

# Installing the package would start a system daemon, so it is only unpacked. Since Debian 13,
# promtool is a package of its own.
$(BUILD)/prometheus/usr/bin/prometheus:
	mkdir -p $(BUILD)/prometheus
	apt-cache show prometheus >/dev/null 2>&1 || $$([ "$$(id -u)" = 0 ] || echo sudo) apt-get update -qq
	cd $(BUILD)/prometheus && apt-get download prometheus $$(apt-cache pkgnames promtool) && \
	  for package in *.deb; do dpkg -x $$package . && rm $$package || exit 1; done

bench-monitor: $(COMMAND) $(BUILD)/bench/monitor_memory

$(BUILD)/bench/monitor_memory: benches/monitor_memory.c | $(BUILD)/bench reference
	$(BENCH_CC) $(BENCH_LIBUV)
