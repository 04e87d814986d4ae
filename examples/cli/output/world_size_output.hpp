#pragma once

#include <string>

#include <roster/world_size/plan.hpp>

namespace cli {

/// What `world-size` has to show.
struct world_size_output {
  const roster::world_size_plan& plan;
  const roster::world_size_report& report;
  bool dry_run;  ///< Adds each VM's changes.
};

/// The report that `plan` would end in if every write succeeded.
roster::world_size_report foresee(const roster::world_size_plan& plan);

/// For people: a row a VM, and a summary.
std::string render_world_size_table(const world_size_output& output);

/// For programs: one JSON object.
std::string render_world_size_json(const world_size_output& output);

}  // namespace cli
