#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include <roster/format/read_options.hpp>
#include <roster/resolution.hpp>

namespace roster::detail {

template <class Format>
using read_type = decltype(std::declval<Format&>().read(std::declval<std::string&>(),
                                                        std::declval<const read_options&>()));

template <class Format, class = void>
inline constexpr bool has_read = false;

template <class Format>
inline constexpr bool has_read<Format, std::void_t<read_type<Format>>> = true;

template <class Format>
constexpr bool require_format() {
  static_assert(has_read<Format>,
                "a roster format needs a member read(std::string_view bytes, const "
                "roster::read_options&) const");
  static_assert(!has_read<Format> || has_read<const Format>,
                "this roster format's read() must be const");
  if constexpr (has_read<const Format>) {
    static_assert(std::is_same_v<std::decay_t<read_type<const Format>>, result<resolution>>,
                  "a roster format's read() must return roster::result<roster::resolution>");
  }
  return true;
}

}  // namespace roster::detail
