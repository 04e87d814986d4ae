#pragma once

#include <string_view>

/// The parts of this release's version. The builds and the packages read it from here.
///@{
#define ROSTER_VERSION_MAJOR 0
#define ROSTER_VERSION_MINOR 2
#define ROSTER_VERSION_PATCH 0
///@}

/// The version as one number, in which 1.2.3 is 10203.
#define ROSTER_VERSION \
  (ROSTER_VERSION_MAJOR * 10000 + ROSTER_VERSION_MINOR * 100 + ROSTER_VERSION_PATCH)

#define ROSTER_DETAIL_TEXT(major, minor, patch) #major "." #minor "." #patch
#define ROSTER_DETAIL_VERSION(major, minor, patch) ROSTER_DETAIL_TEXT(major, minor, patch)

namespace roster {

/// This release, as `MAJOR.MINOR.PATCH`.
inline constexpr std::string_view version =
    ROSTER_DETAIL_VERSION(ROSTER_VERSION_MAJOR, ROSTER_VERSION_MINOR, ROSTER_VERSION_PATCH);

}  // namespace roster
