#pragma once

#include <string>
#include <utility>

#include <roster/context.hpp>
#include <roster/detail/exception_mode.hpp>
#include <roster/format/read_options.hpp>
#include <roster/resolution.hpp>
#include <roster/source/detail/format_check.hpp>
#include <roster/source/detail/read_and_warn.hpp>

namespace roster {

/// The policy for one environment variable in a given format, as in
/// `env<format::json>{"TF_CONFIG"}`.
template <class Format>
class env {
  static_assert(detail::require_format<Format>());

 public:
  /// Reads the variable `name`.
  explicit env(std::string name, read_options options = {}, Format format = {})
      : name_{std::move(name)}, options_{std::move(options)}, format_{std::move(format)} {}

  /// The cluster in the variable now; `errc::absent` if it is unset or empty.
  ROSTER_DETAIL_PER_MODE result<resolution> resolve(const context& ctx) const {
    const auto value = ctx.env(name_);
    if (!value) return detail::fail(errc::absent, name_, " is not set");
    auto found = detail::read_and_warn(format_, *value, options_, name_, ctx);
    if (found) found->set_origin(detail::cat("the variable ", name_));
    return found;
  }

 private:
  std::string name_;
  read_options options_;
  Format format_;
};

}  // namespace roster
