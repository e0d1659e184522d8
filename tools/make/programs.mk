# Unmodified third-party programs, run on our library.

# A conda-forge environment with programs that link libuv dynamically. The reference libuv is in libuv.mk.
REFERENCE ?= build/reference
REFERENCE_PACKAGES := libuv=1.52.1 nodejs=26 cmake nvim luv uvloop python=3.12
REFERENCE_FILES := $(addprefix $(REFERENCE)/,lib/libuv.so.1 bin/node bin/cmake bin/nvim bin/python)

NAMED ?= $(firstword $(wildcard /usr/sbin/named) $(BUILD)/bind/usr/sbin/named)

.PHONY: reference test-programs test-workloads

# An environment that exists is completed, because `create` would replace it.
reference:
ifneq ($(wildcard $(REFERENCE_FILES)),$(REFERENCE_FILES))
	@command -v micromamba >/dev/null || { \
	  echo "micromamba is needed to install $(REFERENCE). Put it on PATH, or set REFERENCE to a" \
	    "conda-forge environment with: $(REFERENCE_PACKAGES)" >&2; exit 1; }
	micromamba $(if $(wildcard $(REFERENCE)/conda-meta),install,create) -q -y -p $(abspath $(REFERENCE)) \
	  -c conda-forge $(REFERENCE_PACKAGES)
endif

# Installing the server's package would start a system daemon, so it is only unpacked.
$(BUILD)/bind/usr/sbin/named:
	tools/apt-install bind9-libs
	mkdir -p $(BUILD)/bind
	cd $(BUILD)/bind && apt-get download "bind9=$$(dpkg-query -W -f '$${Version}' bind9-libs)" && \
	  dpkg -x bind9_*.deb . && rm bind9_*.deb

$(BUILD)/programs/witness.so: c_tests/programs/witness.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE $(WARNINGS) -shared -fPIC $< -ldl -o $@

GEVENT := $(BUILD)/gevent

$(GEVENT)/installed: | reference
	$(REFERENCE)/bin/python -m pip install --quiet --root-user-action=ignore --only-binary :all: --upgrade \
	  --target $(@D) gevent==26.9.0 cffi
	@touch $@

# PROGRAMS=regex selects workloads by name.
test-programs: test-workloads
test-workloads: $(LIBRARY) $(BUILD)/programs/witness.so reference $(GEVENT)/installed | $(NAMED)
	@tools/apt-install bind9-dnsutils
	@$(REFERENCE)/bin/python c_tests/programs/run.py --library $(LIBRARY) --witness $(BUILD)/programs/witness.so \
	  --reference $(REFERENCE) --named $(NAMED) --gevent $(GEVENT) --select "$$PROGRAMS"
