#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include <roster/detail/text.hpp>

namespace roster::detail {

/// The labels by which pods are chosen. They tell a pod that is missing from one that was left out.
class selector_keys {
 public:
  using list = std::initializer_list<std::string_view>;

  /// The API server has accepted `selector`, so its syntax is not checked.
  explicit selector_keys(std::string_view selector) {
    while (!selector.empty()) {
      std::string_view term = take_field(selector, ",");
      if (contains(term, "(") && !contains(term, ")")) take_field(selector, ")");
      add(take_word(term, " \t\r\n!=<>("));
    }
  }

  void add(std::string_view key) {
    if (!key.empty()) keys_.emplace_back(key);
  }

  bool has_any(list wanted) const {
    return std::any_of(keys_.begin(), keys_.end(), [&](auto& key) { return among(wanted, key); });
  }

  bool has_only(list wanted) const {
    return std::all_of(keys_.begin(), keys_.end(), [&](auto& key) { return among(wanted, key); });
  }

 private:
  static bool among(list wanted, std::string_view key) {
    return std::find(wanted.begin(), wanted.end(), key) != wanted.end();
  }

  std::vector<std::string> keys_;
};

}  // namespace roster::detail
