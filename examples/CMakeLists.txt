add_subdirectory(cli)
add_subdirectory(compile_once)
add_subdirectory(gloo)
add_subdirectory(no_exceptions)

# NAME.cpp, built as roster-example-NAME against one tier.
function(roster_example name tier)
  add_executable(roster-example-${name} ${name}.cpp)
  target_link_libraries(roster-example-${name} PRIVATE roster::${tier})
endfunction()

roster_example(static_list core)
roster_example(own_policy core)
roster_example(gce_member net)
roster_example(share_id core)
