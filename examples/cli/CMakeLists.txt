find_package(CLI11 CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(roster-cli ${sources})
target_include_directories(roster-cli PRIVATE .)
target_link_libraries(roster-cli PRIVATE roster::net CLI11::CLI11)
set_target_properties(roster-cli PROPERTIES OUTPUT_NAME roster UNITY_BUILD_BATCH_SIZE 0)
# Beast gets a compiler of its own, beside the one for everything else.
set_source_files_properties(network.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
