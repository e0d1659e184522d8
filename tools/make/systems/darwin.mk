# How the libraries are linked on macOS.

LIBRARY := $(BUILD)/lib/libuv.1.dylib
SHARED_SUFFIX := dylib
SYSTEM_LIBS :=

# The first release with preadv and pwritev.
export MACOSX_DEPLOYMENT_TARGET ?= 11.0

# libuv is version 1.0.0 when built with CMake and 2.0.0 with libtool. The higher one suits programs linked
# with either. The padding lets a packager change the install name. An undefined symbol fails the link by
# default, and dlclose() never unloads a library that has thread-local variables, as this one does.
LINKER_FLAGS := -Wl,-install_name,@rpath/libuv.1.dylib,-compatibility_version,2.0.0,-current_version,2.0.0 \
  -Wl,-headerpad_max_install_names,-dead_strip_dylibs

include tools/make/systems/cdylib.mk
