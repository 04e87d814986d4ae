#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <roster/run/detail/rank_text.hpp>

// Compares where the ranks of a job are, to find those that hold the others up.
namespace roster::detail {

enum class rank_condition : std::uint32_t {
  unknown = 0,
  elsewhere = 1,  // It runs, or waits for something that is not known to be its peers.
  in_collective = 2,
  halted = 3,  // A signal has stopped it, or it is stuck in the kernel.
  finished = 4,
};

/// Ranks that are in one place. It travels to other hosts; see `wire/fields.hpp`.
struct rank_group {
  rank_condition condition{};
  std::string place{};                 // Such as `in load_batch, train.py:7`.
  std::vector<std::string> callers{};  // The program's own further frames, the innermost first.
  bool has_stack = false;              // Otherwise the place is only a process's state.
  std::vector<std::int32_t> ranks{};
  std::string host{};  // Empty if they are on several.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.condition);
    field(2, x.place);
    field(3, x.callers);
    field(4, x.has_stack);
    field(5, x.ranks);
    field(6, x.host);
  }
};

using rank_groups = std::vector<rank_group>;

/// Joins the groups that are in the same place. The smallest come first.
inline rank_groups merge_groups(const rank_groups& all) {
  std::map<std::tuple<rank_condition, std::string, std::vector<std::string>>, std::size_t> places;
  rank_groups merged;
  for (const rank_group& each : all) {
    if (each.ranks.empty()) continue;
    const auto [at, is_new] =
        places.try_emplace({each.condition, each.place, each.callers}, merged.size());
    if (is_new) {
      merged.push_back(each);
      continue;
    }
    rank_group& group = merged[at->second];
    group.ranks.insert(group.ranks.end(), each.ranks.begin(), each.ranks.end());
    if (group.host != each.host) group.host.clear();
  }
  for (rank_group& each : merged) std::sort(each.ranks.begin(), each.ranks.end());
  std::sort(merged.begin(), merged.end(), [](const rank_group& a, const rank_group& b) {
    return std::pair{a.ranks.size(), a.ranks.front()} < std::pair{b.ranks.size(), b.ranks.front()};
  });
  return merged;
}

/// Some groups, taken together.
struct outliers {
  std::vector<std::int32_t> ranks{};
  std::string host{};  // Empty if they are on several.
  std::size_t groups = 0;
};

template <class Test>
outliers groups_where(const rank_groups& groups, Test test) {
  outliers found;
  for (const rank_group& each : groups) {
    if (!test(each)) continue;
    found.host = ++found.groups == 1 || found.host == each.host ? each.host : "";
    found.ranks.insert(found.ranks.end(), each.ranks.begin(), each.ranks.end());
  }
  std::sort(found.ranks.begin(), found.ranks.end());
  return found;
}

/// The ranks that stand out among merged groups; none if there is any doubt. `is_whole` says that
/// every host has answered.
inline outliers find_outliers(const rank_groups& groups, bool is_whole) {
  using condition = rank_condition;
  std::size_t all = 0;
  for (const rank_group& each : groups) all += each.ranks.size();
  const auto in = [&groups](condition wanted) {
    return groups_where(groups, [wanted](const rank_group& g) { return g.condition == wanted; });
  };
  const auto is_few = [all](const outliers& some) {
    return 2 * some.ranks.size() <= all && (some.groups == 1 || !some.host.empty());
  };
  if (outliers halted = in(condition::halted); halted.groups != 0)
    return is_few(halted) ? halted : outliers{};

  // A stack cannot be compared with a state, and the rank that is not known may be the cause.
  const bool has_stacks =
      std::any_of(groups.begin(), groups.end(), [](const rank_group& g) { return g.has_stack; });
  const auto is_unknown = [has_stacks](const rank_group& g) {
    return g.condition == condition::unknown ||
           (has_stacks && !g.has_stack && g.condition != condition::finished);
  };
  if (!is_whole || groups.size() < 2 || std::any_of(groups.begin(), groups.end(), is_unknown))
    return {};

  const auto is_absent = [](const rank_group& g) {
    return g.condition != condition::in_collective;
  };
  if (outliers absent = groups_where(groups, is_absent); is_few(absent)) return absent;

  const rank_group& most = groups.back();
  outliers odd = groups_where(groups, [&most](const rank_group& g) { return &g != &most; });
  // One rank that waits for all the others is their victim.
  const bool waits_for_most = is_absent(most) && in(condition::in_collective).groups != 0;
  return 2 * most.ranks.size() > all && is_few(odd) && !waits_for_most ? odd : outliers{};
}

/// Such as `rank 2 on elm stands out`.
inline std::string describe(const outliers& odd) {
  if (odd.ranks.empty()) return "no rank stands out";
  return cat(ranks_in_words(odd.ranks), odd.host.empty() ? "" : " on ", odd.host,
             odd.ranks.size() == 1 ? " stands out" : " stand out");
}

/// A group's place, with as many callers as it takes to tell it from the others.
inline std::string distinct_place(const rank_group& group, const rank_groups& all) {
  std::ptrdiff_t wanted = 0;
  for (const rank_group& other : all) {
    if (&other == &group || other.place != group.place) continue;
    const auto differs = std::mismatch(group.callers.begin(), group.callers.end(),
                                       other.callers.begin(), other.callers.end());
    if (differs.first != group.callers.end())
      wanted = std::max(wanted, differs.first - group.callers.begin() + 1);
  }
  if (wanted == 0) return group.place;
  return cat(group.place, wanted > 1 ? ", ..." : "", ", from ",
             group.callers[static_cast<std::size_t>(wanted - 1)]);
}

/// A line for each of the smallest groups and for the largest, with those that stand out first.
inline std::string table_of(rank_groups groups, const outliers& odd) {
  constexpr std::size_t most_rows = 8;
  std::stable_partition(groups.begin(), groups.end(), [&odd](const rank_group& each) {
    return std::binary_search(odd.ranks.begin(), odd.ranks.end(), each.ranks.front());
  });
  std::vector<std::pair<std::string, std::string>> rows;
  std::size_t left_out = 0;
  for (const rank_group& each : groups) {
    const bool is_last = &each == &groups.back();
    if (groups.size() > most_rows && rows.size() == most_rows - 2 && !is_last) {
      left_out += each.ranks.size();
      continue;
    }
    if (left_out != 0) {
      rows.emplace_back(cat(left_out, " ranks"),
                        cat("in ", groups.size() - most_rows + 1, " other places"));
    }
    rows.emplace_back(ranks_in_words(each.ranks), distinct_place(each, groups));
  }
  std::size_t width = 0;
  for (const auto& row : rows) width = std::max(width, row.first.size());
  std::string text;
  for (const auto& [who, place] : rows)
    text += cat(text.empty() ? "" : "\n", who, std::string(width + 1 - who.size(), ' '), place);
  return text;
}

}  // namespace roster::detail
