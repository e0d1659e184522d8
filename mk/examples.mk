# Each examples/NAME.c is a program that checks its own results, built with examples/support/.

EXAMPLES := $(patsubst examples/%.c,build/examples/%,$(wildcard examples/*.c))
EXAMPLE_SUPPORT := $(wildcard examples/support/*.c)

build/examples/%: examples/%.c $(wildcard examples/support/* include/*.h) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) -O2 -D_GNU_SOURCE $(WARNINGS) -Iinclude $< $(EXAMPLE_SUPPORT) $(LINK_GYRE) -pthread -o $@

.PHONY: demo examples test-examples

demo: build/examples/http_pool
	@$<

examples: $(EXAMPLES)

test: test-examples
test-examples: $(EXAMPLES)
	@for example in $^; do echo "== $$example"; timeout 120 $$example || exit 1; done
