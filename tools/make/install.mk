# Installation and the relocatable tarball. docs/install.md describes the layout.

PREFIX ?= /usr/local

.PHONY: install uninstall dist test-install

# The script reads them from the environment, so that no shell interprets them.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)

# sudo usually hides cargo; `sudo make install` then takes what `make` has built.
install: $(if $(shell command -v $(firstword $(CARGO))),all)
	@tools/packaging/install add $(BUILD)

uninstall:
	@tools/packaging/install remove

dist: all
	@tools/packaging/install dist $(BUILD) "$$($(CC) -dumpmachine)" $(BUILD)/dist

# It builds a clone of HEAD, so it does not see uncommitted changes.
test-install: all go-toolchain reference
	@$(GO_SETTINGS) GO="$(GO)" PROFILE=$(PROFILE) CMAKE="$(abspath $(REFERENCE))/bin/cmake" \
	  PYTHON="$(PYTHON)" c_tests/install/run $(BUILD)
