#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <roster/resolution.hpp>

namespace roster::detail {

/// Who is not ready, on one line: `2 STAGING (a, b), 1 TERMINATED (c)`.
inline std::string describe_pending(const std::vector<pending_member>& pending) {
  std::map<std::string, std::pair<std::size_t, short_list>> by_state;
  for (const pending_member& each : pending) {
    auto& [count, names] = by_state[each.state];
    ++count;
    names.add(each.name);
  }
  std::string text;
  for (const auto& [state, members] : by_state) {
    text +=
        cat(text.empty() ? "" : ", ", members.first, " ", state, " (", members.second.str(), ")");
  }
  return text;
}

}  // namespace roster::detail
