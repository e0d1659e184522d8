# The library for Windows, cross-built and run under Wine. docs/systems.md describes it.

MSVC := x86_64-pc-windows-msvc
WINDOWS_CC := $(CROSS_BUILD)/$(WINDOWS)/cc
WINDOWS_DEV := $(CROSS_BUILD)/$(WINDOWS)/dev
MSVC_STD := $(abspath $(CONDA_RUST))/lib/rustlib/$(MSVC)
MICROSOFT_CRT := $(CROSS_BUILD)/ucrt/ucrtbase.dll
WINE := $(CROSS_BUILD)/wine
WITH_WINE := tools/with-wine $(WINE)

.PHONY: test-windows windows-packages windows-programs lint-windows bench-windows

windows-packages:
	@tools/apt-install gcc-mingw-w64-x86-64-win32 iproute2 libunwind8 patchelf

$(WINDOWS_CC): tools/packaging/cross-toolchain | windows-packages $(CONDA_RUST)/bin/rustc
	tools/packaging/cross-toolchain $(WINDOWS) $(@D) $(CONDA_RUST)

$(MSVC_STD): | $(CONDA_RUST)/bin/rustc
	micromamba install -q -y -p $(abspath $(CONDA_RUST)) -c conda-forge --freeze-installed rust-std-$(MSVC)=1.94

$(MICROSOFT_CRT): | $(MSVC_STD)
	micromamba create -q -y -p $(@D) --platform win-64 -c conda-forge ucrt

$(WINE)/ready: tools/fetch-wine | windows-packages
	tools/fetch-wine $(@D)
	$(WITH_WINE) true
	@touch $@

# Reading windows.h is most of the time that a test takes to compile, and the lean one saves a third.
WINDOWS_MAKE = $(call cross_make,$(WINDOWS)) --silent PROFILE=dev BUILD=$(WINDOWS_DEV) \
  CFLAGS="-O0 -g0 -DWIN32_LEAN_AND_MEAN"

windows-programs: $(WINDOWS_CC) $(MSVC_STD)
	+@$(WINDOWS_MAKE) link-programs test-abi test-exports test-dialects

# Nothing here can link for MSVC, so that target is only checked.
lint-windows: windows-programs
	+@$(WINDOWS_MAKE) clippy
	PATH="$(CROSS_TOOLS):$$PATH" cargo check --locked --target-dir $(CROSS_BUILD)/cargo --target $(MSVC) --package gyre

test-windows:
	+@$(MAKE) --no-print-directory --jobs="$$(nproc)" lint-windows $(WINE)/ready $(MICROSOFT_CRT)
	@$(WITH_WINE) c_tests/windows/run $(WINDOWS_DEV) $(MICROSOFT_CRT) $$($(WINDOWS_MAKE) list-programs)

# One program, built with our header, runs beside each DLL in turn.
$(BUILD)/bench/uvbench.exe: $(addprefix benches/uvbench/,bench.h main.c tcp.c threads.c timers.c) \
  $(wildcard benches/harness/*) $(HEADERS) $(WINDOWS_CC) | $(BUILD)/bench
	$(WINDOWS_CC) -O2 $(WARNINGS) -Iinclude $(filter %.c,$^) -o $@ \
	  $(BUILD)/$(WINDOWS)/lib/libuv.dll.a -l:libwinpthread.a -lws2_32

bench-windows: $(WINDOWS_CC) $(WINE)/ready
	$(if $(LIBUV_DLL),,$(error set LIBUV_DLL to the path of libuv's own uv.dll))
	+@$(call cross_make,$(WINDOWS)) library
	+@$(MAKE) --no-print-directory $(BUILD)/bench/uvbench.exe
	@$(WITH_WINE) python3 benches/windows.py $(BUILD)/bench/uvbench.exe $(LIBUV_DLL) $(BUILD)/$(WINDOWS)/lib/uv.dll \
	  -- "$$BENCH"
