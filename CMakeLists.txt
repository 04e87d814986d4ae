cmake_minimum_required(VERSION 3.21)

file(STRINGS include/roster/version.hpp roster_version REGEX "^#define ROSTER_VERSION_")
string(REGEX MATCHALL "[0-9]+" roster_version "${roster_version}")
list(JOIN roster_version . roster_version)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/roster/version.hpp)
project(roster VERSION ${roster_version} LANGUAGES CXX
        DESCRIPTION "Tells each process of a distributed job who its peers are")

option(ROSTER_BUILD_EXAMPLES "Build the command and the examples" ${PROJECT_IS_TOP_LEVEL})
option(ROSTER_BUILD_TESTS "Build the tests and the emulator" ${PROJECT_IS_TOP_LEVEL})
option(ROSTER_INSTALL "Add install rules and CPack" ${PROJECT_IS_TOP_LEVEL})
option(ROSTER_STATIC_COMMAND "Link the command so that it needs no shared library" OFF)
option(ROSTER_TEST_PROTOBUF "Build the tests that compare roster with libprotobuf" OFF)
option(ROSTER_LINT_EXTRAS "Add the files that only scripts build to compile_commands.json" OFF)

# Only the users of a tier need its libraries.
set(roster_need QUIET)
if(ROSTER_BUILD_EXAMPLES OR ROSTER_BUILD_TESTS)
  set(roster_need REQUIRED)
endif()
find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG ${roster_need} COMPONENTS json)
find_package(OpenSSL ${roster_need})

include(GNUInstallDirs)
foreach(tier core json net)
  add_library(roster_${tier} INTERFACE)
  add_library(roster::${tier} ALIAS roster_${tier})
  set_target_properties(roster_${tier} PROPERTIES EXPORT_NAME ${tier})
endforeach()
target_include_directories(roster_core INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(roster_core INTERFACE cxx_std_17)
target_link_libraries(roster_core INTERFACE Threads::Threads $<$<PLATFORM_ID:Windows>:ws2_32>)
target_link_libraries(roster_json INTERFACE roster_core Boost::json)
target_link_libraries(roster_net INTERFACE roster_json OpenSSL::SSL)

add_custom_target(roster-single-header
  COMMAND python3 -B ${PROJECT_SOURCE_DIR}/.packaging/single_header.py ${PROJECT_BINARY_DIR}/roster.hpp
  VERBATIM)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT DEFINED CMAKE_CXX_STANDARD)
    set(CMAKE_CXX_STANDARD 17)
  endif()
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    # These save a tenth of the time: std::move gets no code, and g++ collects no garbage below 2 GB.
    add_compile_options(-ffold-simple-inlines --param=ggc-min-heapsize=2097152)
  endif()
endif()

if(ROSTER_INSTALL)
  include(.packaging/install.cmake)
endif()
if(ROSTER_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(ROSTER_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
