cmake_minimum_required(VERSION 3.25)
project(weir VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Dataflow compiler from annotated C++ to Vitis HLS C++ and SystemVerilog")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

option(WEIR_TESTS "Configure the tests, which need GoogleTest and lit" ${PROJECT_IS_TOP_LEVEL})

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_library(WEIR_CLANG_LIBRARY clang-cpp HINTS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_library(WEIR_ISL_LIBRARY isl REQUIRED)
find_path(WEIR_TCL_HEADERS tcl.h PATH_SUFFIXES tcl8.6 tcl REQUIRED)
find_library(WEIR_TCL_STUBS NAMES tclstub8.6 tclstub REQUIRED)
find_path(WEIR_PROTOZERO_HEADERS protozero/pbf_reader.hpp REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

if(PROJECT_IS_TOP_LEVEL)
  include(tools/cmake/Toolchain.cmake)
elseif(NOT CMAKE_BUILD_TYPE)
  # A project that fetches weir to run it should not get a slow one.
  add_compile_options(-O2)
endif()

add_subdirectory(lib)
add_subdirectory(tools/weir)
add_subdirectory(tools/cmake)
add_subdirectory(tools/fuzzer)

if(WEIR_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
