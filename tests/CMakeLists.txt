find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json unit_test_framework)

# One Boost.Test program from the .cpp files of a folder.
function(roster_test_suite name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(roster-test-${name} ${sources} ${PROJECT_SOURCE_DIR}/tests/support/test_main.cpp)
  target_include_directories(roster-test-${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(roster-test-${name} PRIVATE Boost::unit_test_framework ${ARGN})
  set_target_properties(roster-test-${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  add_test(NAME ${name} COMMAND roster-test-${name} --report_level=short)
endfunction()
# The runner's macro must come before any other file's include of Boost.Test.
set_source_files_properties(support/test_main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(emulator)
roster_test_suite(core unit/core roster::core)
roster_test_suite(json unit/json roster::json)
roster_test_suite(net integration roster::net roster-emulator-lib)
