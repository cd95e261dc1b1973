# What a project gets from add_subdirectory or FetchContent.
add_library(weir_hlslib INTERFACE)
add_library(weir::hlslib ALIAS weir_hlslib)
target_include_directories(weir_hlslib SYSTEM INTERFACE ${PROJECT_SOURCE_DIR}/hlslib)
include(WeirTargets.cmake)

# What it gets from find_package, in the build tree or installed.
set(package ${PROJECT_BINARY_DIR}/share/cmake/weir)
configure_file(weirConfig.cmake ${package}/weirConfig.cmake COPYONLY)
configure_file(WeirTargets.cmake ${package}/WeirTargets.cmake COPYONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${package}/weirConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

install(TARGETS weir RUNTIME DESTINATION bin)
install(DIRECTORY ${package} DESTINATION share/cmake)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/hlslib ${PROJECT_SOURCE_DIR}/examples
  DESTINATION share/weir PATTERN ".*" EXCLUDE PATTERN weir-out EXCLUDE PATTERN build EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/weir)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/weir)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/weir RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The weir project" CACHE STRING "The package's Maintainer field")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "weir compiles C++ kernels to hardware, and checks the result against the source in Verilator.")
# Shared libraries are found from the executable. clang-22 brings the headers that kernels include,
# and Tcl is loaded on demand.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, libtcl8.6, lld-22, verilator (>= 5.006)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, make")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake (>= 3.25), yosys, nextpnr-ice40")
include(CPack)
