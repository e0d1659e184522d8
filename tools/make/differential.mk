# Seeded random API sequences, compared between our library and the real libuv.

SEQUENCES ?= 100000
DIFFERENTIAL_SOURCES := $(wildcard c_tests/differential/*.[ch])
DIFFERENTIAL_CC = $(CC) -O1 -g -D_GNU_SOURCE $(WARNINGS) $(filter %.c,$^) -o $@ -ldl

$(BUILD)/tests/differential: $(DIFFERENTIAL_SOURCES) $(HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(DIFFERENTIAL_CC) -Iinclude $(LINK_GYRE)

$(BUILD)/tests/differential-libuv: $(DIFFERENTIAL_SOURCES) | libuv
	@mkdir -p $(@D)
	$(DIFFERENTIAL_CC) $(ON_LIBUV)

.PHONY: differential test-differential

test-programs: test-differential
test-differential: SEQUENCES = 3000

differential test-differential: $(BUILD)/tests/differential-libuv $(BUILD)/tests/differential
	@c_tests/differential/compare $^ $(SEQUENCES)
