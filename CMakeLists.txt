cmake_minimum_required(VERSION 3.21)
project(ox VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "An MLIR-style compiler infrastructure for GPU kernels, in C")

option(OX_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
option(OX_TESTS "Build the unit tests, if Check is installed" ${PROJECT_IS_TOP_LEVEL})
option(OX_INSTALL "Add the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(OX_PYTHON "Build the Python package, into python/ in the build folder" OFF)
option(OX_ASSERTIONS "Check the library's invariants in a release build too" $ENV{OX_ASSERTIONS})
set(OX_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

add_compile_definitions(_GNU_SOURCE)
# Table rows name only the fields that they use, and hooks ignore arguments that they do not need.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
  -Wno-format-nonliteral -Wno-missing-field-initializers -Wno-unused-parameter -Wno-string-concatenation
  -fno-strict-aliasing -fno-semantic-interposition "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/="
  $<$<BOOL:${OX_WERROR}>:-Werror> $<$<BOOL:${OX_ASSERTIONS}>:-UNDEBUG>)
if(OX_SANITIZE)
  add_compile_options(-fsanitize=${OX_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # GCC takes the paths that the sanitizers add for null pointers as overflows.
  add_compile_options($<$<C_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
  add_link_options(-fsanitize=${OX_SANITIZE})
endif()

find_package(Threads REQUIRED)
set(system_libraries ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS} m)

# ---- The library ----

# The exported functions are made from the headers, and the typed builders from the op tables.
# Cross builds need CMAKE_CROSSCOMPILING_EMULATOR to run the two generators.
set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}/ox/builders")
add_executable(ox-generate-api tools/generate/api.c)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS include/*.h)
list(FILTER headers EXCLUDE REGEX "/tools/[^/]*$")
list(PREPEND headers "${PROJECT_SOURCE_DIR}/lib/ir/inline.h")
set(api "${generated}/names.h" "${generated}/api.c")
add_custom_command(OUTPUT ${api} COMMAND ox-generate-api ${api} ${headers}
  DEPENDS ox-generate-api ${headers} VERBATIM)

file(GLOB_RECURSE ox_sources CONFIGURE_DEPENDS lib/*.c)
add_library(ox_objects OBJECT ${ox_sources} ${api})
set(hidden_names "SHELL:-include \"${generated}/names.h\"")
target_compile_options(ox_objects PRIVATE ${hidden_names})
target_include_directories(ox_objects PUBLIC include PRIVATE lib)
target_compile_definitions(ox_objects PRIVATE OX_VERSION="${PROJECT_VERSION}")
target_link_libraries(ox_objects PUBLIC ${system_libraries})

# Users write <ox/ox.h>, whether ox is installed or is a part of their build. A plug-in needs only
# the headers: it finds the functions in the tool that loads it.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include/ox" SYMBOLIC)
add_library(ox_headers INTERFACE)
target_include_directories(ox_headers INTERFACE "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>")

file(GLOB common_sources CONFIGURE_DEPENDS tools/common/*.c)
add_library(ox_tool_common STATIC ${common_sources})
target_include_directories(ox_tool_common PUBLIC include tools)
target_link_libraries(ox_tool_common PRIVATE ${CMAKE_DL_LIBS})

add_executable(ox-generate-builders tools/generate/builders.c)
target_link_libraries(ox-generate-builders PRIVATE ox_objects)
set_target_properties(ox-generate-api ox-generate-builders PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${generated}")
target_include_directories(ox_headers INTERFACE "$<BUILD_INTERFACE:${generated}>")
add_library(ox_builders OBJECT)
target_include_directories(ox_builders PRIVATE tools)
target_link_libraries(ox_builders PUBLIC ox_headers)
foreach(dialect llvm mir nvvm
    arith cf complex func index math scf ub vector memref gpu)
  set(files "${generated}/ox/builders/${dialect}.h" "${generated}/${dialect}.c")
  add_custom_command(OUTPUT ${files} COMMAND ox-generate-builders ${dialect} ${files}
    DEPENDS ox-generate-builders VERBATIM)
  target_sources(ox_builders PRIVATE ${files})
  add_custom_target(ox_${dialect}_builders DEPENDS ${files})
  add_dependencies(ox_headers ox_${dialect}_builders)
endforeach()

add_library(ox_static STATIC $<TARGET_OBJECTS:ox_objects> $<TARGET_OBJECTS:ox_builders>)
add_library(ox_shared SHARED $<TARGET_OBJECTS:ox_objects> $<TARGET_OBJECTS:ox_builders>)
target_link_libraries(ox_static PUBLIC ox_headers PRIVATE ${system_libraries})
target_link_libraries(ox_shared PUBLIC ox_headers PRIVATE ${system_libraries})
target_link_options(ox_shared PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(ox_static ox_shared PROPERTIES OUTPUT_NAME ox)

# ox_opt_main(), for users' own tools.
file(GLOB opt_sources CONFIGURE_DEPENDS tools/ox-opt/*.c)
list(FILTER opt_sources EXCLUDE REGEX "/main\\.c$")
add_library(ox_opt SHARED ${opt_sources})
target_link_libraries(ox_opt PUBLIC ox_shared PRIVATE ox_tool_common ${system_libraries})
set_target_properties(ox_opt PROPERTIES OUTPUT_NAME ox-opt INSTALL_RPATH "$ORIGIN")
set_target_properties(ox_shared ox_opt PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# Gives a target the name ox::NAME, here and in the installed package.
function(ox_publish target name)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL EXECUTABLE)
    add_executable(ox::${name} ALIAS ${target})
  else()
    add_library(ox::${name} ALIAS ${target})
  endif()
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  set(ox_published ${ox_published} ${target} PARENT_SCOPE)
endfunction()
ox_publish(ox_headers headers)
ox_publish(ox_static static)
ox_publish(ox_shared ox)
ox_publish(ox_opt opt)

# ---- The tools: one for each folder tools/ox-* ----

file(GLOB tool_folders CONFIGURE_DEPENDS tools/ox-*)
foreach(folder IN LISTS tool_folders)
  cmake_path(GET folder FILENAME tool)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.c")
  add_executable(${tool} ${sources})
  target_link_libraries(${tool} PRIVATE ox_objects ox_builders ox_tool_common)
  # The tools run under ox_protect() and do not check allocations, like the library's own code.
  target_compile_options(${tool} PRIVATE ${hidden_names})
  # A plug-in finds the library's functions in the tool.
  set_target_properties(${tool} PROPERTIES ENABLE_EXPORTS ON)
  ox_publish(${tool} ${tool})
  list(APPEND ox_tools ${tool})
endforeach()
# ox-explore carries its page inside it, through .incbin.
file(GLOB page_files CONFIGURE_DEPENDS tools/ox-explore/page/*)
set_source_files_properties(tools/ox-explore/page.c PROPERTIES OBJECT_DEPENDS "${page_files}"
  COMPILE_DEFINITIONS "OX_PAGE_FOLDER=\"${PROJECT_SOURCE_DIR}/tools/ox-explore/page\""
  COMPILE_OPTIONS -fno-lto)

include(cmake/oxEmbed.cmake)
if(OX_INSTALL)
  include(cmake/install.cmake)
endif()
if(OX_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(OX_TESTS)
  add_subdirectory(test)
endif()
