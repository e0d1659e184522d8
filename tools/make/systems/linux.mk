# How the libraries are linked on Linux.

OBJCOPY ?= objcopy
LIBRARY := $(BUILD)/lib/libuv.so.1
SYSTEM_LIBS := $(LIBKQUEUE) -lpthread -ldl -lrt -lm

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
