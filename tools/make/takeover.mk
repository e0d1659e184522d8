# Taking over a built-in libuv, and starting any program under `gyre run`.

library cli: $(BUILD)/lib/before-libasan.so/README

$(BUILD)/lib/before-libasan.so/README: crates/cli/src/run/preload/before-libasan.txt
	@install -D -m 644 $< $@

.PHONY: test-takeover test-takeover-programs test-takeover-aarch64 test-takeover-musl

test: test-takeover
test-programs: test-takeover-programs
test-aarch64: test-takeover-aarch64
test-musl: test-takeover-musl
bench-startup: official-nodes | $(BUILD)/bench

test-takeover: cli
	@CC="$(CC)" NM="$(NM)" c_tests/takeover/built-in $(LIBRARY) $(COMMAND)
	@CC="$(CC)" c_tests/takeover/starting $(BUILD)

# PROGRAMS=regex selects tests by name.
test-takeover-programs: cli official-nodes reference \
  $(addprefix $(BUILD)/programs/,witness.so addon.node npm/node_modules/bcrypt uvloop)
	@tools/apt-install musl-tools
	@CC="$(CC)" c_tests/takeover/starting $(BUILD) musl-gcc
	@$(REFERENCE)/bin/python c_tests/programs/built_in.py --build $(BUILD) --select "$$PROGRAMS" $(OFFICIAL_NODES)

$(BUILD)/programs/addon.node: c_tests/programs/built_in/addon.c | $(firstword $(OFFICIAL_NODES))
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE $(WARNINGS) -shared -fPIC -I$(BUILD)/node/$(firstword $(NODE_VERSIONS))/include/node $< -o $@

$(BUILD)/programs/npm/node_modules/bcrypt:
	npm install --silent --ignore-scripts --no-audit --no-fund --prefix $(BUILD)/programs/npm bcrypt@6.0.0

$(BUILD)/programs/uvloop: | reference
	$(REFERENCE)/bin/python -m pip install --quiet --root-user-action=ignore --only-binary :all: --target $@ uvloop==0.24.0

# On a processor that enforces landing pads.
test-takeover-aarch64: cli | $(CONDA_RUST)/bin/rustc
	@tools/apt-install gcc-$(CROSS) libc6-dev-arm64-cross qemu-user
	+@$(MAKE_WITH_CONDA_RUST) library BUILD=$(abspath $(BUILD))/aarch64 PROFILE=dev TARGET=$(CROSS_TARGET) \
	  CC=$(CROSS)-gcc NM=$(CROSS)-nm OBJCOPY=$(CROSS)-objcopy
	@CC=$(CROSS)-gcc NM=$(CROSS)-nm c_tests/takeover/built-in $(BUILD)/aarch64/lib/libuv.so.1 $(COMMAND) \
	  $(EMULATOR) -cpu max,pauth-impdef=on

test-takeover-musl: MUSL_BUILD = $(PORTABLE)/x86_64-linux-musl
test-takeover-musl: cli portable-library-x86_64-linux-musl
	@CC=$(MUSL_BUILD)/toolchain/test-cc c_tests/takeover/built-in $(MUSL_BUILD)/lib/libuv.so.1 $(COMMAND)
