# Seeded random API sequences, compared between our library and the real libuv.

SEQUENCES ?= 100000

# No run path: the comparison chooses the library.
$(BUILD)/tests/differential: $(wildcard c_tests/differential/*.[ch]) $(HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) -O1 -g -D_GNU_SOURCE $(WARNINGS) -Iinclude $(filter %.c,$^) -L$(BUILD)/lib -luv -ldl -o $@

.PHONY: differential test-differential

test-programs: test-differential
test-differential: SEQUENCES = 3000

differential test-differential: $(BUILD)/tests/differential $(LIBRARY) reference
	@c_tests/differential/compare $< $(REFERENCE)/lib $(BUILD)/lib $(SEQUENCES)
