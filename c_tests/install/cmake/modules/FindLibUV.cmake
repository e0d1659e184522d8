# The kind of module that projects carry: a header, a library, and a version read from uv/version.h.
find_path(LibUV_INCLUDE_DIR uv.h)
find_library(LibUV_LIBRARY uv)

if(NOT EXISTS "${LibUV_INCLUDE_DIR}/gyre.h")
  message(FATAL_ERROR "${LibUV_INCLUDE_DIR} has some other libuv's headers")
endif()

file(STRINGS "${LibUV_INCLUDE_DIR}/uv/version.h" lines REGEX "^#define UV_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" numbers "${lines}")
list(JOIN numbers . LibUV_VERSION)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibUV REQUIRED_VARS LibUV_LIBRARY LibUV_INCLUDE_DIR VERSION_VAR LibUV_VERSION)
