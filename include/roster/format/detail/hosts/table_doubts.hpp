#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <roster/format/detail/hosts/table_standing.hpp>
#include <roster/format/detail/job_spelling.hpp>
#include <roster/job.hpp>

// Cells and columns that may mean more than roster makes of them.
namespace roster::detail {

/// A role in lower case, and as TensorFlow spells it if it is one of TensorFlow's.
inline std::string job_of_role(std::string_view role) {
  const std::string_view usual = usual_job_name(role);
  return to_lower(usual.empty() ? role : usual);
}

inline bool is_tensorflows_role(std::string_view role) {
  return is_one_of(job_of_role(role), "chief master worker ps evaluator");
}

/// Whether a word sets a machine apart from those that have another word in its column.
inline bool is_telling_role(std::string_view word) {
  return is_tensorflows_role(word) || is_leader(word) ||
         is_one_of(to_lower(word), "spare standby backup reserve bastion");
}

/// Why it may matter that `cell` differs from `first`; empty if it does not.
inline std::string_view doubt_of_difference(column_title::holds content, std::string_view cell,
                                            std::string_view first) {
  using holds = column_title::holds;
  if (content < holds::unclear && content != holds::role) return {};
  if (job_of_role(cell) == job_of_role(first)) return {};
  const bool telling = is_telling_role(cell) || is_telling_role(first);
  if (content == holds::role) {
    const bool known = is_tensorflows_role(cell) && is_tensorflows_role(first);
    return telling && !known
               ? "roster knows how to rank only chief, master, worker, ps and evaluator"
               : "";
  }
  if (telling) return "that may be a role";
  const bool matters = content == holds::unclear || is_down_state(cell) != is_down_state(first) ||
                       (content == holds::unknown && answer_of(cell) != answer_of(first));
  return matters ? "that may change the members, their jobs or their order" : "";
}

/// Why `cell` is doubtful in itself; empty if it is not.
inline std::string_view doubt_of_cell(column_title::holds content, std::string_view cell,
                                      std::string_view first) {
  using holds = column_title::holds;
  constexpr std::string_view unknown = "roster does not know whether that is a member";
  const bool marks = content == holds::disabled || content == holds::down;
  const bool is_for_all =
      content >= holds::port && content <= holds::role && content != holds::zone && !marks;
  if (is_for_all && cell.empty() != first.empty()) return "only some rows have a value there";
  if (cell.empty()) return {};
  if (content == holds::state) return is_up_state(cell) ? "" : unknown;
  if (content == holds::ready || content == holds::enabled) return switch_of(cell) ? "" : unknown;
  if (marks) return cell == "0" || answer_of(cell) ? "" : unknown;
  if (content == holds::role && (is_missing_value(cell) || !made_of(cell, "-_. "))) {
    return "that may be a missing or misspelt role";
  }
  const std::string_view number = cell.substr(0, cell.find_first_not_of("0123456789"));
  const bool is_low = parse_unsigned(number, lowest_usual_port - 1).has_value();
  if (content == holds::port && is_low) return "that may be the port of ssh or another service";
  if (number.empty() || number == "1") return {};
  if (content == holds::some_port && !is_low) return "that may be its port";
  return content == holds::some_count ? "that may be its slots or its port" : "";
}

/// Doubts a row that would be a member. `first` is the first such row.
inline result<void> doubt_row(const table_row& row, const table_row& first,
                              const table_columns& columns, const read_options& options) {
  const std::string_view host = cell_at(row, columns.host);
  if (!doubt_name(host, options)) {
    return doubt_table(options, cat(quote(host), " may be a label, and not a host"),
                       "remove the row");
  }
  for (std::size_t place = 0; place < std::max(row.size(), first.size()); ++place) {
    if (place == columns.host || place == columns.name) continue;
    const std::string_view cell = cell_at(row, place);
    const std::string_view above = cell_at(first, place);
    std::string why{doubt_of_cell(columns.content(place), cell, above)};
    if (why.empty() && cell != above) {
      const std::string_view differs = doubt_of_difference(columns.content(place), cell, above);
      if (!differs.empty()) why = cat(quote(above), " above; ", differs);
    }
    if (why.empty()) continue;
    return doubt_table(
        options,
        cat(columns.describe(place), " has ", quote(cell), " for ", quote(host), ", and ", why),
        "correct the cell or the title");
  }
  return {};
}

/// Whether `numbers` count a table's `rows` from 0 or 1, but not in order. Some rows may be left
/// out.
inline bool is_another_order(std::vector<std::int32_t> numbers, std::size_t rows) {
  if (std::is_sorted(numbers.begin(), numbers.end())) return false;
  compact_sort(numbers, [](std::int32_t a, std::int32_t b) { return a < b; });
  return std::adjacent_find(numbers.begin(), numbers.end()) == numbers.end() &&
         static_cast<std::size_t>(numbers.back()) < rows + (numbers.front() == 0 ? 0 : 1);
}

/// Doubts an unknown column in which every member has one of `numbers`.
inline result<void> doubt_numbers(const std::vector<std::int32_t>& numbers, std::size_t rows,
                                  std::size_t place, const table_columns& columns,
                                  const read_options& options) {
  using holds = column_title::holds;
  const bool is_ordered = columns.find(holds::rank) != table_columns::none ||
                          columns.find(holds::index) != table_columns::none;
  const bool is_hardware =
      mentions(cell_at(columns.titles, place), "gpu cpu tpu core mem disk nic rack");
  if (!is_ordered && !is_hardware && is_another_order(numbers, rows)) {
    return doubt_table(options, cat(columns.describe(place), " may give the order of the members"),
                       "give it the title index, or sort the rows by it");
  }
  const auto [least, most] = std::minmax_element(numbers.begin(), numbers.end());
  if (columns.content(place) != holds::unknown || *least != 0 || *most != 1) return {};
  return doubt_table(options,
                     cat(columns.describe(place), " has 0 and 1, which may say who is a member"),
                     "give it the title enabled, or remove it");
}

}  // namespace roster::detail
