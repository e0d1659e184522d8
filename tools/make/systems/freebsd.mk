# How the libraries are linked on FreeBSD.

LIBRARY := $(BUILD)/lib/libuv.so.1
SHARED_SUFFIX := so
SYSTEM_LIBS := -lpthread -lexecinfo -lutil -lm -lgcc_s

# nodelete: pool threads and signal handlers may outlive a dlclose().
LINKER_FLAGS := -Wl,-soname,libuv.so.1,-Bsymbolic,-z,nodelete

# `environ` is defined by the program, not by the C library, so --no-undefined would refuse it.
# Linking an empty program finds every other undefined symbol.
CHECK_LIBRARY = echo 'int main(void) { return 0; }' | \
  $(CC) -xc - -xnone -Wl,--no-as-needed,--no-allow-shlib-undefined $@ $(SYSTEM_LIBS) -o $(CARGO_OUTPUT)/empty

include tools/make/systems/cdylib.mk
