# make        build/lib/libuv.so.1, libuv.so and libuv.a, and build/bin/gyre
# make test   every test that needs only Rust, cc, c++ and make
#
# `make help` lists the other targets. They are in tools/make/, one file per topic.
# On macOS, FreeBSD (use gmake) and Windows (MSYS2) there is only the library and its tests: see docs/systems.md.
# What they read must suit GNU make 3.81 and the BSD tools.

PROFILE ?= release
CARGO ?= cargo
NM ?= nm
BUILD ?= build$(if $(KQUEUE),/kqueue)
# Where the oldest Rust that Cargo.toml allows is installed, for the targets that need it.
CONDA_RUST ?= $(BUILD)/conda-rust

# The system that CC builds for.
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)
system_if = $(if $(findstring $1,$(MACHINE)),$2)
SYSTEM := $(or $(call system_if,-apple-,darwin),$(call system_if,-freebsd,freebsd),$(call system_if,-mingw,windows),linux)

HEADERS := $(wildcard include/*.h include/uv/*.h)
WARNINGS := -Wall -Wextra -Werror
LINK_GYRE := -L$(BUILD)/lib -Wl,-rpath,'$(abspath $(BUILD)/lib)' -luv -pthread

# Without a C++ compiler, the checks that need one are skipped and say so.
HAS_CXX := $(shell command -v $(firstword $(CXX)))
C_TEST_SOURCES := $(sort $(wildcard c_tests/*.c $(if $(HAS_CXX),c_tests/*.cc)))
tests_not_in = $(filter-out $(shell sed 's|[[:space:]].*||; s|^|c_tests/|' $1),$(C_TEST_SOURCES))
ifneq ($(SYSTEM),linux)
C_TEST_SOURCES := $(call tests_not_in,c_tests/linux-only.tsv)
endif

# On Linux, KQUEUE=PREFIX builds the kqueue back end over the libkqueue that is installed in PREFIX.
ifdef KQUEUE
FEATURES := --features gyre/kqueue
LIBKQUEUE := -L$(KQUEUE)/lib -Wl,-rpath,$(abspath $(KQUEUE))/lib -lkqueue
endif

# TARGET is a Rust target triple; set CC, NM and OBJCOPY to match it.
CARGO_DIRECTORY := $(BUILD)/cargo
CARGO_FLAGS := --locked --profile $(PROFILE) --target-dir $(CARGO_DIRECTORY) $(TARGET:%=--target %) $(FEATURES)
CARGO_BUILD := $(CARGO) build $(CARGO_FLAGS)
CARGO_OUTPUT := $(CARGO_DIRECTORY)/$(TARGET:%=%/)$(PROFILE:dev=debug)
ARCHIVE := $(CARGO_OUTPUT)/libgyre.a

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all library test headers help clean FORCE

include tools/make/systems/$(SYSTEM).mk

all: library

library: $(LIBRARY) $(BUILD)/lib/libuv.a

headers:
	$(CARGO) run --locked --quiet --target-dir $(BUILD)/cargo --package gyre-headers -- include docs/api.md

help:
	@cat tools/make/help.txt

clean:
	rm -rf $(BUILD)

ifeq ($(SYSTEM),linux)
include $(sort $(wildcard tools/make/*.mk))
else
include tools/make/checks.mk tools/make/tests.mk $(SYSTEM_MAKEFILES)
endif
