# weir_add_kernel and weir_add_regression; docs/guide/cmake.md describes them.

if(CMAKE_VERSION VERSION_LESS 3.25)
  message(FATAL_ERROR "weir's CMake package needs CMake 3.25 or later")
endif()
cmake_policy(VERSION 3.25)

find_program(WEIR_VITIS NAMES vitis-run vitis_hls HINTS ENV XILINX_VITIS ENV XILINX_HLS
  PATH_SUFFIXES bin DOC "Vitis HLS; where it is found, each kernel gets a NAME_vitis target")

macro(_weir_check_arguments command)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${command}(${name}): unknown argument ${arg_UNPARSED_ARGUMENTS}")
  endif()
  foreach(required ${ARGN})
    if(NOT DEFINED arg_${required})
      message(FATAL_ERROR "${command}(${name}): ${required} is required")
    endif()
  endforeach()
endmacro()

function(_weir_make_absolute)
  foreach(variable IN LISTS ARGN)
    list(TRANSFORM ${variable} PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/$]")
    set(${variable} "${${variable}}" PARENT_SCOPE)
  endforeach()
endfunction()

# Appends to `variable` an expression that puts `prefix` before each item of a list that is known
# only at generation time.
function(_weir_append_prefixed variable prefix items)
  set(joined "${prefix}$<JOIN:${items},$<SEMICOLON>${prefix}>")
  set(${variable} ${${variable}} "$<$<NOT:$<STREQUAL:${items},>>:${joined}>" PARENT_SCOPE)
endfunction()

# Sets `flags` to the -I and -D options of the arguments and of the targets that they link.
function(_weir_usage_flags name flags)
  set(usage ${name}_usage)
  add_library(${usage} INTERFACE)
  _weir_make_absolute(arg_INCLUDE_DIRECTORIES)
  target_include_directories(${usage} INTERFACE ${arg_INCLUDE_DIRECTORIES})
  target_compile_definitions(${usage} INTERFACE ${arg_DEFINES})
  target_link_libraries(${usage} INTERFACE ${arg_LINK_LIBRARIES})
  set(words "")
  _weir_append_prefixed(words -I "$<TARGET_PROPERTY:${usage},INTERFACE_INCLUDE_DIRECTORIES>")
  _weir_append_prefixed(words -D "$<TARGET_PROPERTY:${usage},INTERFACE_COMPILE_DEFINITIONS>")
  set(${flags} ${words} PARENT_SCOPE)
endfunction()

