#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <roster/format/detail/json_value.hpp>
#include <roster/printable.hpp>

namespace roster::detail {

/// The fields of a VM that `vm_topology` reads.
inline constexpr std::string_view topology_fields =
    "resourceStatus(physicalHost,physicalHostTopology)";

/// A VM's cluster, block, sub-block and host, as far as Compute tells them.
inline std::vector<std::string> vm_topology(const json_object& fields) {
  std::vector<std::string> levels;
  const auto add = [&levels](std::string_view id) {
    if (!id.empty()) levels.push_back(printable(std::string{id}));
  };
  const json_object& status = json_child(fields, "resourceStatus");
  // Google's reference and its guide spell the sub-block differently.
  for (const char* level : {"cluster", "block", "subblock", "subBlock", "host"}) {
    add(json_text(json_child(status, "physicalHostTopology"), level));
  }
  if (!levels.empty()) return levels;
  for (std::string_view path = json_text(status, "physicalHost"); !path.empty();) {
    add(take_field(path, "/"));
  }
  return levels;
}

}  // namespace roster::detail
