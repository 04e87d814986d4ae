add_library(roster-emulator-lib STATIC
  access.cpp
  compute.cpp
  compute_groups.cpp
  compute_instances.cpp
  compute_operations.cpp
  compute_resources.cpp
  crypto.cpp
  emulator.cpp
  field_mask.cpp
  filter.cpp
  front_end.cpp
  message.cpp
  metadata_server.cpp
  oauth.cpp
  options.cpp
  pager.cpp
  pattern.cpp
  scenario.cpp
  scenario_vms.cpp
  server.cpp
  text.cpp
  tpu.cpp
  world.cpp
)
target_compile_features(roster-emulator-lib PUBLIC cxx_std_17)
target_include_directories(roster-emulator-lib INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(roster-emulator-lib PUBLIC Boost::json Threads::Threads PRIVATE OpenSSL::SSL)

# Most of each file's compile time goes to the same headers, so they are compiled together.
set_target_properties(roster-emulator-lib PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(roster-emulator main.cpp)
target_link_libraries(roster-emulator PRIVATE roster-emulator-lib)
