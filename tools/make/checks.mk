# What C programs link against: the binary interface, the exports, the headers and the static library.

.PHONY: test-abi test-exports test-dialects test-static link-c-tests record-abi

test: test-abi test-exports test-dialects test-static

ARCHITECTURE = $(firstword $(subst -, ,$(MACHINE)))
ABI_TOOLS = CC="$(CC)" NM="$(NM)" OBJDUMP="$(OBJDUMP)"
# Only on Linux do the layouts depend on the architecture.
UV_ABI = c_tests/abi/uv-$(SYSTEM:linux=$(ARCHITECTURE)).tsv
GYRE_ABI := c_tests/abi/gyre.tsv

test-abi: $(LIBRARY)
	@$(if $(wildcard $(UV_ABI)),$(ABI_TOOLS) c_tests/abi/check $(UV_ABI) include/uv.h $<, \
	  echo "skip uv.h: $(UV_ABI) has not been recorded")
	@$(ABI_TOOLS) c_tests/abi/check $(GYRE_ABI) include/gyre.h $<

# Only adds to the record, so that a removal or a change goes on failing.
record-abi:
	$(ABI_TOOLS) c_tests/abi/describe include/gyre.h >$(BUILD)/gyre-abi.tsv
	LC_ALL=C sort -u -o $(GYRE_ABI) $(GYRE_ABI) $(BUILD)/gyre-abi.tsv

EVERY_C_TEST := $(patsubst c_tests/%,$(BUILD)/c_tests/%$(EXE),$(basename $(C_TEST_SOURCES)))

ifeq ($(SYSTEM),linux)
test-exports: library $(EVERY_C_TEST)
	@$(ABI_TOOLS) c_tests/abi/exports $(BUILD)/lib c_tests/abi $(EVERY_C_TEST)
else
test-exports: $(LIBRARY)
	@$(ABI_TOOLS) c_tests/abi/exports-exactly $< $(UV_ABI) $(GYRE_ABI)
endif

test-dialects: COMPILE = $(WARNINGS) -fsyntax-only -include $$header /dev/null
test-dialects:
	@for header in include/uv.h include/gyre.h; do \
	  $(CC) -std=gnu89 -xc $(COMPILE) && \
	  $(CC) -std=c11 -pedantic -xc $(COMPILE) \
	  $(if $(HAS_CXX),&& $(CXX) -std=c++17 -pedantic -xc++ $(COMPILE)) || exit 1; \
	done
	@echo "dialects: the headers compile as gnu89, C11$(if $(HAS_CXX), and C++17,; no $(CXX), so C++ is skipped)"

$(BUILD)/c_tests/loop_phases-static$(EXE): c_tests/loop_phases.c $(BUILD)/c_tests/harness.o $(BUILD)/lib/libuv.a
	$(CC) $(TEST_FLAGS) $(CFLAGS) -Iinclude $^ -o $@ $(SYSTEM_LIBS)

link-c-tests: $(EVERY_C_TEST) $(BUILD)/c_tests/loop_phases-static$(EXE)

test-static: $(BUILD)/c_tests/loop_phases-static$(EXE)
	@$(RUNNER) $<
