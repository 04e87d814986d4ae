#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <roster/format/detail/hosts/table_cells.hpp>
#include <roster/format/detail/hosts/table_titles.hpp>

namespace roster::detail {

/// The places in a row of all that roster takes from a table.
struct table_columns {
  static constexpr std::size_t none = SIZE_MAX;

  std::size_t host = none;
  std::size_t name = none;
  std::size_t port = none;
  std::size_t slot_count = none;
  std::size_t zone = none;
  std::size_t state = none;
  std::size_t role = none;
  std::size_t rank = none;
  std::size_t passed_over = none;  ///< A column that may have had the addresses or the ports.
};

inline std::string list_titles(const table_row& titles) {
  short_list all;
  for (const std::string& each : titles) all.add(quote(each));
  return all.str();
}

/// The place of the column that the user chose, by title or by number.
inline result<std::size_t> chosen_column(const table_row& titles, std::string_view column) {
  if (is_number(column)) {
    const auto number = parse_unsigned(column, limits::row_bytes).value_or(0);
    if (number > 0) return std::size_t{number - 1};
    return invalid("there is no column ", column).with_hint("columns are numbered from 1");
  }
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < titles.size(); ++i) {
    if (to_lower(titles[i]) != to_lower(column)) continue;
    if (found) {
      return invalid("two columns have the title ", quote(column))
          .with_hint("give ", option_name{"read_options::column"}, " a number");
    }
    found = i;
  }
  if (found) return *found;
  if (titles.empty()) {
    return invalid("no row has the title ", quote(column))
        .with_hint("give ", option_name{"read_options::column"},
                   " a title of the table, or a number from 1");
  }
  return invalid("no column has the title ", quote(column), "; there are ", list_titles(titles));
}

/// The place of the column whose title promises the best addresses.
inline result<std::size_t> best_host_column(const table_row& titles) {
  if (titles.size() == 1) return std::size_t{0};
  std::size_t best = 0;
  std::size_t rival = 0;
  for (std::size_t i = 1; i < titles.size(); ++i) {
    const auto content = title_of(titles[i]).content;
    if (content < title_of(titles[best]).content) best = rival = i;
    if (content == title_of(titles[best]).content) rival = i;
  }
  if (title_of(titles[best]).names_hosts() && best == rival) return best;
  return invalid("it is a table, but its titles do not say which one column has the hosts: ",
                 list_titles(titles))
      .with_hint("choose it with ", option_name{"read_options::column"});
}

inline result<table_columns> choose_columns(const table_row& titles, std::string_view column) {
  using holds = column_title::holds;
  const auto host = column.empty() ? best_host_column(titles) : chosen_column(titles, column);
  if (!host) return host.error();
  const auto find = [&](holds content) {
    for (std::size_t i = 0; i < titles.size(); ++i) {
      if (i != *host && title_of(titles[i]).content == content) return i;
    }
    return table_columns::none;
  };
  table_columns columns{*host,
                        table_columns::none,
                        find(holds::port),
                        find(holds::slot_count),
                        find(holds::zone),
                        find(holds::state),
                        find(holds::role),
                        find(holds::rank)};
  const bool host_is_name = *host < titles.size() &&
                            title_of(titles[*host]).content >= holds::host &&
                            title_of(titles[*host]).names_hosts();
  for (const holds content : {holds::name, holds::host, holds::dns_name, holds::machine}) {
    if (columns.name == table_columns::none && (!host_is_name || content == holds::name)) {
      columns.name = find(content);
    }
  }
  if (columns.port == table_columns::none) columns.passed_over = find(holds::some_port);
  if (column.empty() && host_is_name && find(holds::some_ip) != table_columns::none) {
    columns.passed_over = find(holds::some_ip);
  }
  return columns;
}

}  // namespace roster::detail
