# Each examples/NAME.c is a program that checks its own results, built with examples/support/.

EXAMPLES := $(patsubst examples/%.c,$(BUILD)/examples/%,$(wildcard examples/*.c))
EXAMPLE_SUPPORT := $(wildcard examples/support/*.c)

$(BUILD)/examples/%: examples/%.c $(wildcard examples/support/*) $(HEADERS) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) -O2 -g -D_GNU_SOURCE $(WARNINGS) -Iinclude $< $(EXAMPLE_SUPPORT) $(LINK_GYRE) -o $@

.PHONY: demo examples test-examples

demo: $(BUILD)/examples/http_pool $(BUILD)/examples/blocked_loop cli
	@$<
	@printf '\nNow a program that blocks its loop, under `gyre run`:\n\n'
	@$(BUILD)/bin/gyre run -- $(BUILD)/examples/blocked_loop

examples: $(EXAMPLES)

test: test-examples
test-examples: $(EXAMPLES)
	@for example in $^; do echo "== $$example"; timeout 120 $$example || exit 1; done
