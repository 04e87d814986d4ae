find_package(CLI11 CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(roster-cli ${sources})
target_include_directories(roster-cli PRIVATE .)
cmake_path(SET models NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../models)
target_compile_definitions(roster-cli PRIVATE ROSTER_SOURCE_MODELS="${models}")
target_link_libraries(roster-cli PRIVATE roster::net CLI11::CLI11)
set_target_properties(roster-cli PROPERTIES OUTPUT_NAME roster UNITY_BUILD_BATCH_SIZE 0)
# Beast gets a compiler of its own, beside the one for everything else.
set_source_files_properties(network.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Installed only on request: cmake --install BUILD --component command
if(ROSTER_INSTALL)
  set_target_properties(roster-cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS roster-cli RUNTIME COMPONENT command EXCLUDE_FROM_ALL)
  install(DIRECTORY ../models DESTINATION ${CMAKE_INSTALL_DATADIR}/roster
          COMPONENT command EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)
endif()
