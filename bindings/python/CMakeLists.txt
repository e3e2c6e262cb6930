# The Python package, laid out in python/oxir under the build folder as it is in the wheel:
# the sources, the extension, the generated builders and stubs, ox itself and the tools.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
set(package "${PROJECT_BINARY_DIR}/python/oxir")

# One library holds ox and each tool's `main`, and a tool is a few lines that call it.
add_library(oxir_library SHARED $<TARGET_OBJECTS:ox_objects> $<TARGET_OBJECTS:ox_builders>)
target_link_libraries(oxir_library PUBLIC ox_headers PRIVATE ox_tool_common ${system_libraries})
target_link_options(oxir_library PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(oxir_library PROPERTIES OUTPUT_NAME oxir
  LIBRARY_OUTPUT_DIRECTORY "${package}/lib")

set_source_files_properties(../../tools/ox-explore/page.c PROPERTIES OBJECT_DEPENDS "${page_files}"
  COMPILE_DEFINITIONS "OX_PAGE_FOLDER=\"${PROJECT_SOURCE_DIR}/tools/ox-explore/page\"")
foreach(tool IN LISTS ox_tools)
  string(MAKE_C_IDENTIFIER "${tool}_tool" entry)
  get_target_property(sources ${tool} SOURCES)
  add_library(${entry}_objects OBJECT ${sources})
  target_link_libraries(${entry}_objects PRIVATE ox_headers ox_tool_common)
  target_compile_options(${entry}_objects PRIVATE ${hidden_names} -Wno-missing-prototypes
    "-Dmain=__attribute__((visibility(\"default\"))) ${entry}")
  target_link_libraries(oxir_library PRIVATE ${entry}_objects)
  add_executable(${entry} tool.c)
  target_compile_definitions(${entry} PRIVATE OX_TOOL=${entry})
  target_link_libraries(${entry} PRIVATE oxir_library)
  set_target_properties(${entry} PROPERTIES OUTPUT_NAME ${tool} BUILD_WITH_INSTALL_RPATH ON
    RUNTIME_OUTPUT_DIRECTORY "${package}/bin" INSTALL_RPATH "$ORIGIN/../lib")
  list(APPEND tools ${entry})
endforeach()

file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
add_library(oxir_native MODULE ${native_sources})
target_link_libraries(oxir_native PRIVATE oxir_library Python::Module)
set_target_properties(oxir_native PROPERTIES OUTPUT_NAME _ox PREFIX "" SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY "${package}" BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/lib")

file(GLOB_RECURSE python_sources CONFIGURE_DEPENDS oxir/*.py oxir/py.typed)
add_custom_command(OUTPUT "${package}/_ox.pyi" VERBATIM
  COMMAND ${CMAKE_COMMAND} -E copy_directory "${CMAKE_CURRENT_SOURCE_DIR}/oxir" "${package}"
  COMMAND Python::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/generate.py" "${package}"
  DEPENDS oxir_native generate.py ${python_sources})
add_custom_target(oxir ALL DEPENDS "${package}/_ox.pyi" ${tools})

if(SKBUILD)
  install(TARGETS oxir_native DESTINATION oxir)
  install(TARGETS oxir_library DESTINATION oxir/lib)
  install(TARGETS ${tools} DESTINATION oxir/bin)
  install(DIRECTORY "${package}/" DESTINATION oxir
    FILES_MATCHING PATTERN *.py PATTERN *.pyi PATTERN py.typed)
endif()
