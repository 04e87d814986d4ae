#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <roster/format/detail/hosts/table_cells.hpp>
#include <roster/format/detail/hosts/table_titles.hpp>

// Finding the row of titles, which may have a heading above it.
namespace roster::detail {

inline constexpr std::string_view table_separators = "\t|;,";

/// How many lines may come before the titles.
inline constexpr std::size_t heading_lines = 20;

struct title_row {
  host_line line;
  line_reader below;
  char separator = ' ';
  table_row cells{};
  std::size_t known = 0;  ///< How many of the cells are titles that roster knows.
  bool sure = false;      ///< Whether one of them is unlikely to be a host's name.
};

/// Splits a line at one separator. It counts as titles if one cell is a title for hosts and no cell
/// looks like data.
inline std::optional<title_row> as_titles(title_row row, std::string_view column) {
  row.cells = split_row(row.line.text(), row.separator);
  bool names_hosts = false;
  for (const std::string& cell : row.cells) {
    const bool chosen = !column.empty() && to_lower(cell) == to_lower(column);
    const std::string_view host = host_as_written(cell);
    const bool has_port = host != cell && is_number(cell.substr(cell.rfind(':') + 1));
    if (is_ip(host) || has_port || contains(cell, "=")) return std::nullopt;
    const column_title title = title_of(cell);
    names_hosts = names_hosts || chosen || title.names_hosts();
    row.known += chosen ? 2U : title.is_known() ? 1U : 0U;
    row.sure = row.sure || chosen || title.sure;
  }
  if (!names_hosts) return std::nullopt;
  return row;
}

inline std::optional<title_row> as_titles(const host_line& line, const line_reader& below,
                                          std::string_view column) {
  if (line.whole.size() > limits::row_bytes) return std::nullopt;
  std::optional<title_row> best;
  for (const char separator : table_separators) {
    // Several tabs in a row line the columns up, as spaces do.
    if (separator == '\t' && contains(line.text(), "\t\t")) continue;
    if (line.text().find(separator) == std::string_view::npos) continue;
    auto row = as_titles({line, below, separator}, column);
    if (row && (!best || row->known > best->known)) best = std::move(row);
  }
  if (best) return best;
  // The whole line may be one title, but only its last word would tell `name  mgmt_ip` from one.
  best = as_titles({line, below, '\n'}, column);
  const bool by_last_word = title_of(line.text()).content > column_title::holds::machine;
  if (best && (!by_last_word || count_words(line.text()) == 1)) return best;
  // A title of several words is found among the lined-up cells, which this does not yet know.
  const bool holds_column =
      contains(column, " ") && contains(to_lower(line.text()), to_lower(column));
  return as_titles({line, below, ' '}, holds_column ? take_word(column) : column);
}

/// The likeliest row of titles among the first lines.
inline std::optional<title_row> find_titles(line_reader lines, std::string_view column) {
  std::optional<title_row> best;
  for (std::size_t seen = 0; seen < heading_lines; ++seen) {
    const auto line = lines.next();
    if (!line) break;
    auto row = as_titles(*line, lines, column);
    if (!row) continue;
    // A heading such as `List of hosts` has another shape than the titles below it.
    const bool same_shape = best && best->separator == row->separator &&
                            count_filled(best->cells) == count_filled(row->cells);
    const bool wider = best && count_filled(row->cells) > 1;
    if (!best || row->known > best->known || (row->known == best->known && !same_shape && wider)) {
      best = std::move(row);
    }
  }
  return best;
}

/// A lone word that is ruled off from the rest is a title, whatever it says.
inline std::optional<title_row> find_ruled_title(line_reader lines) {
  auto line = lines.next();
  if (line && is_rule(line->text())) line = lines.next();
  const auto next = lines.peek();
  if (!next || !is_rule(next->text()) || line->whole.size() > limits::row_bytes)
    return std::nullopt;
  const char separator = starts_with(line->text(), "|") ? '|' : '\n';
  const table_row cells = split_row(line->text(), separator);
  if (cells.size() != 1 || !made_of(cells[0], "_") || !is_spelt_as_a_title(cells[0]))
    return std::nullopt;
  return title_row{*line, lines, separator, cells, 1, true};
}

/// Whether the first line is unlike the next ones, as titles that roster does not know would be.
inline bool first_line_stands_out(line_reader lines) {
  const auto first = lines.next();
  if (!first || !lines.peek() || first->whole.size() > limits::row_bytes) return false;
  std::string_view top = first->text();
  bool spelt = false;
  bool known = false;
  for (auto word = take_word(top, ",;"); !word.empty(); word = take_word(top, ",;")) {
    word = trim(word);
    if (!made_of(word, "_-") || std::any_of(word.begin(), word.end(), is_digit)) return false;
    spelt = spelt || is_spelt_as_a_title(word);
    known = known || title_of(word).is_known();
  }
  bool over_addresses = first->text() != "localhost";
  for (std::size_t seen = 0; seen < heading_lines && lines.peek(); ++seen) {
    std::string_view text = lines.next()->text();
    const std::string_view host = host_as_written(take_word(text, ",; \t"));
    over_addresses = over_addresses && is_ip(host);
    spelt = spelt && (is_ip(host) || !is_spelt_as_a_title(host));
  }
  return spelt || over_addresses || (known && contains(first->text(), ","));
}

/// Whether this is one title, or a heading in words, above a list that is no table.
inline bool heads_a_list(const title_row& titles) {
  if (titles.separator == '|') return false;
  if (count_filled(titles.cells) == 1) return !titles.cells.front().empty();
  if (titles.separator != ' ' || titles.known == titles.cells.size()) return false;
  line_reader below = titles.below;
  auto next = below.next();
  if (next && is_rule(next->text())) next = below.next();
  return next && (count_words(next->text()) == 1 || contains(next->text(), "="));
}

}  // namespace roster::detail
