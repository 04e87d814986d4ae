#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/printable.hpp>
#include <roster/run/detail/health/rank_groups.hpp>

namespace roster::detail {

struct python_frame {
  std::string function;
  std::string file;
  std::string line;
};

/// The innermost frame comes first.
using python_stack = std::vector<python_frame>;

/// The stack of the thread that had the signal, in the last dump of Python's fault handler.
inline python_stack parse_fault_dump(std::string_view output) {
  const std::size_t heading = output.rfind("Current thread 0x");
  if (heading == std::string_view::npos) return {};
  std::string_view rest = output.substr(heading);
  take_field(rest, "\n");
  python_stack stack;
  while (contains(rest, "\n")) {
    std::string_view line = trim(take_field(rest, "\n"));
    if (line == "Garbage-collecting") continue;
    const std::size_t end_of_file = line.rfind("\", line ");
    if (!starts_with(line, "File \"") || end_of_file == std::string_view::npos || end_of_file < 6)
      break;
    const std::string_view file = line.substr(6, end_of_file - 6);
    line.remove_prefix(end_of_file + 8);
    const std::string_view number = take_word(line);
    take_word(line);
    stack.push_back({std::string{trim(line)}, std::string{file}, std::string{number}});
  }
  return stack;
}

inline bool is_in_library(const python_frame& frame) {
  return contains_any(frame.file, {"/site-packages/", "/dist-packages/", "/lib/python",
                                   "/lib64/python", "<frozen "});
}

inline std::string source_line_of(const python_frame& frame) {
  return printable(cat(last_segment(frame.file), ":", frame.line));
}

/// Where a stack that is not empty is. Lines inside libraries are left out, since ranks that wait
/// in a loop there would differ for no reason.
inline rank_group group_of(const python_stack& stack) {
  constexpr std::size_t most_callers = 16;
  auto own = std::find_if_not(stack.begin(), stack.end(), is_in_library);
  const auto is_public = [](const python_frame& each) { return !starts_with(each.function, "_"); };
  auto named = std::find_if(stack.begin(), own, is_public);
  if (named == own) named = stack.begin();
  // The program itself is an installed package.
  const bool is_all_library = own == stack.end();
  if (is_all_library) own = named;

  const bool waits = contains_any(stack.front().file,
                                  {"/torch/distributed/", "/torch/autograd/", "/torch/nn/parallel/",
                                   "/jax/", "/deepspeed/comm/", "/horovod/"});
  rank_group group{waits ? rank_condition::in_collective : rank_condition::elsewhere,
                   cat("in ", printable(named->function), named == own ? ", " : ", from ",
                       source_line_of(*own))};
  group.has_stack = true;
  for (++own; own != stack.end() && group.callers.size() < most_callers; ++own) {
    if (is_all_library || !is_in_library(*own)) group.callers.push_back(source_line_of(*own));
  }
  return group;
}

/// Puts a rank's stack in the place of its process's state, unless that says more.
inline void add_stack(rank_group& rank, const python_stack& stack) {
  if (stack.empty()) return;
  rank_group found = group_of(stack);
  if (rank.condition == rank_condition::halted) {
    rank.place += ", " + found.place;
    return;
  }
  found.ranks = std::move(rank.ranks);
  found.host = std::move(rank.host);
  rank = std::move(found);
}

}  // namespace roster::detail
