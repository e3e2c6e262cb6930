# What the tests need beside the tools, built by the target `unit-tests`: a dialect that uses every
# feature of the tables, and one Check program for each file in unit/. lit runs them all.
add_custom_target(unit-tests)

add_library(test-dialect-objects OBJECT EXCLUDE_FROM_ALL plugin/dialect.c)
target_include_directories(test-dialect-objects PUBLIC ../include .)
add_library(test-dialect MODULE EXCLUDE_FROM_ALL $<TARGET_OBJECTS:test-dialect-objects>)
set_target_properties(test-dialect PROPERTIES PREFIX "")
add_dependencies(unit-tests test-dialect)

# Stand-ins for libraries that ox loads: mock_cuda.c becomes lib/mock-cuda.so.
file(GLOB mocks CONFIGURE_DEPENDS */Inputs/mock_*.c)
foreach(mock IN LISTS mocks)
  cmake_path(GET mock STEM name)
  string(REPLACE _ - name ${name})
  add_library(${name} MODULE EXCLUDE_FROM_ALL ${mock})
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_include_directories(${name} PRIVATE ../include ../lib)
  add_dependencies(unit-tests ${name})
endforeach()

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(CHECK QUIET IMPORTED_TARGET check)
endif()
if(NOT CHECK_FOUND)
  message(STATUS "Check was not found, so the unit tests will not be built")
  return()
endif()

file(GLOB units CONFIGURE_DEPENDS unit/*.c)
foreach(unit IN LISTS units)
  cmake_path(GET unit STEM name)
  add_executable(unit-${name} EXCLUDE_FROM_ALL ${unit})
  target_link_libraries(unit-${name} PRIVATE ox_objects ox_builders test-dialect-objects
    PkgConfig::CHECK)
  add_dependencies(unit-tests unit-${name})
endforeach()
