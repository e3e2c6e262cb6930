cmake_minimum_required(VERSION 3.24)
project(user LANGUAGES C)

include(FetchContent)
FetchContent_Declare(ox GIT_REPOSITORY "${URL}" GIT_TAG "${COMMIT}" OVERRIDE_FIND_PACKAGE)
FetchContent_MakeAvailable(ox)

foreach(example dialect frontend embed)
  add_subdirectory("${ox_SOURCE_DIR}/examples/${example}" ${example})
endforeach()
