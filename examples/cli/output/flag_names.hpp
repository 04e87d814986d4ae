#pragma once

#include <string>
#include <string_view>

namespace cli {

/// How the library names an option in its messages, and how a user of the command gives it.
struct flag_name {
  std::string_view option;  ///< Such as `self_options::task`.
  std::string_view flag;    ///< Such as `--task JOB:INDEX`.
};

/// A message of the library's, with flags in place of the options that it names.
std::string with_flag_names(std::string_view message);

}  // namespace cli
