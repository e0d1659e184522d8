# How the libraries and the tests are linked on Windows, with mingw and the Universal CRT.

OBJDUMP ?= objdump
LIBRARY := $(BUILD)/lib/uv.dll
EXE := .exe
SYSTEM_LIBS := -lws2_32 -luserenv -lntdll -ldbghelp
SYSTEM_MAKEFILES := tools/make/systems/windows-programs.mk

# gyre_pool.c can count threads on Windows, though not on macOS or FreeBSD.
C_TEST_SOURCES := $(call tests_not_in,c_tests/unix-only.tsv) c_tests/gyre_pool.c $(sort $(wildcard c_tests/windows/*.c))
LINK_GYRE := -DUSING_UV_SHARED $(BUILD)/lib/libuv.dll.a
TEST_LIBS := -liphlpapi -l:libwinpthread.a

# Cargo knows what is stale, so it always runs. The copy changes only when the archive does.
$(BUILD)/lib/libuv.a: FORCE
	@$(CARGO_BUILD) --package gyre
	@mkdir -p $(@D)
	@cmp -s $(ARCHIVE) $@ || cp $(ARCHIVE) $@

# The DLL's name and its exports. Microsoft's `lib /def` makes an import library from it.
$(BUILD)/lib/uv.def: $(BUILD)/lib/libuv.a
	$(NM) --defined-only --quiet $< | \
	  awk 'BEGIN { print "LIBRARY uv.dll\nEXPORTS" } $$2 == "T" && $$3 ~ /^(uv|gyre)_/ { print $$3 }' >$@

# A uv_file is an index into one C runtime's table, so the DLL must have the same runtime as the program.
$(LIBRARY): $(BUILD)/lib/uv.def $(BUILD)/lib/libuv.a
	$(CC) -shared -static-libgcc $^ -o $@ $(LDFLAGS) $(SYSTEM_LIBS) \
	  -Wl,--gc-sections,--dynamicbase,--high-entropy-va,--nxcompat,--out-implib,$(@D)/libuv.dll.a
	@imports=$$($(OBJDUMP) -p $@) && case $$imports in \
	  *"DLL Name: msvcrt.dll"*) echo "$@ imports msvcrt.dll: $(CC) must link the Universal CRT"; exit 1 ;; \
	esac
