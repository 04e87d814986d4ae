# find_package(roster [COMPONENTS core json net]) defines roster::core, roster::json and roster::net.
# A tier's libraries must be there only if it is named as a component, or linked to.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
set(roster_core_FOUND TRUE)
set(roster_json_FOUND FALSE)
set(roster_net_FOUND FALSE)

if(NOT "${roster_FIND_COMPONENTS}" STREQUAL "core")
  find_package(Boost 1.81 CONFIG QUIET COMPONENTS json)
  find_package(OpenSSL QUIET)
  if(TARGET Boost::json)
    set(roster_json_FOUND TRUE)
    if(TARGET OpenSSL::SSL)
      set(roster_net_FOUND TRUE)
    endif()
  endif()
endif()

foreach(roster_tier IN LISTS roster_FIND_COMPONENTS)
  if(roster_FIND_REQUIRED_${roster_tier} AND NOT roster_${roster_tier}_FOUND)
    set(roster_FOUND FALSE)
    string(CONCAT roster_NOT_FOUND_MESSAGE "The component '${roster_tier}' is not available. "
      "There are: core; json, which needs Boost.JSON 1.81 or later; and net, which also needs OpenSSL.")
    return()
  endif()
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/roster-targets.cmake")
