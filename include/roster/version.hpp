#pragma once

#include <string_view>

namespace roster {

/// This release, as `MAJOR.MINOR.PATCH`.
inline constexpr std::string_view version = "0.1.0";

}  // namespace roster
