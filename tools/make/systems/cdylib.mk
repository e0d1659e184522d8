# Has rustc link the shared library, for systems without GNU's binutils. It writes the export list itself.
# The static library is Cargo's, so Rust's own symbols are visible in it.
#
# A system's file sets LIBRARY, SHARED_SUFFIX, LINKER_FLAGS and, optionally, CHECK_LIBRARY.

.PHONY: cargo-libraries

# Cargo knows what is stale, so it always runs. The copies change only when its results do.
cargo-libraries:
	@$(CARGO) rustc $(CARGO_FLAGS) --package gyre --crate-type cdylib,staticlib \
	  -- $(addprefix -Clink-arg=,$(LINKER_FLAGS) $(LDFLAGS))

# A new file, not the old one rewritten: macOS kills a program whose signed code has changed in place.
copy_if_changed = mkdir -p $(@D) && { cmp -s $1 $@ || { rm -f $@ && cp $1 $@; }; }

$(LIBRARY): cargo-libraries
	@$(call copy_if_changed,$(CARGO_OUTPUT)/libgyre.$(SHARED_SUFFIX))
	@ln -sf $(@F) $(@D)/libuv.$(SHARED_SUFFIX)
	@$(CHECK_LIBRARY)

$(BUILD)/lib/libuv.a: cargo-libraries
	@$(call copy_if_changed,$(ARCHIVE))
