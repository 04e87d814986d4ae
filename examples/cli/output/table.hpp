#pragma once

#include <string>

#include <roster/resolution.hpp>

namespace cli {

/// The cluster for people: a row a task, in rank order, and a summary. `coloured` marks this
/// process in bold on a terminal.
std::string render_table(const roster::resolution& found, bool coloured);

}  // namespace cli
