find_package(CLI11 CONFIG REQUIRED)

# The objects are apart from the program, so that ROSTER_STATIC_COMMAND changes only the link.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^static_link/")
add_library(roster-cli-objects OBJECT ${sources})
target_include_directories(roster-cli-objects PRIVATE .)
# Keeps the path of the checkout out of debug information and assertions.
target_compile_options(roster-cli-objects PRIVATE -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.)
target_link_libraries(roster-cli-objects PRIVATE roster::net CLI11::CLI11)

# Nearly all of a file's time goes to the libraries that it uses, so the files that use the same ones
# are compiled together. More groups would repeat that work, and fewer would make an edit slow.
set_target_properties(roster-cli-objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  if(source MATCHES "^backends/(meeting|network)")
    set(group ${CMAKE_MATCH_1})
  elseif(source MATCHES "^backends/|^sources/(ec2|tpu)|^test_cluster/(cluster_objects|kubernetes|manifests)")
    set(group clouds)
  else()
    set(group flags)
  endif()
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()

add_executable(roster-cli $<TARGET_OBJECTS:roster-cli-objects>)
set_target_properties(roster-cli PROPERTIES OUTPUT_NAME roster LINKER_LANGUAGE CXX)
target_link_libraries(roster-cli PRIVATE CLI11::CLI11)
if(ROSTER_STATIC_COMMAND)
  # Boost's and OpenSSL's targets name the shared libraries, so the archives are named here.
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(roster_openssl REQUIRED openssl)
  target_sources(roster-cli PRIVATE static_link/name_lookup.cpp)
  target_link_directories(roster-cli PRIVATE $<TARGET_FILE_DIR:Boost::json>)
  target_link_libraries(roster-cli PRIVATE
    -static -lboost_json -lboost_container ${roster_openssl_STATIC_LDFLAGS} Threads::Threads)
  set_target_properties(roster-cli PROPERTIES SKIP_BUILD_RPATH ON)
else()
  target_link_libraries(roster-cli PRIVATE roster::net)
  set_target_properties(roster-cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# The command looks for its training programs beside its own folder, as they lie in an install.
add_custom_command(TARGET roster-cli POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E make_directory $<TARGET_FILE_DIR:roster-cli>/../share/roster
  COMMAND ${CMAKE_COMMAND} -E create_symlink ${PROJECT_SOURCE_DIR}/examples/models
          $<TARGET_FILE_DIR:roster-cli>/../share/roster/models
  VERBATIM)

if(ROSTER_INSTALL)
  include(${PROJECT_SOURCE_DIR}/.packaging/command.cmake)
endif()
