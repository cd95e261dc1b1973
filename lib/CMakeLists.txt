file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE frontend_sources CONFIGURE_DEPENDS Frontend/*.cpp)
list(FILTER sources EXCLUDE REGEX "/lib/Frontend/")

add_library(weir_settings INTERFACE)
target_include_directories(weir_settings INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(weir_settings SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_compile_options(weir_settings INTERFACE -Wall -Wextra -Wno-missing-field-initializers)
# Clang 22 warns inside libstdc++ 12's std::stable_sort. GCC still reports deprecated calls.
target_compile_options(weir_settings INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
target_link_libraries(weir_settings INTERFACE LLVM fmt::fmt Threads::Threads ${WEIR_ISL_LIBRARY})

# The front end is built apart because only it needs Clang's headers.
add_library(weir_frontend OBJECT ${frontend_sources})
target_link_libraries(weir_frontend PRIVATE weir_settings)
target_include_directories(weir_frontend PRIVATE .)
target_precompile_headers(weir_frontend PRIVATE Precompiled.h Frontend/Precompiled.h)

add_library(weir_core STATIC ${sources} $<TARGET_OBJECTS:weir_frontend>)
target_link_libraries(weir_core PUBLIC weir_settings ${WEIR_CLANG_LIBRARY})
target_include_directories(weir_core PRIVATE .)
target_precompile_headers(weir_core PRIVATE Precompiled.h)

# Tcl itself is loaded only when a script is to run.
target_link_libraries(weir_core PUBLIC ${WEIR_TCL_STUBS} ${CMAKE_DL_LIBS})
set_source_files_properties(Support/Tcl.cpp PROPERTIES COMPILE_OPTIONS -isystem${WEIR_TCL_HEADERS})

set_source_files_properties(Model/Read/Protobuf.cpp PROPERTIES
  COMPILE_OPTIONS -idirafter${WEIR_PROTOZERO_HEADERS})

# A header, not a definition, so that all files keep the flags of the precompiled header.
file(CONFIGURE OUTPUT generated/Config.h CONTENT [[
#define WEIR_VERSION "@PROJECT_VERSION@"
#define WEIR_CLANG "@LLVM_TOOLS_BINARY_DIR@/clang"
]])
set_source_files_properties(Support/Installation.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
