#pragma once

#include <string_view>

namespace roster {

/// An option that a hint tells the user to set, such as `self_options::task`. It is a part of its
/// own, so that the command can give its flag there and leave all other text as it is.
struct option_name {
  std::string_view in_cpp;  ///< As a program writes it.
};

namespace detail {

/// How this program's users give an option, if not as in C++. It belongs to the program and not to
/// a context, since formats and the meeting's state make hints without one. Set it first in `main`.
inline std::string_view (*spell_option)(option_name) = nullptr;

}  // namespace detail
}  // namespace roster
