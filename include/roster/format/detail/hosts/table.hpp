#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/format/detail/hosts/host_tasks.hpp>
#include <roster/format/detail/hosts/machine_states.hpp>
#include <roster/format/detail/hosts/table_columns.hpp>
#include <roster/format/detail/hosts/title_row.hpp>
#include <roster/printable.hpp>

// A table with a row for each machine, from a spreadsheet, a database or a cloud's command.
namespace roster::detail {

/// What psql and mysql print below a table.
constexpr bool is_row_count(std::string_view text) {
  consume(text, "(");
  return is_number(take_word(text)) && starts_with(text, "row");
}

class table_reader {
 public:
  table_reader(char separator, host_tasks& tasks) : separator_{separator}, tasks_{tasks} {}

  /// Reads the rows below `titles`. `top` is where the text begins.
  result<void> read_titled(const title_row& titles, line_reader top) {
    if (separator_ == ' ') starts_ = column_starts(titles.line, titles.below);
    titles_ = split(titles.line);
    if (auto chosen = choose(); !chosen) return at_line(titles.line.number, chosen.error());
    if (auto clear = check_heading(top, titles); !clear) return clear;
    if (columns_.passed_over != table_columns::none) {
      tasks_.doubt_at(
          titles.line.number, "titles", "the column ", quote(titles_[columns_.passed_over]),
          " is ignored; if it has the addresses, choose it with ",
          option_name{"read_options::column"}, ", and if it has the ports, give it the title port");
    }
    if (auto read = read_rows(titles.below); !read) return read;
    if (rows_ > 0) return {};
    return invalid("it has the titles of a table, but no rows");
  }

  result<void> read_untitled(line_reader rows) {
    return choose().and_then([&] { return read_rows(rows); });
  }

 private:
  result<void> choose() {
    auto columns = choose_columns(titles_, tasks_.options().column);
    if (!columns) return columns.error();
    columns_ = *columns;
    return {};
  }

  table_row split(const host_line& line, bool* unclosed = nullptr) const {
    if (!starts_.empty()) return cut_row(line.whole, starts_);
    return split_row(separator_ == ' ' ? line.text() : line.whole, separator_, unclosed);
  }

  static std::string_view cell(const table_row& row, std::size_t place) {
    return place < row.size() ? std::string_view{row[place]} : std::string_view{};
  }

  // Sorting a table moves its titles among the rows, and the rows above them must not be lost.
  result<void> check_heading(line_reader top, const title_row& titles) const {
    for (auto line = top.next(); line && line->number < titles.line.number; line = top.next()) {
      if (line->whole.size() > limits::row_bytes) return at_line(line->number, too_long());
      const table_row row = split(*line);
      const std::string_view host = host_as_written(cell(row, columns_.host));
      const bool wants_ip =
          title_of(cell(titles_, columns_.host)).content <= column_title::holds::public_ip;
      const bool like_a_row = row.size() == titles_.size() && count_filled(row) > 1 &&
                              (separator_ != ' ' || count_words(line->text()) == row.size());
      if (!is_ip(host) && (wants_ip || !like_a_row || !is_host(host))) continue;
      return invalid("line ", line->number, " looks like a row, but the titles come only in line ",
                     titles.line.number)
          .with_hint("move the titles to the top, or give ", option_name{"host_dialect::list"},
                     " if there are none");
    }
    return {};
  }

  static error too_long() {
    return fail(errc::limit_exceeded, "a row is longer than the limit of ", limits::row_bytes,
                " bytes");
  }

  result<void> read_rows(line_reader lines) {
    return tasks_.read_lines(lines, [&](host_line line) -> result<void> {
      if (is_rule(line.text()) || is_row_count(line.text())) return {};
      // A spreadsheet's cell may hold line breaks.
      for (int breaks = 0; breaks < 100; ++breaks) {
        if (line.whole.size() > limits::row_bytes) return too_long();
        bool unclosed = false;
        const table_row row = split(line, &unclosed);
        if (!unclosed) return add_row(row);
        if (!lines.extend(line)) break;
      }
      return invalid("a quote is not closed within 100 lines");
    });
  }

