# Model checks of the concurrent protocols. PREEMPTIONS=3 is the long form.

PREEMPTIONS ?= 2

.PHONY: test-models

test-models:
	LOOM_MAX_PREEMPTIONS=$(PREEMPTIONS) $(CARGO) run --locked --profile models --target-dir $(BUILD)/cargo \
	  --package gyre-models
