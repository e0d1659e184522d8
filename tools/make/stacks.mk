# Reading stacks from outside. The tests that need only cc are part of test-rust.

ESBUILD := $(BUILD)/esbuild/node_modules/.bin/esbuild
# The reference environment has 3.12, and Debian has 3.11 or 3.13.
OTHER_PYTHONS := $(patsubst %,$(BUILD)/pythons/%/bin/python,3.11 3.13 3.14 3.15)
EVERY_NODE = $(abspath $(OFFICIAL_NODES) $(REFERENCE)/bin/node)

PLANTED := crates/stacks/tests/stalls/programs
PLANTED_IN_NODE := $(wildcard $(addprefix $(PLANTED)/*.,cjs mjs ts))
CHECK_STALLS = $(REFERENCE)/bin/python crates/stacks/tests/stalls/check.py $(BUILD)/bin/gyre

.PHONY: test-stacks test-stalls lint-stacks bench-stops

test-programs: test-stacks test-stalls
lint: lint-stacks
bench: bench-stops

test-stacks: official-nodes reference $(OTHER_PYTHONS)
	@tools/apt-install musl-tools
	GYRE_NODES="$(EVERY_NODE)" GYRE_PYTHONS="$(abspath $(OTHER_PYTHONS) $(REFERENCE)/bin/python) python3" \
	  $(CARGO) test $(CARGO_TEST_FLAGS) --test interpreters

# Runs the programs with planted stalls under `gyre run`.
test-stalls: cli official-nodes reference go-ready $(ESBUILD)
	@for node in $(EVERY_NODE); do \
	  echo "$$node"; NODE="$$node" ESBUILD=$(ESBUILD) $(CHECK_STALLS) $(PLANTED_IN_NODE) || exit 1; \
	done
	$(GO_SETTINGS) GO="$(GO)" PKG_CONFIG_PATH="$(abspath $(BUILD))/pkgconfig" PYTHON=$(REFERENCE)/bin/python \
	  $(CHECK_STALLS) $(filter-out $(PLANTED_IN_NODE),$(wildcard $(PLANTED)/*.*))

lint-stacks:
	$(CARGO) clippy $(CARGO_TEST_FLAGS) --test interpreters -- -D warnings
	rustfmt --check --edition 2024 $(PLANTED)/*.rs

bench-stops: official-nodes reference
	$(CARGO) run --locked --target-dir $(BUILD)/cargo --package gyre-stacks --quiet --profile command \
	  --example stops -- $(lastword $(OFFICIAL_NODES)) $(REFERENCE)/bin/python

$(BUILD)/pythons/%/bin/python:
	micromamba create -q -y -p $(abspath $(BUILD))/pythons/$* -c conda-forge python=$*

$(ESBUILD):
	npm install --silent --no-audit --no-fund --prefix $(BUILD)/esbuild esbuild@0.25
