# The `gyre` command.

COMMAND := $(BUILD)/bin/gyre

.PHONY: cli

all: cli

cli: $(COMMAND) $(LIBRARY)

$(COMMAND): FORCE
	@$(CARGO_BUILD) --package gyre-cli
	@mkdir -p $(@D)
	@cmp -s $(CARGO_OUTPUT)/gyre $@ || install $(CARGO_OUTPUT)/gyre $@
