# find_package(libuv) defines the targets of libuv's own package, libuv::uv and libuv::uv_a, as Gyre.

include("${CMAKE_CURRENT_LIST_DIR}/../../cmake/gyre/gyre-config.cmake")

# They are imported targets of their own, because projects give them aliases, and an alias cannot have one.
_gyre_import(libuv::uv libuv::uv_a)
