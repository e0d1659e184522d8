# Seeded random nestings of ticks, microtasks, immediates and timers, compared between gyre.h and Node.

NESTINGS ?= 500

$(BUILD)/tests/order: c_tests/order/on_gyre.c examples/support/require.h $(HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) -O1 -g -D_GNU_SOURCE $(WARNINGS) -Iinclude $< $(LINK_GYRE) -o $@

.PHONY: test-order

test-programs: test-order

test-order: $(BUILD)/tests/order $(LIBRARY) reference
	@c_tests/order/compare $(REFERENCE)/bin/node $< $(NESTINGS)
