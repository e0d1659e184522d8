# The library for macOS, FreeBSD and Windows, built on x86-64 Linux with micromamba. docs/systems.md describes it.
# windows.mk has the rest of what Windows needs.

CROSS_TRIPLES := aarch64-apple-darwin x86_64-apple-darwin x86_64-unknown-freebsd
WINDOWS := x86_64-pc-windows-gnu
CROSS_BUILD := $(abspath $(BUILD))/cross
CROSS_TOOLS := $(abspath $(CONDA_RUST))/bin
LLVM_TOOLS := $(abspath $(CONDA_RUST))/lib/rustlib/x86_64-unknown-linux-gnu/bin

.PHONY: cross test-cross lint-workflows $(CROSS_TRIPLES:%=test-cross-%)

$(CROSS_TOOLS)/zig: | $(CONDA_RUST)/bin/rustc
	micromamba install -q -y -p $(abspath $(CONDA_RUST)) -c conda-forge --freeze-installed zig=0.15 \
	  $(patsubst %,rust-std-%=1.94,$(filter %-darwin,$(CROSS_TRIPLES)))

$(CROSS_TOOLS)/actionlint: | $(CROSS_TOOLS)/zig
	micromamba install -q -y -p $(abspath $(CONDA_RUST)) -c conda-forge --freeze-installed actionlint

$(CROSS_TRIPLES:%=$(CROSS_BUILD)/%/cc): $(CROSS_BUILD)/%/cc: tools/packaging/cross-toolchain | $(CROSS_TOOLS)/zig
	tools/packaging/cross-toolchain $* $(@D) $(CONDA_RUST)

# Runs make as on the system of triple $1. conda-forge has no standard library for FreeBSD or mingw, so it is
# built from its source. The C++ library's headers are missing, so the tests in C++ are left out.
cross_make = PATH="$(CROSS_TOOLS):$$PATH" SDKROOT=$(CROSS_BUILD)/$1/sysroot \
  CARGO_TARGET_$(shell echo $1 | tr a-z- A-Z_)_LINKER=$(CROSS_BUILD)/$1/cc $(if $(filter-out %-darwin,$1),$(BUILD_STD)) \
  $(MAKE) --no-print-directory TARGET=$1 BUILD=$(BUILD)/$1 CARGO=$(CROSS_TOOLS)/cargo \
  CARGO_DIRECTORY=$(CROSS_BUILD)/cargo CC=$(CROSS_BUILD)/$1/cc HAS_CXX= \
  NM=$(call cross_binutils,$1)-nm OBJDUMP=$(call cross_binutils,$1)-objdump
cross_binutils = $(if $(filter $(WINDOWS),$1),x86_64-w64-mingw32,$(LLVM_TOOLS)/llvm)

ifeq ($(words $(TARGET)) $(filter-out $(CROSS_TRIPLES) $(WINDOWS),$(TARGET)),1 )
cross: $(CROSS_BUILD)/$(TARGET)/cc
	+@$(call cross_make,$(TARGET)) library
else
cross:
	$(error TARGET must be one of $(CROSS_TRIPLES) $(WINDOWS). `make portable` builds for other kinds of Linux)
endif

# Everything that `make test` does there, short of running a program.
test-cross: $(CROSS_TRIPLES:%=test-cross-%)

$(CROSS_TRIPLES:%=test-cross-%): test-cross-%: $(CROSS_BUILD)/%/cc
	@echo "== $*"
	+@$(call cross_make,$*) --silent --jobs="$$(nproc)" PROFILE=dev BUILD=$(CROSS_BUILD)/$*/dev CFLAGS="-O0 -g0" \
	  clippy link-c-tests test-abi test-exports test-dialects

lint-workflows: | $(CROSS_TOOLS)/actionlint
	$(CROSS_TOOLS)/actionlint .github/workflows/*.yml
