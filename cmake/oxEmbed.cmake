# ox_embed(<target> <name> <source> [FORMAT ptx|cubin|ltoir] [OPTIONS <flag>...] [DEPENDS <file>...])
#
# Compiles <source> with ox-translate at build time, and adds the result to <target>. The header
# "<name>.h" declares `const unsigned char <name>[]`, which ends with a NUL, and `<name>_size`, which
# does not count it. Call it in the directory that defines <target>.
function(ox_embed target name source)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" FORMAT "OPTIONS;DEPENDS")
  if(arg_UNPARSED_ARGUMENTS OR NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "ox_embed takes a target, a C identifier, a file, and then only "
      "FORMAT, OPTIONS and DEPENDS")
  endif()
  if(NOT arg_FORMAT)
    set(arg_FORMAT ptx)
  endif()
  set(extension cpp)
  if(CMAKE_C_COMPILER_LOADED)
    set(extension c)
  endif()
  cmake_path(ABSOLUTE_PATH source)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/ox_embed/${target}")
  set(stem "${folder}/${name}")
  file(CONFIGURE OUTPUT "${stem}.h" CONTENT [[
#pragma once
#include <stddef.h>
#ifdef __cplusplus
extern "C" {
#endif
extern const unsigned char @name@[];
extern const size_t @name@_size;
#ifdef __cplusplus
}
#endif
]])
  add_custom_command(OUTPUT "${stem}.${extension}" BYPRODUCTS "${stem}.${arg_FORMAT}"
    COMMAND ox::ox-translate --to-${arg_FORMAT} ${arg_OPTIONS} "${source}" -o "${stem}.${arg_FORMAT}"
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} "-DINPUT=${stem}.${arg_FORMAT}"
      "-DOUTPUT=${stem}.${extension}" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/oxEmbedScript.cmake"
    DEPENDS "${source}" ox::ox-translate ${arg_DEPENDS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
  target_sources(${target} PRIVATE "${stem}.${extension}")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
