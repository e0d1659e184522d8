# The C tests under memory checkers and on a second architecture, and the long forms of the load and
# fuzz tests. docs/reliability.md says what each shows.

.PHONY: test-asan test-tsan test-sanitized-program test-valgrind test-aarch64 load soak fuzz

HOST_TARGET = $(shell rustc --print host-tuple)

# Stable Rust has the sanitizers, but hides their flags. Naming a target keeps them from build scripts.
test-asan:
	@RUSTC_BOOTSTRAP=1 RUSTFLAGS="-Zsanitizer=address -Zexternal-clangrt -Cforce-frame-pointers" \
	  ASAN_OPTIONS=detect_stack_use_after_return=1:allocator_may_return_null=1 \
	  $(MAKE) test-c BUILD=$(BUILD)/asan PROFILE=dev TARGET=$(HOST_TARGET) \
	  CFLAGS=-fsanitize=address LDFLAGS=-fsanitize=address RUNNER="c_tests/modes/run asan"

VALGRIND := valgrind --quiet --error-exitcode=1 --leak-check=full --fair-sched=yes --vgdb=no \
  --show-leak-kinds=definite --errors-for-leak-kinds=definite

test-valgrind: EACH_PROGRAM = $(TOPICS:%=$(BUILD)/c_tests/%)
test-valgrind:
	@tools/apt-install valgrind
	@$(MAKE) $(EACH_PROGRAM)
	@echo $(EACH_PROGRAM) | xargs -n 1 -P "$$(nproc)" c_tests/modes/run valgrind $(VALGRIND)

CROSS := aarch64-linux-gnu
CROSS_TARGET := aarch64-unknown-linux-gnu
EMULATOR := qemu-aarch64 -L /usr/$(CROSS)

# The oldest Rust that Cargo.toml allows, with the standard library's source and its build for aarch64.
MAKE_WITH_CONDA_RUST = RUSTC=$(abspath $(CONDA_RUST))/bin/rustc $(MAKE) CARGO=$(CONDA_RUST)/bin/cargo

$(CONDA_RUST)/bin/rustc:
	micromamba create -q -y -p $(abspath $(CONDA_RUST)) -c conda-forge \
	  rust=1.94 rust-src=1.94 rust-std-$(CROSS_TARGET)=1.94

# The programs in which threads meet inside the library.
THREADED_TOPICS := async gyre_writers pool pool_callers gyre_pool load_jobs fs_data fs_lifecycle fs_poll dns random

# The standard library is rebuilt, or its locks would be invisible. GCC's runtime has no hooks for
# memcpy and its kin, but intercepts the functions themselves; it also needs addresses not randomised.
test-tsan: | $(CONDA_RUST)/bin/rustc
	+@RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=std \
	  RUSTFLAGS="-Zsanitizer=thread -Zexternal-clangrt -Cllvm-args=-tsan-instrument-memintrinsics=0" \
	  TSAN_OPTIONS=suppressions=$(abspath c_tests/modes/tsan.supp):atexit_sleep_ms=0 \
	  $(MAKE_WITH_CONDA_RUST) test-c BUILD=$(BUILD)/tsan PROFILE=dev TARGET=$(HOST_TARGET) \
	  CFLAGS=-fsanitize=thread LDFLAGS=-fsanitize=thread TOPICS="$(THREADED_TOPICS)" \
	  RUNNER="c_tests/modes/run tsan setarch -R"

# Users build their own program with ThreadSanitizer, and not this library.
$(BUILD)/tests/sanitized_threads: c_tests/sanitized/threads.c $(HARNESS) $(HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) -fsanitize=thread $(TEST_FLAGS) -Iinclude $< c_tests/harness/test.c -o $@ $(LINK_GYRE)

test-programs: test-sanitized-program
test-sanitized-program: $(BUILD)/tests/sanitized_threads
	@TSAN_OPTIONS=atexit_sleep_ms=0 setarch -R $<

# qemu answers /proc/self/exe with the path that it was given, so that must be absolute.
test-aarch64: | $(CONDA_RUST)/bin/rustc
	@tools/apt-install gcc-$(CROSS) g++-$(CROSS) libc6-dev-arm64-cross qemu-user
	+@$(MAKE_WITH_CONDA_RUST) test-abi test-c BUILD=$(abspath $(BUILD))/aarch64 PROFILE=dev \
	  TARGET=$(CROSS_TARGET) \
	  CC=$(CROSS)-gcc CXX=$(CROSS)-g++ NM=$(CROSS)-nm OBJCOPY=$(CROSS)-objcopy \
	  RUNNER="c_tests/modes/run qemu $(EMULATOR)"

load:
	@FULL_LOAD=1 $(MAKE) test-c TOPICS="load_connections load_jobs load_processes fault_transfers"

soak:
	@FULL_LOAD=1 $(MAKE) test-c TOPICS=load_soak

FUZZ_ROUNDS ?= 100

# The models' profile is optimised, and keeps the checks for overflow.
fuzz:
	FUZZ_ROUNDS="$(FUZZ_ROUNDS)" $(CARGO) test --locked --profile models --target-dir $(BUILD)/cargo \
	  --package gyre --package gyre-cli --package gyre-stacks
