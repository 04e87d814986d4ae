#include "output/world_size_output.hpp"

#include <algorithm>
#include <cstddef>
#include <locale>
#include <optional>
#include <string_view>
#include <vector>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "output/console.hpp"
#include "text.hpp"

namespace cli {
namespace {

using roster::vm_outcome;

const char* outcome_word(vm_outcome outcome, bool dry_run) {
  if (outcome == vm_outcome::unchanged) return "unchanged";
  if (outcome == vm_outcome::updated) return dry_run ? "would-update" : "updated";
  return dry_run ? "would-fail" : "failed";
}

// Others wrote these values, so they must not reach a terminal as control codes.
std::string harmless(std::string_view value) {
  std::string shown{value};
  std::replace_if(
      shown.begin(), shown.end(),
      [](char c) { return c != '\t' && std::iscntrl(c, std::locale::classic()); }, '?');
  return shown;
}

// Leaves out the lines that both share at the end, and those that are equal in the same place.
std::string describe_script_change(const roster::metadata_change& change) {
  auto before = split(change.before.value_or(""), '\n');
  auto after = split(change.after.value_or(""), '\n');
  while (!before.empty() && !after.empty() && before.back() == after.back()) {
    before.pop_back();
    after.pop_back();
  }
  std::string shown;
  const auto show = [&shown](const auto& lines, std::size_t at, const char* mark, colour shade) {
    if (at >= lines.size()) return;
    shown += cat("      ", paint(shade, cat(mark, at + 1, ": ", harmless(lines[at]))), "\n");
  };
  for (std::size_t at = 0; at < std::max(before.size(), after.size()); ++at) {
    if (at < before.size() && at < after.size() && before[at] == after[at]) continue;
    show(before, at, "-", colour::red);
    show(after, at, "+", colour::green);
  }
  return shown;
}

std::string describe_key_change(const roster::metadata_change& change) {
  const bool script = change.key == roster::metadata_keys::startup_script;
  const auto brief = [script](const std::optional<std::string>& value) -> std::string {
    if (!value) return "(absent)";
    return script ? cat(value->size(), " bytes") : harmless(*value);
  };
  return cat("    ", change.key, ": ", brief(change.before), " -> ", brief(change.after), "\n",
             script ? describe_script_change(change) : "");
}

std::string summarise_outcomes(const world_size_output& output) {
  std::string line;
  for (const auto outcome : {vm_outcome::updated, vm_outcome::unchanged, vm_outcome::failed}) {
    line += cat(line.empty() ? "" : ", ", output.report.count(outcome), " ",
                outcome_word(outcome, output.dry_run));
  }
  if (output.plan.coordinator.empty()) return line + "\n";
  return cat(line, "; world size ", output.plan.vms.size(), ", coordinator ",
             output.plan.coordinator, "\n");
}

boost::json::value text_or_null(const std::optional<std::string>& text) {
  if (!text) return nullptr;
  return boost::json::string{*text};
}

boost::json::array changes_as_json(const roster::vm_plan& vm) {
  boost::json::array changes;
  for (const roster::metadata_change& each : vm.changes) {
    changes.emplace_back(boost::json::object{{"key", each.key},
                                             {"before", text_or_null(each.before)},
                                             {"after", text_or_null(each.after)}});
  }
  return changes;
}

}  // namespace

roster::world_size_report foresee(const roster::world_size_plan& plan) {
  roster::world_size_report report;
  for (const roster::vm_plan& vm : plan.vms) {
    const auto at_best = vm.changes.empty() ? vm_outcome::unchanged : vm_outcome::updated;
    report.vms.push_back({vm.refusal ? vm_outcome::failed : at_best, vm.refusal});
  }
  return report;
}

std::string render_world_size_table(const world_size_output& output) {
  std::size_t name_width = 2;
  for (const auto& vm : output.plan.vms) name_width = std::max(name_width, vm.name.size());
  const auto row = [name_width](std::string rank, std::string name, std::string_view outcome) {
    rank.resize(std::max<std::size_t>(rank.size(), 4), ' ');
    name.resize(name_width, ' ');
    return cat(rank, "  ", name, "  ", outcome, "\n");
  };
  std::string table = row("RANK", "VM", "RESULT");
  for (std::size_t i = 0; i < output.plan.vms.size(); ++i) {
    const roster::vm_plan& vm = output.plan.vms[i];
    const auto& [outcome, failure] = output.report.vms[i];
    std::string said = outcome_word(outcome, output.dry_run);
    if (failure) said = cat(paint(colour::red, said), ": ", failure->message());
    table += row(vm.rank ? cat(*vm.rank) : "-", vm.name, said);
    if (!output.dry_run) continue;
    for (const roster::metadata_change& each : vm.changes) table += describe_key_change(each);
  }
  return table + summarise_outcomes(output);
}

std::string render_world_size_json(const world_size_output& output) {
  const roster::world_size_plan& plan = output.plan;
  boost::json::object root{{"project", plan.project}, {"dry_run", output.dry_run}};
  if (!plan.coordinator.empty()) {
    root["world_size"] = plan.vms.size();
    root["coordinator"] = plan.coordinator;
  }
  if (!output.report.backup_path.empty()) root["backup"] = output.report.backup_path;
  auto& vms = root["vms"].emplace_array();
  for (std::size_t i = 0; i < plan.vms.size(); ++i) {
    const roster::vm_plan& vm = plan.vms[i];
    const auto& [outcome, failure] = output.report.vms[i];
    boost::json::object entry{{"name", vm.name}, {"zone", vm.zone}};
    if (vm.rank) entry["rank"] = *vm.rank;
    entry["result"] = outcome_word(outcome, output.dry_run);
    if (failure) entry["reason"] = failure->message();
    if (output.dry_run) entry["changes"] = changes_as_json(vm);
    vms.emplace_back(std::move(entry));
  }
  return boost::json::serialize(root) + "\n";
}

}  // namespace cli