  result<void> add_row(const table_row& row) {
    // Exports that were joined repeat their titles.
    if (count_filled(row) == 0 || row == titles_) return {};
    ++rows_;
    if (auto fits = check_width(row); !fits) return fits;
    std::string_view host = cell(row, columns_.host);
    if (!is_spreadsheet_error(host)) host = trim(host.substr(0, host.find('#')));
    // NetBox and `ip address` give the network's size too.
    if (is_ip(host.substr(0, host.find('/')))) host = host.substr(0, host.find('/'));
    if (continues_last_row(row)) {
      tasks_.doubt("continued", quote(host),
                   " is read as another address of the machine above, and is ignored");
      return {};
    }
    const std::string name = printable(std::string{cell(row, columns_.name)});
    if (const std::string_view state = state_of(row); is_down_state(state)) {
      const std::string label = name.empty() ? printable(std::string{host}) : name;
      tasks_.doubt("down", quote(label), " is ", quote(state),
                   ", so it is left out, as are any others that are known not to be running");
      return tasks_.add_pending(label, printable(std::string{state}));
    }
    if (host.empty()) {
      return invalid("column ", columns_.host + 1, " has no host")
          .with_hint("fill it in, or choose another with ", option_name{"read_options::column"});
    }
    weigh_doubts(row, host);
    const std::string_view slot_count = cell(row, columns_.slot_count);
    const auto count = parse_slots(slot_count.empty() ? "1" : without_fraction(slot_count), 0);
    if (!count) return count.error();
    return tasks_.add(with_port(host, without_fraction(cell(row, columns_.port))), *count, name,
                      printable(std::string{cell(row, columns_.zone)}));
  }

  bool continues_last_row(const table_row& row) const {
    return !starts_.empty() && rows_ > 1 && columns_.name != table_columns::none &&
           count_filled(row) == 1 && !cell(row, columns_.host).empty();
  }

  std::string_view state_of(const table_row& row) const {
    for (std::size_t place = 0; titles_.empty() && place < row.size(); ++place) {
      if (place != columns_.host && is_state(row[place])) return row[place];
    }
    return cell(row, columns_.state);
  }

  // A cell too many or too few may have moved the hosts into another column.
  result<void> check_width(const table_row& row) {
    if (width_ == 0) width_ = titles_.empty() ? row.size() : titles_.size();
    std::size_t size = row.size();
    while (size > width_ && row[size - 1].empty()) --size;
    const bool by_words = separator_ == ' ' && starts_.empty();
    if (columns_.host == 0 && (by_words || titles_.empty())) return {};
    if (size == width_ || (size < width_ && !by_words)) return {};
    return invalid("it has ", size, " cells, but the table has ", width_, " columns")
        .with_hint("give each row a cell in each column, in quotes if it holds the separator");
  }

  // pandas writes 7000.0 in a column that has an empty cell.
  static std::string_view without_fraction(std::string_view number) {
    return ends_with(number, ".0") ? number.substr(0, number.size() - 2) : number;
  }

  static std::string with_port(std::string_view host, std::string_view port) {
    if (port.empty() || ends_with(host, cat(":", port))) return std::string{host};
    return is_ipv6(host) ? cat("[", host, "]:", port) : cat(host, ":", port);
  }

  void weigh_doubts(const table_row& row, std::string_view host) {
    if (tasks_.has(std::string{host})) {
      tasks_.doubt("again", quote(host), " has a second row, so it gets a second task");
    }
    if (const std::string_view state = state_of(row); !state.empty() && !is_up_state(state)) {
      tasks_.doubt(
          "state", quote(host), " is a member, though its state ", quote(state),
          " may not mean that it is running; remove the rows of machines that are not running");
    }
    if (const auto port = parse_unsigned(cell(row, columns_.port), lowest_usual_port - 1)) {
      tasks_.doubt("port", "the task's port is ", *port,
                   "; if that is ssh's or another service's, rename the column");
    }
    for (std::size_t place = 0; place < row.size(); ++place) {
      const std::string role = to_lower(row[place]);
      if (place == columns_.host || place == columns_.name) continue;
      if (!is_one_of(role, "ps chief evaluator") && (place != columns_.role || role != "master"))
        continue;
      tasks_.doubt("role", "all rows go into one job, though this row says ", quote(row[place]),
                   "; give each job a source of its own, or write the cluster in JSON");
    }
    const auto rank = parse_index(cell(row, columns_.rank));
    if (rank && std::exchange(last_rank_, *rank) > *rank) {
      tasks_.doubt(
          "rank", "ranks follow the order of the rows, which differs from the order of the column ",
          quote(cell(titles_, columns_.rank)), "; sort the table by it");
    }
  }

  char separator_;
  host_tasks& tasks_;
  std::vector<std::size_t> starts_;
  table_row titles_;
  table_columns columns_;
  std::size_t width_ = 0;
  std::size_t rows_ = 0;
  std::int32_t last_rank_ = -1;
};

}  // namespace roster::detail
