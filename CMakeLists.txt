cmake_minimum_required(VERSION 3.21)
project(ox VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "An MLIR-style compiler infrastructure for GPU kernels, in C")

option(OX_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
option(OX_TESTS "Build the unit tests, if Check is installed" ${PROJECT_IS_TOP_LEVEL})
set(OX_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

add_compile_definitions(_GNU_SOURCE)
# Table rows name only the fields that they use, and hooks ignore arguments that they do not need.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
  -Wno-format-nonliteral -Wno-missing-field-initializers -Wno-unused-parameter
  -fno-strict-aliasing -fno-semantic-interposition $<$<BOOL:${OX_WERROR}>:-Werror>)
if(OX_SANITIZE)
  add_compile_options(-fsanitize=${OX_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${OX_SANITIZE})
endif()

find_package(Threads REQUIRED)

# ---- The library ----

file(GLOB_RECURSE ox_sources CONFIGURE_DEPENDS lib/*.c)
add_library(ox_objects OBJECT ${ox_sources})
set_target_properties(ox_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(ox_objects PUBLIC include PRIVATE lib)
target_compile_definitions(ox_objects PRIVATE OX_VERSION="${PROJECT_VERSION}")
target_link_libraries(ox_objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

# ---- The tools: one for each folder tools/ox-* ----

file(GLOB common_sources CONFIGURE_DEPENDS tools/common/*.c)
add_library(ox_tool_common STATIC ${common_sources})
target_include_directories(ox_tool_common PUBLIC include tools)

file(GLOB tool_folders CONFIGURE_DEPENDS tools/ox-*)
foreach(folder IN LISTS tool_folders)
  cmake_path(GET folder FILENAME tool)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.c")
  add_executable(${tool} ${sources})
  target_link_libraries(${tool} PRIVATE ox_objects ox_tool_common)
endforeach()
# A plug-in finds the library's functions in the tool.
set_target_properties(ox-opt PROPERTIES ENABLE_EXPORTS ON)

if(OX_TESTS)
  add_subdirectory(test)
endif()
