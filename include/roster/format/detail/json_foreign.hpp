#pragma once

#include <string_view>

#include <roster/format/detail/json_tree.hpp>

// JSON that other programs print about machines. It is not a cluster, so the error names it and
// says how to convert it.
namespace roster::detail {

inline result<void> refuse_foreign_json(const json_node& root) {
  const auto refuse = [](std::string_view what, std::string_view way) {
    return invalid("it is JSON, but looks like ", what, " and not like a cluster").with_hint(way);
  };
  // A job may have any name, but holds only addresses.
  const auto holds_objects = [](const json_node* node) {
    return node != nullptr && !node->children.empty() &&
           node->children.front().kind == json_node::type::object;
  };
  if (holds_objects(root.find("Reservations"))) {
    return refuse("the output of aws ec2 describe-instances",
                  "convert it with: jq '[.Reservations[].Instances[].PrivateIpAddress]'");
  }
  if (holds_objects(root.find("items")) && root.find("apiVersion") != nullptr) {
    return refuse("the output of kubectl get",
                  cat("use ", option_name{"roster::kubernetes"},
                      ", or convert it with: jq '[.items[].status.podIP]'"));
  }
  if (holds_objects(root.find("_meta"))) {
    return refuse("an Ansible inventory", "convert it with: jq .GROUP.hosts");
  }
  if (!holds_objects(&root)) return {};
  const json_node& first = root.children.front();
  if (root.kind == json_node::type::object) {
    if (first.find("value") == nullptr || first.find("sensitive") == nullptr) return {};
    return refuse("the output of terraform output -json",
                  "name the output, as in: terraform output -json NAME");
  }
  if (first.find("networkInterfaces") != nullptr || first.find("selfLink") != nullptr ||
      first.find("instanceStatus") != nullptr) {
    return refuse("a list of VMs from gcloud",
                  cat("use ", option_name{"roster::gce"},
                      ", or convert it with: jq '[.[].networkInterfaces[0].networkIP]'"));
  }
  return refuse("a list of records", "pick the field that has the hosts, as in: jq '[.[].ip]'");
}

}  // namespace roster::detail
