#pragma once

#include <string_view>

/// The parts of this release's version, for the preprocessor.
///@{
#define ROSTER_VERSION_MAJOR 0
#define ROSTER_VERSION_MINOR 1
#define ROSTER_VERSION_PATCH 0
///@}

/// The version as one number, in which 1.2.3 is 10203.
#define ROSTER_VERSION \
  (ROSTER_VERSION_MAJOR * 10000 + ROSTER_VERSION_MINOR * 100 + ROSTER_VERSION_PATCH)

namespace roster {

/// This release, as `MAJOR.MINOR.PATCH`.
inline constexpr std::string_view version = "0.1.0";

}  // namespace roster
