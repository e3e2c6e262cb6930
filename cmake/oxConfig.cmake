# find_package(ox) gives the ox:: targets and the function ox_embed().
include("${CMAKE_CURRENT_LIST_DIR}/oxTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/oxEmbed.cmake")
