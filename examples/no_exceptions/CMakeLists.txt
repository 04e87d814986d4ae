add_executable(roster-example-no_exceptions main.cpp https.cpp)
target_link_libraries(roster-example-no_exceptions PRIVATE roster::net)
set_target_properties(roster-example-no_exceptions PROPERTIES UNITY_BUILD OFF)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS "-fno-exceptions;-fno-rtti")
