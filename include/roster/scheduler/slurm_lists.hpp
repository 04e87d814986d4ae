#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/format/detail/node_ranges.hpp>
#include <roster/limits.hpp>
#include <roster/result.hpp>

namespace roster {

/// The names in a Slurm node list such as `elm[08-10,12],r[1-2]n[3-4]-ib`, with their order and
/// any repeats. Of several bracket groups in one name, the rightmost varies fastest.
inline result<std::vector<std::string>> expand_slurm_nodes(std::string_view list) {
  std::vector<std::string> nodes;
  while (!list.empty()) {
    const std::string_view item = detail::take_node_item(list);
    if (item.empty()) continue;
    auto names = detail::expand_node_item(item, limits::slurm_nodes - nodes.size());
    if (!names) return names.error().within(detail::cat("in ", detail::quote(item)));
    for (std::string& name : *names) nodes.push_back(std::move(name));
  }
  return nodes;
}

namespace detail {

/// One count for each node, from Slurm's short form: `2(x3),1` is 2, 2, 2, 1.
inline result<std::vector<std::int32_t>> expand_slurm_counts(std::string_view list) {
  std::vector<std::int32_t> counts;
  for (bool more = true; more;) {
    more = contains(list, ",");
    const std::string_view item = trim(take_field(list, ","));
    const std::size_t bracket = std::min(item.find('('), item.size());
    const auto count = parse_index(item.substr(0, bracket));
    std::string_view repeat = item.substr(bracket);
    std::int32_t nodes = repeat.empty() ? 1 : 0;
    if (consume(repeat, "(x") && ends_with(repeat, ")")) {
      nodes = parse_index(repeat.substr(0, repeat.size() - 1)).value_or(0);
    }
    if (!count || nodes == 0) {
      return invalid(quote(item), " is not a count such as 4 or 4(x2)");
    }
    const auto added = static_cast<std::size_t>(nodes);
    if (added > limits::slurm_nodes - counts.size()) return too_many_nodes();
    counts.insert(counts.end(), added, *count);
  }
  return counts;
}

}  // namespace detail

}  // namespace roster
