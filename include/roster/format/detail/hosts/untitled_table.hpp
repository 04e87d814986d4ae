#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <roster/format/detail/hosts/host_tasks.hpp>
#include <roster/format/detail/hosts/machine_states.hpp>
#include <roster/format/detail/hosts/title_row.hpp>

// Telling a table that has no known titles from a list with several hosts on each line.
namespace roster::detail {

/// The separator that most of the first lines have; a space if none.
inline char likeliest_separator(const line_reader& top) {
  for (const char separator : table_separators) {
    line_reader lines = top;
    int balance = 0;
    for (std::size_t seen = 0; seen < heading_lines; ++seen) {
      const auto line = lines.next();
      if (!line) break;
      const std::string_view text = line->text();
      if (!is_rule(text)) balance += find_separator(text, {&separator, 1}) < text.size() ? 1 : -1;
    }
    if (balance > 0) return separator;
  }
  return ' ';
}

enum class cell_kind : unsigned char { name, private_ip, public_ip, ipv6, state, zone, other };

/// `us-central1-a` or `eu-west-1b`.
inline bool is_zone(std::string_view cell) {
  if (std::count(cell.begin(), cell.end(), '-') > 2) return false;
  const bool region =
      is_one_of(take_field(cell, "-"),
                "us eu ap ca sa me af asia europe africa australia northamerica southamerica");
  return region &&
         is_one_of(stem_of(cell),
                   "east west north south central northeast northwest southeast southwest");
}

constexpr bool is_private_ipv4(std::string_view ip) {
  const std::string_view first = take_field(ip, ".");
  const auto second = parse_unsigned(take_field(ip, "."), 255).value_or(0);
  return first == "10" || first == "127" || (first == "192" && second == 168) ||
         (first == "172" && second / 16 == 1) || (first == "100" && second / 64 == 1);
}

inline cell_kind kind_of_cell(std::string_view cell) {
  const std::string_view host = host_as_written(cell);
  if (is_ipv6(host)) return cell_kind::ipv6;
  if (is_ipv4(host)) return is_private_ipv4(host) ? cell_kind::private_ip : cell_kind::public_ip;
  if (is_state(cell)) return cell_kind::state;
  if (is_zone(cell)) return cell_kind::zone;
  return is_host_name(host) || contains(host, "[") ? cell_kind::name : cell_kind::other;
}

/// The first rows of a text, cut into cells.
class table_sample {
 public:
  explicit table_sample(line_reader lines) : separator_{likeliest_separator(lines)} {
    for (auto line = lines.next(); line && rows_.size() < 100; line = lines.next()) {
      if (line->whole.size() > limits::row_bytes || contains(line->text(), "=")) break;
      if (is_rule(line->text())) continue;
      table_row row = split_row(line->text(), separator_);
      if (count_filled(row) > 1) rows_.push_back(std::move(row));
    }
    for (const table_row& row : rows_) width_ = std::max(width_, row.size());
    width_ = std::min<std::size_t>(width_, 64);
  }

  char separator() const { return separator_; }

  /// Whether two columns each hold one kind of thing, and not the same: names beside addresses.
  bool is_table() const {
    if (rows_.size() == 1) return describes_a_machine(rows_.front());
    if (rows_.empty() || all_have_ports()) return false;
    // The first row may have titles that are unknown.
    const bool has_ip = std::any_of(rows_.front().begin(), rows_.front().end(), is_ip);
    const std::size_t first_row = rows_.size() > 2 && !has_ip ? 1 : 0;
    return (columns_differ(first_row) && !mixes_addresses(first_row)) || repeats_names();
  }

  /// Whether one column's cells are like each other and unlike all the rest, as a rack's would be.
  bool may_be_table() const {
    const auto is_first = [this](const table_row& row) { return row == rows_.front(); };
    if (all_have_ports() || std::all_of(rows_.begin(), rows_.end(), is_first)) return false;
    if (columns_differ(0)) return true;
    for (std::size_t place = 0; place < width_; ++place) {
      if (stands_apart(place)) return true;
    }
    return false;
  }

  /// Whether the first row differs from those below as titles do.
  bool has_titles() const {
    if (rows_.size() < 2) return false;
    for (std::size_t place = 0; place < rows_.front().size(); ++place) {
      const std::string& top = rows_.front()[place];
      const auto below = kind_of_column(place, 1);
      if (kind_of_cell(top) == cell_kind::name && below && below != cell_kind::name) return true;
      if (title_of(top).is_known() && place < rows_[1].size() &&
          !title_of(rows_[1][place]).is_known()) {
        return true;
      }
    }
    return false;
  }

 private:
  static bool describes_a_machine(const table_row& row) {
    const auto describes = [](const std::string& cell) {
      return is_zone(cell) || is_one_of(cell, "RUNNING Running running TERMINATED STOPPED stopped");
    };
    return std::any_of(row.begin(), row.end(), describes) && !describes(row.front());
  }

  bool all_have_ports() const {
    for (const table_row& row : rows_) {
      for (const std::string& cell : row) {
        if (!cell.empty() && host_as_written(cell) == cell) return false;
      }
    }
    return true;
  }

  std::optional<cell_kind> kind_of_column(std::size_t place, std::size_t first_row) const {
    std::optional<cell_kind> kind;
    std::size_t filled = 0;
    for (std::size_t i = first_row; i < rows_.size(); ++i) {
      if (place >= rows_[i].size() || rows_[i][place].empty()) continue;
      if (kind && kind != kind_of_cell(rows_[i][place])) return std::nullopt;
      kind = kind_of_cell(rows_[i][place]);
      ++filled;
    }
    return 2 * filled > rows_.size() - first_row ? kind : std::nullopt;
  }

  bool columns_differ(std::size_t first_row) const {
    std::set<cell_kind> kinds;
    for (std::size_t place = 0; place < width_; ++place) {
      if (const auto kind = kind_of_column(place, first_row)) kinds.insert(*kind);
    }
    return kinds.size() > 1;
  }

  // Names and addresses in one column are the sign of a list.
  bool mixes_addresses(std::size_t first_row) const {
    for (std::size_t place = 0; place < width_; ++place) {
      std::set<cell_kind> kinds;
      for (std::size_t i = first_row; i < rows_.size(); ++i) {
        if (place < rows_[i].size()) kinds.insert(kind_of_cell(rows_[i][place]));
      }
      if (kinds.count(cell_kind::name) != 0 && *kinds.rbegin() <= cell_kind::ipv6 &&
          kinds.size() > 1)
        return true;
    }
    return false;
  }

  // `oak,oak.example.com`
  bool repeats_names() const {
    return std::all_of(rows_.begin(), rows_.end(), [](const table_row& row) {
      return starts_with(row[1], row[0] + ".") || starts_with(row[0], row[1] + ".");
    });
  }

  bool stands_apart(std::size_t place) const {
    std::set<std::string_view> inside;
    std::set<std::string_view> outside;
    std::size_t filled = 0;
    for (const table_row& row : rows_) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        const std::string_view cell = row[i];
        if (cell.empty()) continue;
        // Addresses are alike when they are in one network.
        const auto family = is_ipv4(cell) ? cell.substr(0, cell.rfind('.')) : stem_of(cell);
        (i == place ? inside : outside).insert(family);
        if (i == place) ++filled;
      }
    }
    const auto is_outside = [&outside](std::string_view each) { return outside.count(each) != 0; };
    return inside.size() < filled && std::none_of(inside.begin(), inside.end(), is_outside);
  }

  char separator_;
  std::vector<table_row> rows_;
  std::size_t width_ = 0;
};

}  // namespace roster::detail
