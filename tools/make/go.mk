# The Go binding: its tests, lint and benchmark, against the library in $(BUILD).

# The Go on PATH serves if it is 1.21 or later, which added package cmp. Otherwise one is installed.
OWN_GO := $(abspath $(BUILD))/go/bin/go
GO ?= $(if $(shell go list cmp 2>/dev/null),$(shell command -v go),$(OWN_GO))

GO_SETTINGS = CGO_ENABLED=1 CC="$(CC)" GOTOOLCHAIN=local GOFLAGS=-buildvcs=false \
  GOCACHE="$(abspath $(BUILD))/go-cache"
GO_IN_CHECKOUT = $(GO_SETTINGS) PKG_CONFIG_PATH="$(abspath $(BUILD))/pkgconfig" "$(GO)" -C bindings/go

.PHONY: go-toolchain go-ready test-go lint-go

# go-nocgo differs from conda-forge's go only in not bringing a C compiler of its own.
go-toolchain:
	@command -v "$(GO)" >/dev/null || micromamba create -q -y -p "$(abspath $(BUILD))/go" -c conda-forge go-nocgo || \
	  { echo "Go 1.21 or later is needed. Put it on PATH, or micromamba to install it with." >&2; exit 1; }

# Describes the library where it was built, for use without installing.
$(BUILD)/pkgconfig/gyre.pc: tools/packaging/install $(wildcard tools/packaging/*.pc.in) Cargo.toml
	@tools/packaging/install describe $(BUILD)

go-ready: go-toolchain $(BUILD)/pkgconfig/gyre.pc

test-programs: test-go
test-go: go-ready $(LIBRARY)
	GOEXPERIMENT=cgocheck2 $(GO_IN_CHECKOUT) test -race -count=1 -timeout=5m ./...
	$(subst CGO_ENABLED=1,CGO_ENABLED=0,$(GO_IN_CHECKOUT)) build ./examples/hashfiles 2>&1 | grep -q 'needs cgo'

lint-go: go-ready
	CGO_CFLAGS="-O2 $(WARNINGS) -Wno-unused-parameter" $(GO_IN_CHECKOUT) vet ./...
	@! "$$("$(GO)" env GOROOT)/bin/gofmt" -d bindings/go 2>&1 | grep ''

bench-go: $(BUILD)/bench/go_callback_chain $(BUILD)/bench/callback_chain

$(BUILD)/bench/go_callback_chain: go-ready $(LIBRARY)
	$(GO_IN_CHECKOUT) build -o "$(abspath $@)" ./internal/bench

$(BUILD)/bench/callback_chain: benches/callback_chain.c $(BENCH_HARNESS) $(HEADERS) | $(BUILD)/bench $(LIBRARY)
	$(BENCH_CC) -Iinclude $(LINK_GYRE)
