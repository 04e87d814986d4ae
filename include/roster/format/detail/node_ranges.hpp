#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/limits.hpp>
#include <roster/result.hpp>

// Names with ranges in brackets, as Slurm, pdsh and ClusterShell write them.
namespace roster::detail {

inline error too_many_nodes() {
  return fail(errc::limit_exceeded, "more than the limit of ", limits::slurm_nodes, " nodes");
}

inline std::optional<std::uint64_t> parse_node_number(std::string_view digits) {
  if (digits.empty() || digits.size() > 18) return std::nullopt;
  std::uint64_t value = 0;
  for (const char c : digits) {
    if (!is_digit(c)) return std::nullopt;
    value = value * 10 + digit_value(c);
  }
  return value;
}

/// The numbers between two brackets, each as wide as its range's low bound was written.
inline result<std::vector<std::string>> expand_ranges(std::string_view ranges, std::size_t room) {
  constexpr std::uint64_t longest_range = 65'536;  // Slurm's own limit.
  std::vector<std::string> numbers;
  for (bool more = true; more;) {
    more = contains(ranges, ",");
    const std::string_view range = take_field(ranges, ",");
    const std::size_t dash = range.find('-');
    const std::string_view first = range.substr(0, dash);
    const auto low = parse_node_number(first);
    const auto high = parse_node_number(range.substr(dash + 1));
    if (!low || !high) return invalid(quote(range), " is neither a number nor a range such as 1-4");
    if (*low > *high) return invalid("the range ", quote(range), " runs backwards");
    if (*high - *low >= longest_range) {
      return fail(errc::limit_exceeded, "the range ", quote(range), " has more than ",
                  longest_range, " numbers");
    }
    if (*high - *low >= room - numbers.size()) return too_many_nodes();
    for (std::uint64_t number = *low; number <= *high; ++number) {
      std::string& text = numbers.emplace_back(cat(number));
      text.insert(0, first.size() - std::min(first.size(), text.size()), '0');
    }
  }
  return numbers;
}

/// One item of a node list, such as `r[1-2]n[3-4]-ib`, as at most `room` names.
inline result<std::vector<std::string>> expand_node_item(std::string_view item, std::size_t room) {
  constexpr std::size_t longest_name = 253;
  if (room == 0) return too_many_nodes();
  std::vector<std::string> names(1);
  for (std::size_t longest = 0; !item.empty();) {
    std::vector<std::string> endings;
    if (consume(item, "[")) {
      if (!contains(item, "]")) return invalid("a [ is never closed");
      auto numbers = expand_ranges(take_field(item, "]"), room / names.size());
      if (!numbers) return numbers;
      endings = std::move(*numbers);
    } else {
      const std::string& text = endings.emplace_back(item.substr(0, item.find('[')));
      if (contains(text, "]")) return invalid("a ] has no matching [");
      item.remove_prefix(text.size());
    }
    const auto shorter = [](const auto& a, const auto& b) { return a.size() < b.size(); };
    longest += std::max_element(endings.begin(), endings.end(), shorter)->size();
    if (longest > longest_name) {
      return fail(errc::limit_exceeded, "a name is longer than ", longest_name, " characters");
    }
    std::vector<std::string> longer;
    longer.reserve(names.size() * endings.size());
    for (const std::string& name : names) {
      for (const std::string& ending : endings) longer.push_back(name + ending);
    }
    names = std::move(longer);
  }
  return names;
}

/// Takes what precedes the first separator outside brackets, and that separator.
constexpr std::string_view take_node_item(std::string_view& list) {
  std::size_t size = 0;
  for (bool inside = false; size < list.size(); ++size) {
    const char c = list[size];
    if (!inside && (c == ',' || is_space(c))) break;
    inside = c == '[' || (inside && c != ']');
  }
  const std::string_view item = list.substr(0, size);
  list.remove_prefix(std::min(size + 1, list.size()));
  return item;
}

}  // namespace roster::detail
