# The builds that the packages carry, which run on any Linux. They need an x86-64 Debian with micromamba.
#
# The library is built for glibc 2.17 and for musl. The command is slow to build, so each architecture has
# one, linked statically with musl. $(PORTABLE)/TARGET is a build directory like $(BUILD) itself.

PORTABLE := $(abspath $(BUILD))/portable
ARCHITECTURES := x86_64 aarch64
PORTABLE_TARGETS := $(ARCHITECTURES:%=%-linux-musl) $(ARCHITECTURES:%=%-linux-gnu)
TOOLCHAINS := $(PORTABLE_TARGETS:%=$(PORTABLE)/%/toolchain/cc)
PORTABLE_LIBRARIES := $(PORTABLE_TARGETS:%=portable-library-%)

.PHONY: portable portable-commands cross-compiler $(PORTABLE_LIBRARIES) test-musl

# The end of a library's build uses one core, so they are built side by side.
portable: $(TOOLCHAINS)
	@$(MAKE) --no-print-directory --jobs="$$(nproc)" $(PORTABLE_LIBRARIES) portable-commands

cross-compiler:
	@tools/apt-install g++ g++-aarch64-linux-gnu libc6-dev-arm64-cross

$(TOOLCHAINS): $(PORTABLE)/%/toolchain/cc: tools/packaging/toolchain | cross-compiler $(CONDA_RUST)/bin/rustc
	tools/packaging/toolchain $* $(@D) $(abspath $(CONDA_RUST))/lib/rustlib/src/rust

rust_target = $(subst -linux-,-unknown-linux-,$1)
binutils = $(firstword $(subst -, ,$1))-linux-gnu

# conda-forge has no standard library for musl, so it is built from its source.
BUILD_STD := RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=std,panic_unwind

$(PORTABLE_LIBRARIES): portable-library-%: $(PORTABLE)/%/toolchain/cc
	+@$(if $(filter %-musl,$*),$(BUILD_STD)) $(MAKE_WITH_CONDA_RUST) library BUILD=$(PORTABLE)/$* \
	  TARGET=$(call rust_target,$*) CC=$< LDFLAGS=-Wl,--strip-debug \
	  NM=$(call binutils,$*)-nm OBJCOPY=$(call binutils,$*)-objcopy AR=$(call binutils,$*)-ar
	@tools/packaging/check-glibc $(PORTABLE)/$*/lib/libuv.so.1

PORTABLE_COMMAND_PROFILE := $(PROFILE:release=command)

# One run of cargo serves both architectures, so that build scripts and macros are compiled once.
portable-commands: $(TOOLCHAINS)
	+@$(BUILD_STD) RUSTC=$(abspath $(CONDA_RUST))/bin/rustc RUSTFLAGS=-Clink-self-contained=no \
	  $(foreach it,$(ARCHITECTURES),AR_$(it)_unknown_linux_musl=$(it)-linux-gnu-ar \
	    CC_$(it)_unknown_linux_musl=$(PORTABLE)/$(it)-linux-musl/toolchain/cc) \
	  $(CONDA_RUST)/bin/cargo build --locked --package gyre-cli --profile $(PORTABLE_COMMAND_PROFILE) \
	  --target-dir $(PORTABLE)/cargo $(foreach it,$(ARCHITECTURES),--target $(it)-unknown-linux-musl \
	  --config 'target.$(it)-unknown-linux-musl.linker="$(PORTABLE)/$(it)-linux-musl/toolchain/static-pie-cc"')
	@for target in $(PORTABLE_TARGETS); do \
	  install -D $(PORTABLE)/cargo/$${target%%-*}-unknown-linux-musl/$(PORTABLE_COMMAND_PROFILE:dev=debug)/gyre \
	    $(PORTABLE)/$$target/bin/gyre || exit 1; \
	done

# Runs the C tests on the library that is shipped for a target.
portable_test_c = $(MAKE) --no-print-directory --silent --jobs="$$(nproc)" test-c BUILD=$(PORTABLE)/$1 \
  --assume-old=$(PORTABLE)/$1/lib/libuv.so.1 \
  CC=$(PORTABLE)/$1/toolchain/test-cc CXX=$(PORTABLE)/$1/toolchain/test-c++

test-musl: portable-library-x86_64-linux-musl
	+@$(call portable_test_c,x86_64-linux-musl) RUNNER="c_tests/modes/run musl"
