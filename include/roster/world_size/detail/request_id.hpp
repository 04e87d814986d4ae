#pragma once

#include <random>
#include <string>
#include <string_view>

namespace roster::detail {

/// A random UUID.
inline std::string new_request_id() {
  thread_local std::mt19937_64 engine = [] {
    std::random_device entropy;
    std::seed_seq seed{entropy(), entropy(), entropy(), entropy(), entropy(), entropy()};
    return std::mt19937_64{seed};
  }();
  constexpr std::string_view hex = "0123456789abcdef";
  std::string id = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx";
  for (char& c : id) {
    if (c == 'x') c = hex[engine() % 16];
    if (c == 'y') c = hex[8 + engine() % 4];
  }
  return id;
}

}  // namespace roster::detail
