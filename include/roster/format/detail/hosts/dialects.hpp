#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include <roster/format/detail/hosts/etc_hosts.hpp>
#include <roster/format/detail/hosts/foreign.hpp>
#include <roster/format/detail/hosts/grid_engine.hpp>
#include <roster/format/detail/hosts/lsf.hpp>
#include <roster/format/detail/hosts/mpich.hpp>
#include <roster/format/detail/hosts/plain_list.hpp>
#include <roster/format/detail/hosts/table.hpp>
#include <roster/format/detail/hosts/untitled_table.hpp>
#include <roster/format/detail/hosts/word_list.hpp>

// Telling which dialect a list of hosts is in.
namespace roster::detail {

/// A list with no titles, by its first line.
inline result<void> read_list(line_reader lines, host_tasks& tasks) {
  if (tasks.options().read_as == host_dialect::mpich) return read_mpich(lines, tasks);
  line_reader rest = lines;
  const auto first = rest.next();
  if (!first) return {};
  const std::string_view text = first->text();
  if (is_etc_hosts_line(text)) return read_etc_hosts(lines, tasks);
  if (is_grid_engine_line(text)) return read_grid_engine(lines, tasks);
  if (is_counted_line(text)) return read_counted_hosts(lines, tasks);
  if (is_starred_line(text)) return read_starred_hosts(lines, tasks);
  if (!rest.peek() && is_line_of_hosts(text)) return read_host_words(lines, tasks);

  const table_sample sample{lines};
  const std::string settle =
      cat("say which column has the hosts with ", option_name{"read_options::column"},
          ", or add titles such as name,ip or host,port; give ", option_name{"host_dialect::list"},
          " if every word is a host");
  if (sample.is_table()) {
    return invalid("line ", first->number, ": it looks like a table, not a list of hosts")
        .with_hint(settle);
  }
  if (sample.may_be_table()) {
    tasks.doubt_at(first->number, "table",
                   "every word is read as a host, but this may be a table; ", settle);
  }
  if (first_line_stands_out(lines)) {
    tasks.doubt_at(first->number, "title", quote(text),
                   " is read as a host; if it is a title, put # before it or name its column with ",
                   option_name{"read_options::column"}, "; if it is a host, give ",
                   option_name{"host_dialect::list"});
  }
  return read_plain_list(lines, tasks);
}

inline void note_title(const host_line& line, host_tasks& tasks) {
  tasks.doubt_at(line.number, "titles", quote(line.text()),
                 " is read as a title and skipped; if a host really has that name, write it with "
                 "its port, or give ",
                 option_name{"host_dialect::list"});
}

/// Whether a lone word such as `node` stands out from the line below it, as a title would.
inline bool stands_out(const title_row& title) {
  const auto next = title.below.peek();
  if (!next) return false;
  std::string_view word = title.line.text();
  std::string_view below = next->text();
  const std::string_view host = host_as_written(take_word(below, ",; \t"));
  return is_rule(next->text()) || (is_spelt_as_a_title(take_word(word, ",;")) &&
                                   (is_ip(host) || !is_spelt_as_a_title(without_quotes(host))));
}

/// A list under one title.
inline result<void> read_headed_list(const title_row& title, line_reader top, host_tasks& tasks) {
  line_reader below = title.below;
  const auto next = below.peek();
  // A host that has several slots is named on several lines in a row.
  bool is_host = (next && next->text() == title.line.text()) || (!title.sure && !stands_out(title));
  line_reader above = top;
  for (auto line = above.next(); line && line->number < title.line.number; line = above.next()) {
    std::string_view text = line->text();
    const bool is_heading =
        count_words(text) > 1 && text.find_first_of(",=") == std::string_view::npos;
    const auto address = parse_address(without_quotes(take_word(text, ",; \t")), 1);
    is_host = is_host || (address && (!is_heading || is_ip(address->host) || address->port != 1));
  }
  if (is_host) return read_list(top, tasks);
  if (!next) {
    return invalid("it has only ", quote(title.line.text()), ", which is read as a title")
        .with_hint("if a host really has that name, write it with its port");
  }
  if (is_rule(next->text())) below.next();
  if (tasks.options().column.empty()) note_title(title.line, tasks);
  return read_list(below, tasks);
}

/// A table in which the user chose a column that no row of titles names.
inline result<void> read_by_number(line_reader lines, host_tasks& tasks) {
  const table_sample sample{lines};
  table_reader table{sample.separator(), tasks};
  line_reader below = lines;
  // Headings and rules have one cell at most, unless the table itself has only one column.
  auto first = below.next();
  bool ruled = false;
  while (first && (is_rule(first->text()) ||
                   (first->whole.size() <= limits::row_bytes && sample.separator() != ' ' &&
                    split_row(first->text(), sample.separator()).size() == 1))) {
    if (!is_rule(first->text())) note_title(*first, tasks);
    lines = below;
    first = below.next();
  }
  if (const auto next = below.peek()) ruled = is_rule(next->text());
  if (!first || !(ruled || sample.has_titles())) return table.read_untitled(lines);
  note_title(*first, tasks);
  return table.read_titled({*first, below, sample.separator()}, lines);
}

inline result<void> read_any_dialect(line_reader lines, host_tasks& tasks) {
  const read_options& options = tasks.options();
  const bool chosen = !options.column.empty();
  if (options.read_as == host_dialect::list && !chosen) return read_plain_list(lines, tasks);
  if (auto known = refuse_foreign(lines); !known) return known;

  auto titles = find_titles(lines, is_number(options.column) ? "" : options.column);
  if (!titles && (!chosen || options.column == "1")) titles = find_ruled_title(lines);
  if (!titles) return chosen ? read_by_number(lines, tasks) : read_list(lines, tasks);
  if (!chosen && heads_a_list(*titles)) return read_headed_list(*titles, lines, tasks);
  // `node,fir` may well be two hosts, so such a row is titles only if the text is no list.
  const bool alone = !titles->below.peek() && titles->known < count_filled(titles->cells);
  if (!chosen && (!titles->sure || alone)) {
    host_tasks as_list{options};
    if (read_list(lines, as_list)) {
      tasks = std::move(as_list);
      return {};
    }
  }
  if (!chosen && titles->cells.size() == 1) note_title(titles->line, tasks);
  if (!chosen && titles->known == 1 && count_filled(titles->cells) > 1) {
    tasks.doubt_at(titles->line.number, "titles", quote(titles->line.text()),
                   " is read as a table's titles; choose the column of hosts with ",
                   option_name{"read_options::column"}, ", or give ",
                   option_name{"host_dialect::list"}, " if every word is a host");
  }
  return table_reader{titles->separator, tasks}.read_titled(*titles, lines);
}

}  // namespace roster::detail
