# The real libuv, at the version that this library stands in for or a later one.
#
# Build a program on it with `$(ON_LIBUV)` and make `libuv` a prerequisite. Such a program brings its own loader
# and C library, and LD_PRELOAD can still put ours in libuv's place.

LIBUV ?= $(abspath $(BUILD))/libuv
LIBUV_VERSION = $(shell awk '/define UV_VERSION_(MAJOR|MINOR|PATCH) / { printf "%s%s", dot, $$3; dot = "." }' \
  include/uv/version.h)
LINK_LIBUV = $(LIBUV)/lib/libuv.so.1 -pthread \
  -Wl,--allow-shlib-undefined,--dynamic-linker=$(LIBUV)/ld.so,--disable-new-dtags,-rpath,$(LIBUV)/lib
ON_LIBUV = -I$(LIBUV)/include $(LINK_LIBUV)

.PHONY: libuv test-on-libuv

libuv: $(LIBUV)/ld.so

$(LIBUV)/ld.so:
	tools/fetch-libuv $(LIBUV) $(LIBUV_VERSION)

# Shows that each C test which is not marked TEST_DIFFERS holds on libuv too.
test-on-libuv: libuv
	+@$(MAKE) --no-print-directory test-c BUILD=$(BUILD)/on-libuv --assume-old=$(BUILD)/on-libuv/lib/libuv.so.1 \
	  LINK_GYRE="$(LINK_LIBUV)" TOPICS="$(filter-out gyre_%,$(TOPICS))"
