include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/roster)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/roster TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/licenses/roster)
install(TARGETS roster_core roster_json roster_net EXPORT roster-targets)
install(EXPORT roster-targets NAMESPACE roster:: DESTINATION ${package_dir})
# A later 0.x keeps what the manual has shown, but for the steps in the changelog.
write_basic_package_version_file(roster-config-version.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/roster-config.cmake
              ${PROJECT_BINARY_DIR}/roster-config-version.cmake DESTINATION ${package_dir})

function(roster_pkg_config tier requires libs)
  set(version ${PROJECT_VERSION})
  file(RELATIVE_PATH to_include
    ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/roster.pc.in roster-${tier}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/roster-${tier}.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
endfunction()
roster_pkg_config(core "" -pthread)
roster_pkg_config(json roster-core -lboost_json)
roster_pkg_config(net "roster-json openssl" "")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME roster-${PROJECT_VERSION})
  include(CPack)
endif()
