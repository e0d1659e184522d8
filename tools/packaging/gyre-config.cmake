# find_package(gyre) defines gyre::gyre, the shared library, and gyre::static.

# The real path, because /lib is often a link to /usr/lib.
get_filename_component(_gyre_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_gyre_prefix "${_gyre_prefix}/../../.." ABSOLUTE)

function(_gyre_import shared static)
  if(TARGET ${shared})
    return()
  endif()

  add_library(${shared} SHARED IMPORTED)
  set_target_properties(${shared} PROPERTIES
    IMPORTED_LOCATION "${_gyre_prefix}/lib/gyre/libuv.so.1"
    IMPORTED_SONAME libuv.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${_gyre_prefix}/include/gyre"
    # CMake drops its own run path on installation, and the program would then load the system's libuv.
    INTERFACE_LINK_OPTIONS "LINKER:-rpath,${_gyre_prefix}/lib/gyre"
    INTERFACE_LINK_LIBRARIES pthread)

  add_library(${static} STATIC IMPORTED)
  set_target_properties(${static} PROPERTIES
    IMPORTED_LOCATION "${_gyre_prefix}/lib/gyre/libuv.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_gyre_prefix}/include/gyre"
    INTERFACE_LINK_LIBRARIES "pthread;dl;rt;m")
endfunction()

_gyre_import(gyre::gyre gyre::static)
