# Puts every source file into one of three translation units for clang-tidy, whose time goes to the
# headers that they share.

# roster_lint_unit(NAME PATTERN...): the patterns are relative to the top of the checkout.
function(roster_lint_unit name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE patterns)
  set(content "")
  foreach(pattern IN LISTS patterns)
    file(GLOB sources CONFIGURE_DEPENDS ${pattern})
    list(FILTER sources EXCLUDE REGEX "/boost_json.cpp$")
    foreach(source IN LISTS sources)
      # Several programs have these two names.
      string(MD5 own ${source})
      string(APPEND content "#define main main_${own}\n#define find_cluster find_cluster_${own}\n"
                            "#include \"${source}\"\n#undef main\n#undef find_cluster\n")
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT lint_${name}.cpp CONTENT "${content}")
  add_library(roster-lint-${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/lint_${name}.cpp)
  set_target_properties(roster-lint-${name} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(roster-lint-${name} PRIVATE . emulator ${PROJECT_SOURCE_DIR}/examples/cli)
  target_compile_options(roster-lint-${name} PRIVATE -Wno-return-type)
  target_link_libraries(roster-lint-${name} PRIVATE roster::net roster-protobuf Boost::unit_test_framework)
endfunction()

roster_lint_unit(command examples/cli/*.cpp examples/cli/*/*.cpp)
roster_lint_unit(suites tests/support/*.cpp tests/unit/*/*.cpp tests/unit/*/*/*.cpp tests/integration/*.cpp
                 tests/interop/*/*.cpp)
roster_lint_unit(others tests/bench/*.cpp tests/bench/*/*.cpp tests/fuzz/*.cpp tests/fuzz/*/*.cpp
                 tests/simulation/*.cpp tests/emulator/*.cpp tests/packaging/consumer/*.cpp examples/*.cpp
                 examples/compile_once/*.cpp examples/no_exceptions/*.cpp examples/cortex_m/cluster.cpp)
