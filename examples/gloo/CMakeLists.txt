# It is built only on request, and only where Gloo is installed (libgloo-dev on Debian).
find_package(Gloo CONFIG QUIET)
if(Gloo_FOUND)
  add_executable(roster-example-gloo EXCLUDE_FROM_ALL all_reduce.cpp roster.cpp)
  target_link_libraries(roster-example-gloo PRIVATE roster::core gloo)
  set_target_properties(roster-example-gloo PROPERTIES UNITY_BUILD OFF)
endif()
