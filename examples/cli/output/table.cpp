#include "output/table.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "output/console.hpp"
#include "text.hpp"

#include <roster/ops/detail/describe_pending.hpp>

namespace cli {
namespace {

constexpr const char* own_mark = "<- this process";
using table_row = std::vector<std::string>;

std::vector<table_row> table_rows(const roster::resolution& found) {
  std::vector<table_row> rows{{"RANK", "JOB", "INDEX", "ADDRESS", "", ""}};
  const auto self = found.self();
  const bool ranked = found.world_size().has_value();
  std::int32_t rank = found.slice() ? found.slice()->first_rank : 0;
  for (const roster::job* tasks : roster::detail::jobs_by_rank(found.spec())) {
    for (const roster::task each : *tasks) {
      const roster::task_id id{tasks->name(), each.index};
      table_row row{ranked && roster::detail::has_rank(id.job) ? cat(rank++) : "-",
                    id.job,
                    cat(id.index),
                    std::string{each.address},
                    "",
                    "",
                    ""};
      if (const roster::member* known = found.find_member(id)) {
        row[4] = known->name;
        row[5] = known->zone;
        if (!known->name.empty()) rows.front()[4] = "NAME";
        if (!known->zone.empty()) rows.front()[5] = "ZONE";
      }
      if (self == id) row[6] = own_mark;
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

std::string table_summary(const roster::resolution& found) {
  const std::size_t size = found.spec().num_tasks();
  std::string text = cat("\n", size, size == 1 ? " task" : " tasks", " from ", found.origin(),
                         "; fingerprint ", found.fingerprint(), "\n");
  if (const auto self = found.self(); self && found.spec().find(self->job) == nullptr) {
    text += cat("This process is ", to_string(*self), ", outside the cluster\n");
  }
  if (found.slice()) text += cat("One slice of a job of ", found.slice()->world_size, " ranks\n");
  if (!found.pending().empty()) {
    text += cat("Not ready: ", roster::detail::describe_pending(found.pending()), "\n");
  }
  if (const auto whole = found.check_whole(); !whole) {
    text += cat("No ranks: ", whole.error().message(), "\n");
  }
  return text;
}

}  // namespace

std::string in_columns(const std::vector<table_row>& rows) {
  std::vector<std::size_t> widths;
  for (const table_row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const table_row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (widths[i] > 0) line.append(row[i]).append(widths[i] - row[i].size() + 2, ' ');
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string render_table(const roster::resolution& found, bool coloured) {
  std::string text;
  for (const std::string& line : split(in_columns(table_rows(found)), '\n')) {
    const bool is_bold = coloured && roster::detail::ends_with(line, own_mark);
    text += cat(is_bold ? paint(colour::bold, line) : line, "\n");
  }
  return text + table_summary(found);
}

}  // namespace cli
