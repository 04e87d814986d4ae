#pragma once

#include <string_view>

#include <roster/format/detail/hosts/host_tasks.hpp>

// Hosts between spaces, as in LSB_HOSTS: `oak oak fir fir`.
namespace roster::detail {

/// Whether two hosts differ only in their numbers, as `n1` and `n12` do and `n1-ib` does not.
constexpr bool are_alike(std::string_view a, std::string_view b) {
  if (is_ip(a) || is_ip(b)) return is_ipv4(a) == is_ipv4(b) && is_ipv6(a) == is_ipv6(b);
  while (!a.empty() || !b.empty()) {
    if (take_word(a, "0123456789") != take_word(b, "0123456789")) return false;
  }
  return true;
}

/// Whether the words of a lone line are hosts, and not a sentence such as `No resources found`:
/// a host comes twice in a row, or all are alike.
constexpr bool is_line_of_hosts(std::string_view text) {
  std::string_view previous = take_word(text);
  bool repeats = false;
  bool alike = !trim(text).empty();
  for (auto word = take_word(text); !word.empty(); word = take_word(text)) {
    if (!is_host(word) || !is_host(previous)) return false;
    repeats = repeats || word == previous;
    alike = alike && are_alike(word, previous);
    previous = word;
  }
  return repeats || alike;
}

inline result<void> read_host_words(line_reader lines, host_tasks& tasks) {
  return tasks.read_lines(lines, [&tasks](const host_line& line) -> result<void> {
    std::string_view rest = line.text();
    for (auto host = take_word(rest); !host.empty(); host = take_word(rest)) {
      if (auto added = tasks.add(host); !added) return added;
    }
    return {};
  });
}

}  // namespace roster::detail
