# find_package(libuv) defines the targets of libuv's own package, libuv::uv and libuv::uv_a, as Gyre.

if(TARGET libuv::uv)
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/../../cmake/gyre/gyre-config.cmake")
add_library(libuv::uv ALIAS gyre::gyre)
add_library(libuv::uv_a ALIAS gyre::static)