# CMake has no expression for a link line, so this follows the libraries of a kernel. It runs twice:
# at once, while imported targets of this folder are visible, and last, when all others exist.
function(_weir_resolve_libraries name is_last)
  get_property(pending TARGET ${name} PROPERTY WEIR_PENDING)
  set(seen "")
  set(unresolved "")
  while(NOT "${pending}" STREQUAL "")
    list(POP_FRONT pending library)
    string(REGEX REPLACE "^\\$<(LINK_ONLY|BUILD_INTERFACE):(.*)>$" "\\2" library "${library}")
    if(library IN_LIST seen OR library MATCHES "^(::@|\\$<|$)")
      continue()
    endif()
    list(APPEND seen "${library}")
    set(words "")
    if(TARGET "${library}")
      get_property(more TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
      list(APPEND pending ${more})
      add_dependencies(${name} ${library})
      get_property(type TARGET ${library} PROPERTY TYPE)
      if(type STREQUAL "OBJECT_LIBRARY")
        set(words "$<TARGET_OBJECTS:${library}>")
      elseif(NOT type STREQUAL "INTERFACE_LIBRARY")
        set(words "$<TARGET_FILE:${library}>" "-Wl,-rpath,$<TARGET_FILE_DIR:${library}>")
      endif()
    elseif(library MATCHES "^[-/]")
      set(words "${library}")
    elseif(is_last)
      set(words "-l${library}")
    else()
      list(APPEND unresolved "${library}")
    endif()
    set_property(TARGET ${name} APPEND PROPERTY WEIR_LINK ${words})
  endwhile()
  set_property(TARGET ${name} PROPERTY WEIR_PENDING ${unresolved})
endfunction()

function(_weir_add_vitis_target name folder)
  if(WEIR_VITIS MATCHES "vitis-run$")
    set(options --mode hls --tcl)
  else()
    set(options -f)
  endif()
  add_custom_target(${name}_vitis COMMAND "${WEIR_VITIS}" ${options} run_hls.tcl
    WORKING_DIRECTORY "${folder}/hls" USES_TERMINAL VERBATIM)
  add_dependencies(${name}_vitis ${name})
endfunction()

function(weir_add_kernel name)
  set(lists SOURCES TESTBENCH ARGUMENTS DEFINES INCLUDE_DIRECTORIES LINK_LIBRARIES DIRECTIVES
    OPTIONS VERIFY_OPTIONS)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL"
    "TOP;CLOCK;DEVICE;PART;FIT;STD;OUTPUT_DIRECTORY" "${lists}")
  _weir_check_arguments(weir_add_kernel SOURCES)
  if(NOT arg_SOURCES MATCHES "\\.[oO][nN][nN][xX]$")
    _weir_check_arguments(weir_add_kernel TOP)
  endif()
  _weir_make_absolute(arg_SOURCES arg_TESTBENCH arg_DIRECTIVES)
  if(NOT DEFINED arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY ${name}.weir)
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
    OUTPUT_VARIABLE folder)
  if(NOT DEFINED arg_STD AND CMAKE_CXX_STANDARD MATCHES "^(14|17|2.)$")
    set(arg_STD c++${CMAKE_CXX_STANDARD})
  endif()

  _weir_usage_flags(${name} flags)
  set(words ${arg_SOURCES} -o "${folder}" ${flags} ${arg_OPTIONS})
  foreach(option IN ITEMS TOP CLOCK DEVICE PART FIT STD DIRECTIVES)
    string(TOLOWER --${option} spelling)
    list(TRANSFORM arg_${option} PREPEND ${spelling}=)
    list(APPEND words ${arg_${option}})
  endforeach()

  # weir leaves unchanged outputs untouched, so a stamp records that it ran.
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.weir-stamp")
  add_custom_command(OUTPUT "${stamp}"
    BYPRODUCTS "${folder}/report.json" "${folder}/report.html" "${folder}/rtl/files.f"
    COMMAND weir::weir compile ${words} --depfile "${stamp}.d" --depfile-target "${stamp}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS weir::weir "$<TARGET_FILE:weir::weir>" ${arg_SOURCES}
    DEPFILE "${stamp}.d"
    COMMENT "Compiling kernel ${name}"
    COMMAND_EXPAND_LISTS VERBATIM)
  set(all ALL)
  if(arg_EXCLUDE_FROM_ALL)
    set(all "")
  endif()
  add_custom_target(${name} ${all} DEPENDS "${stamp}")
  set_target_properties(${name} PROPERTIES
    WEIR_OUTPUT_DIRECTORY "${folder}" WEIR_PENDING "${arg_LINK_LIBRARIES}")
  _weir_resolve_libraries(${name} FALSE)
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL _weir_resolve_libraries ${name} TRUE)")

  list(TRANSFORM arg_TESTBENCH PREPEND --tb=)
  _weir_append_prefixed(arg_TESTBENCH --tb-link=
    "$<TARGET_GENEX_EVAL:${name},$<TARGET_PROPERTY:${name},WEIR_LINK>>")
  add_test(NAME ${name}
    COMMAND weir::weir verify ${words} ${arg_TESTBENCH} ${arg_VERIFY_OPTIONS} -- ${arg_ARGUMENTS}
    COMMAND_EXPAND_LISTS)
  set_tests_properties(${name} PROPERTIES LABELS weir)

  add_custom_target(${name}_synth COMMAND weir::weir synth ${words}
    USES_TERMINAL COMMAND_EXPAND_LISTS VERBATIM)
  add_dependencies(${name}_synth ${name})
  if(WEIR_VITIS)
    _weir_add_vitis_target(${name} "${folder}")
  endif()
endfunction()

function(weir_add_regression name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SUITE;BASELINE"
    "DEFINES;INCLUDE_DIRECTORIES;LINK_LIBRARIES;OPTIONS")
  _weir_check_arguments(weir_add_regression SUITE)
  _weir_make_absolute(arg_SUITE arg_BASELINE)
  _weir_usage_flags(${name} flags)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.weir")
  list(TRANSFORM arg_BASELINE PREPEND --baseline=)
  set(command weir::weir regress "${arg_SUITE}" -o "${folder}" --junit "${folder}/junit.xml"
    ${flags} ${arg_BASELINE} ${arg_OPTIONS})

  add_custom_target(${name} COMMAND ${command} USES_TERMINAL COMMAND_EXPAND_LISTS VERBATIM)
  if(arg_BASELINE)
    add_custom_target(${name}_update_baseline COMMAND ${command} --update-baseline
      USES_TERMINAL COMMAND_EXPAND_LISTS VERBATIM)
  endif()
  add_test(NAME ${name} COMMAND ${command} COMMAND_EXPAND_LISTS)
  # It runs its configs in parallel, and each has a time limit of its own.
  set_tests_properties(${name} PROPERTIES LABELS weir RUN_SERIAL ON TIMEOUT 0)
endfunction()
