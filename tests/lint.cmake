# Puts every source file into one of three translation units for clang-tidy, whose time goes to the
# headers that they share.

# Boost.JSON's own source, and code for a Cortex-M.
set(linted ${PROJECT_SOURCE_DIR}/tests/packaging/consumer/boost_json.cpp
           ${PROJECT_SOURCE_DIR}/examples/cortex_m/startup.cpp)

# roster_lint_unit(NAME FOLDER...): takes the files below those folders that are not yet in `linted`.
function(roster_lint_unit name)
  set(content "")
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
    list(REMOVE_ITEM sources ${linted})
    list(APPEND linted ${sources})
    foreach(source IN LISTS sources)
      # Several programs have these two names.
      string(MD5 own ${source})
      string(APPEND content "#define main main_${own}\n#define find_cluster find_cluster_${own}\n"
                            "#include \"${source}\"\n#undef main\n#undef find_cluster\n")
    endforeach()
  endforeach()
  set(linted ${linted} PARENT_SCOPE)
  file(CONFIGURE OUTPUT lint_${name}.cpp CONTENT "${content}")
  add_library(roster-lint-${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/lint_${name}.cpp)
  set_target_properties(roster-lint-${name} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(roster-lint-${name} PRIVATE . emulator ${PROJECT_SOURCE_DIR}/examples/cli)
  target_compile_options(roster-lint-${name} PRIVATE -Wno-return-type)
  target_link_libraries(roster-lint-${name} PRIVATE roster::net roster-protobuf Boost::unit_test_framework)
endfunction()

roster_lint_unit(command examples/cli examples/rack)
roster_lint_unit(suites tests/support tests/unit tests/integration tests/interop)
roster_lint_unit(others tests/bench tests/fuzz tests/simulation tests/emulator tests/packaging/consumer examples)
