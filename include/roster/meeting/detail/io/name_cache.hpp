#pragma once

#include <chrono>
#include <cstddef>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <roster/detail/time.hpp>
#include <roster/meeting/detail/state/timing.hpp>
#include <roster/net/detail/name_lookup.hpp>

namespace roster::detail::protocol {

/// Looks names up without blocking, a few at a time, and spares DNS a question for every call.
class name_cache {
 public:
  /// A host's addresses, which may be none; nothing until the lookup has ended.
  std::optional<std::vector<std::string>> addresses_of(const std::string& host) {
    if (is_ip(host)) return std::vector{host};
    auto found = entries_.find(host);
    if (found == entries_.end()) {
      if (running_ >= most_at_once) return std::nullopt;
      found = entries_.emplace(host, entry{name_lookup{host}}).first;
      ++running_;
    }
    const auto* answer = found->second.lookup.answer();
    if (answer == nullptr) return std::nullopt;
    return answer->value_or({});
  }

  /// Forgets old answers, since a replacement may get a name with another address.
  void tick(time_point now) {
    for (auto each = entries_.begin(); each != entries_.end();) {
      entry& known = each->second;
      if (!known.stale_at && known.lookup.answer() != nullptr) {
        known.stale_at = after(now, timing::name_lifetime);
        --running_;
      }
      each = known.stale_at && now >= *known.stale_at ? entries_.erase(each) : std::next(each);
    }
  }

 private:
  static constexpr std::size_t most_at_once = 32;

  struct entry {
    name_lookup lookup;
    std::optional<time_point> stale_at{};
  };

  std::map<std::string, entry> entries_;
  std::size_t running_ = 0;
};

}  // namespace roster::detail::protocol
