# Taking over a built-in libuv, and starting any program under `gyre run`.

library cli: $(BUILD)/lib/before-libasan.so/README

$(BUILD)/lib/before-libasan.so/README: cli/src/run/preload/before-libasan.txt
	@install -D -m 644 $< $@
