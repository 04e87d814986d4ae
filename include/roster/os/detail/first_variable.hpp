#pragma once

#include <initializer_list>
#include <string>

#include <roster/context.hpp>
#include <roster/detail/text.hpp>

namespace roster::detail {

/// The value of the first of `names` that is set, trimmed; or empty.
inline std::string first_variable(const context& ctx, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto value = ctx.env(name)) return std::string{trim(*value)};
  }
  return {};
}

}  // namespace roster::detail
