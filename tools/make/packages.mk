# The npm package, wheels, Debian packages and tarballs, in $(BUILD)/dist. docs/install.md describes them.

DIST := $(abspath $(BUILD))/dist

.PHONY: packages test-packages

# The manual page and the completions come from the command that can run here.
packages: export GYRE := $(PORTABLE)/x86_64-linux-gnu/bin/gyre
packages: $(BUILD)/python/venv/tools-installed portable
	@mkdir -p $(DIST)
	$(PYTHON) tools/packaging/licenses.py $(CONDA_RUST) $(PORTABLE)/x86_64-linux-musl/toolchain/sysroot \
	  >$(PORTABLE)/THIRD-PARTY-LICENSES
	@for target in $(PORTABLE_TARGETS); do \
	  cp $(PORTABLE)/THIRD-PARTY-LICENSES $(PORTABLE)/$$target && \
	  tools/packaging/install dist $(PORTABLE)/$$target $$target $(DIST) || exit 1; \
	done
	@for architecture in $(ARCHITECTURES); do \
	  build=$(PORTABLE)/$$architecture-linux-gnu && \
	  tools/packaging/pack-deb $$architecture $$build $(DIST) && \
	  (cd bindings/python && BUILD=$$build CC=$$build/toolchain/cc \
	    GYRE_WHEEL_PLATFORM=manylinux_2_17_$$architecture \
	    $(abspath $(VENV))/bin/python -m hatchling build --target wheel --directory $(DIST)) || exit 1; \
	done
	@tools/packaging/npm/pack $(PORTABLE) $(DIST) $(ARCHITECTURES)

UNWINDING := unwinding thread_unwinding

test-packages: packages $(BUILD)/node/22/bin/node
	@tools/apt-install lintian qemu-user
	+@$(call portable_test_c,x86_64-linux-gnu) TOPICS="$(UNWINDING)" RUNNER="c_tests/modes/run glibc-2.17"
	+@$(call portable_test_c,aarch64-linux-gnu) TOPICS="$(UNWINDING)" \
	  RUNNER="c_tests/modes/run glibc-2.17 qemu-aarch64"
	@PYTHON="$(PYTHON)" c_tests/install/packages $(BUILD)
