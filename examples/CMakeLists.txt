# A project that uses weir:  cmake -B build && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.25)
project(weir_examples LANGUAGES NONE)
enable_testing()

find_package(weir REQUIRED)

weir_add_kernel(blur SOURCES blur/blur.cpp TOP blur TESTBENCH blur/blur_tb.cpp DEFINES WIDTH=128)
weir_add_kernel(mvau SOURCES mvau/mvau.cpp TOP mvau TESTBENCH mvau/mvau_tb.cpp)
weir_add_kernel(sketch SOURCES sketch/sketch.cpp TOP sketch TESTBENCH sketch/sketch_tb.cpp
  ARGUMENTS ${CMAKE_CURRENT_SOURCE_DIR}/sketch/camera.pgm ${CMAKE_CURRENT_BINARY_DIR}/sketch.pgm)
weir_add_kernel(fashion SOURCES fashion/fashion.onnx FIT cycles=784 VERIFY_OPTIONS --frames 3)
weir_add_regression(mvau_sample SUITE mvau/suite.yaml OPTIONS --shard 1/50)
