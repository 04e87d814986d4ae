#pragma once

#include <string_view>

#include <roster/option_name.hpp>

namespace cli {

/// How the library names an option in its messages, and how a user of the command gives it.
struct flag_name {
  std::string_view option;  ///< Such as `self_options::task`.
  std::string_view flag;    ///< Such as `--task JOB:INDEX`.
};

/// The flag for an option, or its name in C++ if there is none.
std::string_view flag_for(roster::option_name option);

}  // namespace cli
