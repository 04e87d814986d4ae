add_executable(roster-example-compile_once main.cpp roster.cpp)
target_link_libraries(roster-example-compile_once PRIVATE roster::net)
# A unity build would put the two files together again.
set_target_properties(roster-example-compile_once PROPERTIES UNITY_BUILD OFF)
