#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/rank.hpp>
#include <roster/format/detail/hosts/host_tasks.hpp>
#include <roster/format/detail/hosts/table_doubts.hpp>
#include <roster/format/detail/hosts/table_ranks.hpp>
#include <roster/printable.hpp>

namespace roster::detail {

/// Makes a table's rows into members, in the jobs and the order that its columns give.
class table_members {
 public:
  table_members(const table_columns& columns, host_tasks& tasks)
      : columns_{columns}, tasks_{tasks}, options_{tasks.options()}, ranks_{columns} {}

  result<void> add(const table_row& row, std::size_t line) {
    std::string_view host = cell_at(row, columns_.host);
    if (!is_spreadsheet_error(host)) host = trim(host.substr(0, host.find('#')));
    // NetBox and `ip address` give the network's size too.
    if (is_ip(host.substr(0, host.find('/')))) host = host.substr(0, host.find('/'));
    if (is_summary(host)) return summary_row(host, "write it with its port");
    if (auto fits = check_counts(jobs_.size(), ++rows_); !fits) return fits;
    const auto cell = [&](holds content) { return cell_at(row, columns_.find(content)); };
    const std::string name = printable(std::string{cell_at(row, columns_.name)});
    const std::string_view rank_cell = cell_at(row, ranks_.column());
    std::optional rank = parse_index(without_fraction(rank_cell));

    const row_standing found = standing_of(row, columns_);
    auto noted = found.is == standing::member
                     ? note_member(row, host, line)
                     : note_absent(found, name.empty() ? host : name, line);
    if (!noted) return noted;
    const bool is_gone = found.is != standing::member && !found.is_awaited();
    const std::string_view slots_cell = without_fraction(cell(holds::slot_count));
    const auto count = parse_slots(is_gone ? "0" : slots_cell.empty() ? "1" : slots_cell, 0);
    if (!count) return count.error();
    if (*count == 0) {
      if (rank) ranks_.note_left_out(*rank, line);
      return {};
    }

    const std::string_view role = cell(holds::role);
    const std::string job_name =
        role.empty() ? std::string{job_or_worker(options_)} : job_of_role(role);
    if (!options_.job.empty() && job_name != options_.job) return refuse_job_option(options_);
    auto& members = jobs_[job_name];
    if (rank) ranks_.note_member(*rank, line, job_name);
    if (!rank && (!ranks_.are_given() || !has_rank(job_name))) {
      rank = static_cast<std::int32_t>(members.size());
    }
    if (!rank && options_.read_as != host_dialect::list) {
      return doubt_table(options_, cat(quote(rank_cell), " is not a rank"),
                         "write a number from 0");
    }
    members.push_back({line, with_port(host, without_fraction(cell(holds::port))), *count,
                       rank.value_or(INT32_MAX), name, printable(std::string{cell(holds::zone)}),
                       found.is_awaited()});
    return {};
  }

  /// Adds the members to the tasks.
  result<void> finish() {
    if (last_label_) return *last_label_;
    if (jobs_.empty() && left_out_.empty() && !last_switch_.empty()) {
      return invalid("every row is switched off, the last by ", quote(last_switch_));
    }
    for (const auto& [place, numbers] : numbers_) {
      if (numbers.size() < members_) continue;
      if (auto sure = doubt_numbers(numbers, rows_, place, columns_, options_); !sure) return sure;
    }
    std::vector<job> names;
    for (const auto& each : jobs_) names.emplace_back(each.first);
    const auto spec = cluster_spec::make(std::move(names));
    if (!spec) return spec.error();
    for (const job* each : jobs_by_rank(*spec)) {
      if (auto added = add_job(each->name()); !added) return added;
    }
    if (!left_out_.empty()) add_warning(options_, cat("left out: ", left_out_.str()));
    return {};
  }

 private:
  using holds = column_title::holds;

  struct row_member {
    std::size_t line;
    std::string address;
    std::uint32_t slot_count;
    std::int32_t rank;
    std::string name;
    std::string zone;
    bool is_awaited;
  };

