find_package(CLI11 CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(roster-cli ${sources})
target_include_directories(roster-cli PRIVATE .)
# Keeps the path of the checkout out of debug information and assertions.
target_compile_options(roster-cli PRIVATE -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
target_link_libraries(roster-cli PRIVATE roster::net CLI11::CLI11)
set_target_properties(roster-cli PROPERTIES OUTPUT_NAME roster UNITY_BUILD_BATCH_SIZE 0)
# Beast gets a compiler of its own, beside the one for everything else.
set_source_files_properties(network.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The command looks for its training programs beside its own folder, as they lie in an install.
add_custom_command(TARGET roster-cli POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E make_directory $<TARGET_FILE_DIR:roster-cli>/../share/roster
  COMMAND ${CMAKE_COMMAND} -E create_symlink ${PROJECT_SOURCE_DIR}/examples/models
          $<TARGET_FILE_DIR:roster-cli>/../share/roster/models
  VERBATIM)

# Installed only on request: cmake --install BUILD --component command
if(ROSTER_INSTALL)
  set_target_properties(roster-cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS roster-cli RUNTIME COMPONENT command EXCLUDE_FROM_ALL)
  install(DIRECTORY ../models DESTINATION ${CMAKE_INSTALL_DATADIR}/roster
          COMPONENT command EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)
endif()
