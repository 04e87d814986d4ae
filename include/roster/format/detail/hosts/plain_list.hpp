#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <string_view>

#include <roster/format/detail/hosts/open_mpi.hpp>
#include <roster/format/detail/hosts/table_cells.hpp>
#include <roster/format/detail/hosts/table_titles.hpp>

// roster's own dialect, which includes Open MPI's: addresses on lines or between commas.
namespace roster::detail {

constexpr std::string_view without_quotes(std::string_view word) {
  const bool quoted = word.size() >= 2 && word.front() == word.back() &&
                      (word.front() == '"' || word.front() == '\'');
  return quoted ? word.substr(1, word.size() - 2) : word;
}

/// Takes what precedes the first comma or semicolon outside a range, and that separator.
constexpr std::string_view take_list_item(std::string_view& rest) {
  const std::string_view item = rest.substr(0, find_separator(rest, ",;"));
  rest.remove_prefix(std::min(item.size() + 1, rest.size()));
  return trim(item);
}

/// A warning if `text` may be `HOST:SLOTS`; else empty.
inline std::string doubt_of_port(std::string_view text, const read_options& options) {
  if (options.read_as != host_dialect::automatic || starts_with(text, "grpc://")) return {};
  const std::string_view port = text.substr(text.rfind(':') + 1);
  // One slot and one port make the same number of tasks.
  if (host_as_written(text) == text || parse_unsigned(port, lowest_usual_port - 1).value_or(0) < 2)
    return {};
  return cat(quote(text), " is read as port ", port, "; give ", option_name{"host_dialect::mpich"},
             " if ", port, " is a number of slots, or ", option_name{"host_dialect::list"},
             " if it is a port");
}

class plain_list {
 public:
  explicit plain_list(host_tasks& tasks)
      : tasks_{tasks}, literal_{tasks.options().read_as == host_dialect::list} {}

  result<void> add_line(std::string_view line) {
    if (starts_with(line, "^")) return {};
    if (starts_with(line, "+n") || starts_with(line, "+e")) {
      return invalid(quote(line), " is one of Open MPI's relative nodes, which name no host")
          .with_hint("name the host, or read the scheduler's own list");
    }
    if (is_rank_line(line)) return add_rank_line(line, tasks_);
    uncounted_ = {};
    for (std::string_view rest = line; !rest.empty();) {
      const std::string_view item = take_list_item(rest);
      // This is probably an unset variable. Skipping it would shift the ranks after it.
      if (item.empty() && rest.find_first_not_of(",; \t") != std::string_view::npos) {
        return invalid("an address is missing before a comma in ", quote(line));
      }
      if (auto added = add_item(item, rest.empty()); !added) return added;
    }
    return {};
  }

 private:
  result<void> add_item(std::string_view item, bool is_last) {
    if (!literal_ && is_missing_value(item)) return check_is_a_host(item, tasks_.options());
    std::string_view rest = item;
    for (bool first = true; !trim(rest).empty(); first = false) {
      const std::string_view text = without_user(without_quotes(take_word(rest)));
      const auto slot_count = take_slots(rest, tasks_);
      if (!slot_count) {
        return slot_count.error()
            .within(cat("cannot read ", quote(item)))
            .with_hint("write HOST slots=N, N from 1 to 65535");
      }
      // Bare words side by side are more likely a title or a table's row than two hosts.
      if ((!first || !trim(rest).empty()) && !literal_ && !parse_address(text)) {
        return invalid("cannot read ", quote(item))
            .with_hint("write one HOST or HOST:PORT a line, and # before a title; give ",
                       option_name{"read_options::column"}, " for a table, or ",
                       option_name{"host_dialect::list"}, " if every word is a host");
      }
      if (!literal_) weigh_doubts(text, slot_count->has_value(), is_last);
      if (auto added = tasks_.add(text, slot_count->value_or(1)); !added) return added;
    }
    return {};
  }

  void weigh_doubts(std::string_view text, bool has_slots, bool is_last) {
    if (has_slots && is_last && !uncounted_.empty()) {
      tasks_.doubt("shared", "the slots apply only to ", quote(text), ", not to ",
                   quote(uncounted_), "; write each host and its slots on a line of its own");
    }
    if (!has_slots) uncounted_ = text;
    if (has_slots && !counted_.emplace(text).second) {
      tasks_.doubt("again", "the slots of ", quote(text),
                   " are given again; roster adds them up, but Open MPI would refuse the file; "
                   "name the host once");
    }
    if (const std::string why = doubt_of_port(text, tasks_.options()); !why.empty()) {
      tasks_.doubt("slots", why);
    }
    const bool is_word = made_of(text, "_-") && std::none_of(text.begin(), text.end(), is_digit);
    const auto title = is_word ? title_of(text) : column_title{};
    if (title.names_hosts() && (title.sure || tasks_.size() == 0)) {
      tasks_.doubt(
          "title", quote(text),
          " is read as a host; if it is a column's title, put # before it or name it with ",
          option_name{"read_options::column"}, "; if it is a host, give ",
          option_name{"host_dialect::list"});
    }
  }

  host_tasks& tasks_;
  bool literal_;
  std::string_view uncounted_;          // A host of this line that has no slots of its own.
  std::set<std::string_view> counted_;  // The hosts that have.
};

inline result<void> read_plain_list(line_reader lines, host_tasks& tasks) {
  if (auto noted = note_exclusions(lines, tasks); !noted) return noted;
  plain_list list{tasks};
  return tasks.read_lines(lines, [&](const host_line& line) { return list.add_line(line.text()); });
}

}  // namespace roster::detail
