# Taking over a built-in libuv, and starting any program under `gyre run`.

library cli: $(BUILD)/lib/before-libasan.so/README

$(BUILD)/lib/before-libasan.so/README: cli/src/run/preload/before-libasan.txt
	@install -D -m 644 $< $@

.PHONY: test-takeover

test: test-takeover

test-takeover: cli
	@CC="$(CC)" NM="$(NM)" c_tests/takeover/built-in $(LIBRARY) $(COMMAND)
	@CC="$(CC)" c_tests/takeover/starting $(BUILD)
