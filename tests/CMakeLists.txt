find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json unit_test_framework)

# One Boost.Test program from the .cpp files of a list of folders.
function(roster_test_program name folders)
  list(TRANSFORM folders APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${folders})
  add_executable(roster-test-${name} ${sources})
  target_link_libraries(roster-test-${name} PRIVATE roster-test-main ${ARGN})
  set_target_properties(roster-test-${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
endfunction()

add_custom_target(roster-suites)
function(roster_add_test name)
  add_test(NAME ${name} COMMAND roster-test-${name} --report_level=short)
  add_dependencies(roster-suites roster-test-${name})
endfunction()

# Such a program, run by CTest.
function(roster_test_suite name folders)
  roster_test_program(${name} "${folders}" ${ARGN})
  roster_add_test(${name})
endfunction()

add_library(roster-test-main OBJECT support/test_main.cpp)
target_include_directories(roster-test-main PUBLIC .)
target_link_libraries(roster-test-main PUBLIC Boost::unit_test_framework)

add_subdirectory(emulator)
roster_test_suite(core unit/core roster::core)
roster_test_suite(json unit/json roster::json)
# Most of either's time would go to compiling the meeting.
roster_test_suite(meeting "unit/meeting;unit/run" roster::json OpenSSL::Crypto)
roster_test_suite(net integration roster::net roster-emulator-lib)
# It needs a name server of its own, which tests/interop gives it.
roster_test_program(dns interop/dns roster::core)
set_target_properties(roster-test-dns PROPERTIES EXCLUDE_FROM_ALL ON)

# The same two objects, linked in both orders. Unoptimised, so that no shared function is inlined.
foreach(mode with without)
  add_library(roster-${mode}-exceptions OBJECT unit/mixed_modes/${mode}_exceptions.cpp)
  target_link_libraries(roster-${mode}-exceptions PRIVATE roster::core roster-test-main)
  target_compile_options(roster-${mode}-exceptions PRIVATE -O0)
endforeach()
target_compile_options(roster-without-exceptions PRIVATE -fno-exceptions)
function(roster_test_link_order first second)
  set(name ${first}-exceptions-first)
  add_executable(roster-test-${name}
    $<TARGET_OBJECTS:roster-${first}-exceptions> $<TARGET_OBJECTS:roster-${second}-exceptions>)
  target_link_libraries(roster-test-${name} PRIVATE roster::core roster-test-main)
  roster_add_test(${name})
endfunction()
roster_test_link_order(with without)
roster_test_link_order(without with)
roster_test_suite(bare-thrower unit/mixed_modes/bare roster::core roster-without-exceptions)

if(ROSTER_TEST_PROTOBUF OR ROSTER_LINT_EXTRAS)
  # Generated at once, so that a linter finds the header without a build.
  find_package(Protobuf REQUIRED)
  set(proto ${CMAKE_CURRENT_SOURCE_DIR}/interop/protobuf/cluster.proto)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${proto})
  execute_process(COMMAND protoc -I${CMAKE_CURRENT_SOURCE_DIR}/interop/protobuf --cpp_out=. ${proto}
                  WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
  add_library(roster-protobuf INTERFACE)
  target_include_directories(roster-protobuf SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(roster-protobuf INTERFACE protobuf::libprotobuf)
endif()

if(ROSTER_TEST_PROTOBUF)
  add_library(roster-messages STATIC ${CMAKE_CURRENT_BINARY_DIR}/cluster.pb.cc)
  target_link_libraries(roster-messages PUBLIC roster-protobuf)
  target_compile_options(roster-messages PRIVATE -w)
  set_target_properties(roster-messages PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  roster_test_suite(protobuf interop/protobuf roster::core roster-messages)
  # The codec's speed is measured optimised, so that is how it is tested.
  target_compile_options(roster-test-protobuf PRIVATE -O2)
endif()

if(ROSTER_LINT_EXTRAS)
  include(lint.cmake)
endif()
