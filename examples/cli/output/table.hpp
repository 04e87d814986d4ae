#pragma once

#include <string>
#include <vector>

#include <roster/resolution.hpp>

namespace cli {

/// A line for each row, with its cells in aligned columns. A column of empty cells takes no room.
std::string in_columns(const std::vector<std::vector<std::string>>& rows);

/// The cluster for people: a row a task, in rank order, and a summary. `coloured` marks this
/// process in bold on a terminal.
std::string render_table(const roster::resolution& found, bool coloured);

}  // namespace cli
