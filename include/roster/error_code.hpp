#pragma once

#include <string>
#include <system_error>
#include <type_traits>

#include <roster/error.hpp>

/// Lets an `errc` convert to `std::error_code`, and be compared with one.
template <>
struct std::is_error_code_enum<roster::errc> : std::true_type {};

namespace roster {
namespace detail {

class errc_category final : public std::error_category {
 public:
  const char* name() const noexcept override { return "roster"; }

  std::string message(int value) const override { return to_string(static_cast<errc>(value)); }

  std::error_condition default_error_condition(int value) const noexcept override {
    switch (static_cast<errc>(value)) {
      case errc::invalid_input:
        return std::errc::invalid_argument;
      case errc::unsupported:
        return std::errc::not_supported;
      case errc::permission_denied:
        return std::errc::permission_denied;
      case errc::io:
        return std::errc::io_error;
      case errc::timeout:
        return std::errc::timed_out;
      case errc::cancelled:
        return std::errc::operation_canceled;
      default:
        return {value, *this};
    }
  }
};

}  // namespace detail

/// The category of roster's codes. A code that has an equivalent in `std::errc` compares equal to
/// it.
inline const std::error_category& error_category() noexcept {
  static const detail::errc_category category;
  return category;
}

/// The code as a `std::error_code`.
inline std::error_code make_error_code(errc code) noexcept {
  return {static_cast<int>(code), error_category()};
}

/// The error's code as a `std::error_code`, which has no room for its message.
inline std::error_code make_error_code(const error& failure) noexcept {
  return make_error_code(failure.code());
}

}  // namespace roster