  static error summary_row(std::string_view label, std::string_view otherwise) {
    return invalid(quote(label), " looks like the label of a summary, not a host")
        .with_hint("remove the row; if a host has that name, ", otherwise);
  }

  result<void> note_member(const table_row& row, std::string_view host, std::size_t line) {
    if (host.empty()) {
      return invalid("column ", columns_.host + 1, " has no host")
          .with_hint("fill it in, or choose another with ", option_name{"read_options::column"});
    }
    if (members_++ == 0) first_ = row;
    // Whatever its language, a summary has a word with a capital in the place of a host.
    last_label_.reset();
    if (members_ > 2 && is_capital(host[0]) && stem_of(host) == host &&
        !is_capital(first_[columns_.host][0])) {
      last_label_ = at_line(line, summary_row(host, "write it in lower case"));
    }
    for (std::size_t place = 0; place < row.size(); ++place) {
      const holds content = columns_.content(place);
      if (content != holds::serial && content != holds::unknown) continue;
      if (const auto number = parse_index(without_fraction(row[place])))
        numbers_[place].push_back(*number);
    }
    auto sure = doubt_row(row, first_, columns_, options_);
    if (!sure && last_label_) return summary_row(host, "write it in lower case");
    return sure;
  }

  result<void> note_absent(const row_standing& found, std::string_view name, std::size_t line) {
    if (found.is == standing::switched_off) {  // Nobody waits for it either.
      last_switch_ = found.state;
      return {};
    }
    left_out_.add(cat(quote(name), " (line ", line, ") is ", quote(found.state)));
    return tasks_.add_pending(printable(std::string{name}), printable(found.state));
  }

  result<void> add_job(const std::string& name) {
    std::vector<const row_member*> members;
    for (const row_member& each : jobs_[name]) members.push_back(&each);
    // Rows of one rank keep their order.
    compact_sort(members, [](const row_member* a, const row_member* b) {
      return a->rank != b->rank ? a->rank < b->rank : a < b;
    });
    tasks_.begin_job(name);
    ranks_.begin_job(members.front()->rank);
    std::set<std::string> listed;
    for (const row_member* row : members) {
      const row_member& each = *row;
      const auto added =
          ranks_.take(each.rank, jobs_.size() > 1 ? name : "", options_).and_then([&] {
            return add_member(each, listed);
          });
      if (!added) return at_line(each.line, added.error());
    }
    return {};
  }

  result<void> add_member(const row_member& member, std::set<std::string>& listed) {
    const table_row addresses = addresses_of(member.address, options_).value_or(table_row{});
    // A machine that is starting may have no address yet.
    if (member.is_awaited) {
      tasks_.expect_more(std::max<std::size_t>(addresses.size(), 1) * member.slot_count);
      return {};
    }
    for (const std::string& each : addresses) {
      // With a rank of its own, a second row is surely a second task.
      if (ranks_.are_given() || listed.insert(to_lower(each)).second) continue;
      auto sure = doubt_table(options_, cat(quote(each), " has a second row"),
                              "give it one row, with its slots in a column");
      if (!sure) return sure;
    }
    return tasks_.add(member.address, member.slot_count, member.name, member.zone);
  }

  // pandas writes 7000.0 in a column that has an empty cell.
  static std::string_view without_fraction(std::string_view number) {
    return ends_with(number, ".0") ? number.substr(0, number.size() - 2) : number;
  }

  static std::string with_port(std::string_view host, std::string_view port) {
    if (port.empty() || ends_with(host, cat(":", port))) return std::string{host};
    return is_ipv6(host) ? cat("[", host, "]:", port) : cat(host, ":", port);
  }

  const table_columns& columns_;
  host_tasks& tasks_;
  const read_options& options_;
  table_ranks ranks_;
  table_row first_;  // The first member's row.
  std::map<std::string, std::vector<row_member>> jobs_;
  std::map<std::size_t, std::vector<std::int32_t>> numbers_;  // The members', by unknown column.
  std::optional<error> last_label_;
  std::string last_switch_;
  short_list left_out_;
  std::size_t rows_ = 0;
  std::size_t members_ = 0;
};

}  // namespace roster::detail
