# make        build/lib/libuv.so.1, libuv.so and libuv.a, and build/bin/gyre
# make test   every test that needs only Rust, cc, c++ and make
#
# Other targets are in mk/, one file per topic. PROFILE=dev builds faster and checks more.

PROFILE ?= release
CARGO ?= cargo
NM ?= nm
OBJCOPY ?= objcopy
BUILD ?= build
# Where the oldest Rust that Cargo.toml allows is installed, for the targets that need it.
CONDA_RUST ?= $(BUILD)/conda-rust

LIBRARY := $(BUILD)/lib/libuv.so.1
HEADERS := $(wildcard include/*.h include/uv/*.h)
WARNINGS := -Wall -Wextra -Werror
LINK_GYRE := -L$(BUILD)/lib -Wl,-rpath,'$(abspath $(BUILD)/lib)' -luv -pthread
SYSTEM_LIBS := -lpthread -ldl -lrt -lm

# Without a C++ compiler, the checks that need one are skipped and say so.
HAS_CXX := $(shell command -v $(firstword $(CXX)))
C_TEST_SOURCES := $(sort $(wildcard c_tests/*.c $(if $(HAS_CXX),c_tests/*.cc)))

# TARGET is a Rust target triple; set CC, NM and OBJCOPY to match it.
CARGO_BUILD := $(CARGO) build --locked --profile $(PROFILE) --target-dir $(BUILD)/cargo $(TARGET:%=--target %)
CARGO_OUTPUT := $(BUILD)/cargo/$(TARGET:%=%/)$(PROFILE:dev=debug)
ARCHIVE := $(CARGO_OUTPUT)/libgyre.a

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all library test headers clean FORCE

all: library

library: $(LIBRARY) $(BUILD)/lib/libuv.a

# Cargo knows what is stale, so it always runs. The copy changes only when the archive does.
$(BUILD)/obj/libgyre.a: FORCE
	@$(CARGO_BUILD) --package gyre
	@mkdir -p $(@D)
	@cmp -s $(ARCHIVE) $@ || cp $(ARCHIVE) $@

# One object in which only the API is global, so that Rust's own symbols clash with nobody's.
$(BUILD)/obj/gyre.o: $(BUILD)/obj/libgyre.a
	$(OBJCOPY) --remove-section=.llvmbc --remove-section=.llvmcmd $< $@.a
	$(NM) --defined-only --quiet $@.a | awk '$$2 == "T" && $$3 ~ /^(uv|gyre)_/ { print $$3 }' >$@.exports
	$(CC) -r -nostdlib -Wl,--force-group-allocation $$(sed 's/^/-u /' $@.exports) $@.a -o $@
	$(OBJCOPY) --keep-global-symbols=$@.exports $@

# An undefined symbol fails the link, except that a sanitizer's runtime may come with the program.
NO_UNDEFINED := -Wl,--no-undefined
UNDEFINED_SYMBOLS = $(if $(filter -fsanitize=%,$(LDFLAGS)),,$(NO_UNDEFINED))

# nodelete: pool threads and signal handlers may outlive a dlclose().
# separate-code: a refused takeover edits the symbol table, which a hardened system forbids among code.
$(LIBRARY): $(BUILD)/obj/gyre.o
	@mkdir -p $(@D)
	$(CC) -shared $< -o $@ $(LDFLAGS) -Wl,-soname,libuv.so.1,--gc-sections,--as-needed,-Bsymbolic \
	  -Wl,--hash-style=gnu,-z,nodelete,-z,relro,-z,now,-z,noexecstack,-z,separate-code \
	  $(UNDEFINED_SYMBOLS) $(SYSTEM_LIBS)
	ln -sf libuv.so.1 $(@D)/libuv.so

$(BUILD)/lib/libuv.a: $(BUILD)/obj/gyre.o
	@mkdir -p $(@D)
	$(AR) rcs $@ $<

headers:
	$(CARGO) run --locked --quiet --target-dir $(BUILD)/cargo --package gyre-headers -- include

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard mk/*.mk))
