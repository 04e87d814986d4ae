#pragma once

#include <functional>
#include <set>

#include "text.hpp"

namespace roster_emulator {

/// A regular expression that must match a whole text. Lists of names and `prefix.*` are matched
/// without the regex engine, which would take longer than the clients under measurement.
class pattern {
 public:
  /// Throws `std::runtime_error` for what RE2 would refuse.
  explicit pattern(const std::string& expression);

  bool matches(std::string_view text) const;
  /// What every match starts with.
  const std::string& prefix() const { return prefix_; }

 private:
  std::string prefix_;
  std::set<std::string, std::less<>> literals_;
  strings stems_;
  std::function<bool(std::string_view)> regex_;
};

}  // namespace roster_emulator
