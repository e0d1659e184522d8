# What programs need on Windows beyond the rules for every system.

.PHONY: test-example link-programs list-programs

# Windows has no rpath, and looks for a DLL beside the program.
DLL_COPIES := $(addprefix $(BUILD)/,c_tests/uv.dll c_tests/windows/uv.dll examples/uv.dll)

$(DLL_COPIES): $(LIBRARY)
	@mkdir -p $(@D)
	@cp $< $@

EXAMPLE := $(BUILD)/examples/http_pool.exe

$(EVERY_C_TEST) $(EXAMPLE): | $(DLL_COPIES)

$(EXAMPLE): examples/http_pool.c $(wildcard examples/support/*) $(HEADERS)
	$(CC) -O2 -D_GNU_SOURCE $(WARNINGS) -Iinclude $(filter %.c,$^) $(LINK_GYRE) -lws2_32 -o $@

link-programs: link-c-tests $(EXAMPLE)

list-programs:
	@echo $(C_TESTS) $(BUILD)/c_tests/loop_phases-static.exe $(EXAMPLE)

test: test-example
test-example: $(EXAMPLE)
	@$(RUNNER) $<
