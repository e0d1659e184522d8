# One program for each way in which projects look for libuv. None of them knows where Gyre is.
cmake_minimum_required(VERSION 3.19)
project(consumers C)

function(consumer name library)
  add_executable(${name} ../which_library.c)
  target_link_libraries(${name} ${library})
  install(TARGETS ${name})
endfunction()

if(BY_NAME STREQUAL gyre)
  find_package(gyre REQUIRED)
  consumer(package gyre::gyre)
  consumer(static gyre::static)
  return()
endif()

foreach(version 0.10 1.99 1.0...1.40)
  find_package(libuv ${version} CONFIG QUIET NO_DEFAULT_PATH PATHS ${CMAKE_PREFIX_PATH})
  if(libuv_FOUND)
    message(FATAL_ERROR "libuv ${libuv_VERSION} was accepted as ${version}")
  endif()
endforeach()

find_package(libuv 1.44 REQUIRED)
find_package(libuv REQUIRED) # A second search is harmless.
add_library(own::uv ALIAS libuv::uv)
add_library(own::uv_a ALIAS libuv::uv_a)
consumer(package own::uv)
consumer(static own::uv_a)

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_SOURCE_DIR}/modules")
find_package(LibUV 1.44 MODULE REQUIRED)
consumer(module "${LibUV_LIBRARY}")
target_include_directories(module PRIVATE "${LibUV_INCLUDE_DIR}")

find_package(PkgConfig REQUIRED)
pkg_check_modules(UV REQUIRED IMPORTED_TARGET libuv>=1.44)
consumer(pkg_config PkgConfig::UV)
