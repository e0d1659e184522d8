# Each system call that the library makes, refused in turn, beside libuv.

EXERCISE_SOURCES := $(wildcard c_tests/syscalls/*.[ch])
EXERCISE_CC = $(CC) -O1 -g -D_GNU_SOURCE $(WARNINGS) $(filter %.c,$^) -o $@ -lutil

$(BUILD)/tests/exercise: $(EXERCISE_SOURCES) $(HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(EXERCISE_CC) -Iinclude $(LINK_GYRE)

$(BUILD)/tests/exercise-libuv: $(EXERCISE_SOURCES) | libuv
	@mkdir -p $(@D)
	$(EXERCISE_CC) $(ON_LIBUV)

.PHONY: test-syscalls

test-programs: test-syscalls
test-syscalls: $(BUILD)/tests/exercise $(BUILD)/tests/exercise-libuv
	@tools/apt-install strace
	@python3 c_tests/syscalls/sweep.py $^ docs/sandboxes.md
