# Only the parsers are instrumented; these copies take the place of the library's.
set(parsers Flow/Verify/DataFile Frontend/Pragmas/Directives Frontend/Pragmas/PragmaHandler
  Frontend/Pragmas/PragmaSyntax Frontend/Clang/TableScanner Graph/Text/Parser Graph/Text/Reader
  Graph/Verifier)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/lib/\\0.cpp")
file(GLOB_RECURSE importer CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/Model/*.cpp)

add_library(weir_instrumented OBJECT EXCLUDE_FROM_ALL ${parsers} ${importer})
target_link_libraries(weir_instrumented PUBLIC weir_core)
target_include_directories(weir_instrumented PUBLIC ${PROJECT_SOURCE_DIR}/lib)
target_precompile_headers(weir_instrumented PRIVATE
  ${PROJECT_SOURCE_DIR}/lib/Precompiled.h ${PROJECT_SOURCE_DIR}/lib/Frontend/Precompiled.h)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
target_compile_options(weir_instrumented PUBLIC ${sanitizers} -gline-tables-only)
target_link_options(weir_instrumented INTERFACE ${sanitizers})
# Tools that read the compile commands should see each source once.
set_target_properties(weir_instrumented PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(weir-fuzz-parsers EXCLUDE_FROM_ALL Parsers.cpp)
target_link_libraries(weir-fuzz-parsers PRIVATE weir_instrumented)
set_target_properties(weir-fuzz-parsers PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
