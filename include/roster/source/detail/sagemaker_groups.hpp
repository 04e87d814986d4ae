#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/format/detail/json_tree.hpp>

namespace roster::detail {

inline std::vector<std::string> texts_of(const json_node& list) {
  std::vector<std::string> texts;
  for (const json_node& each : list.children) texts.push_back(each.text);
  return texts;
}

inline result<json_node> json_variable(const context& ctx, const char* name) {
  auto root = parse_json_tree(ctx.env(name).value_or("[]"));
  if (!root) return root.error().within(name);
  return root;
}

/// In a SageMaker job with several kinds of instance, the hosts of the groups that train together.
/// None if all hosts do.
inline result<std::vector<std::string>> distribution_hosts(const context& ctx) {
  std::vector<std::string> hosts;
  if (to_lower(ctx.env("SM_IS_HETERO").value_or("")) != "true") return hosts;
  const auto chosen = json_variable(ctx, "SM_DISTRIBUTION_INSTANCE_GROUPS");
  const auto all = json_variable(ctx, "SM_INSTANCE_GROUPS");
  const auto groups = json_variable(ctx, "SM_INSTANCE_GROUPS_DICT");
  for (const auto* each : {&chosen, &all, &groups}) {
    if (!*each) return each->error();
  }
  // SageMaker's own launcher takes the groups in the job's order.
  std::vector<std::string> names = texts_of(*chosen);
  const std::vector<std::string> order = texts_of(*all);
  std::stable_sort(names.begin(), names.end(), [&order](const auto& a, const auto& b) {
    return std::find(order.begin(), order.end(), a) < std::find(order.begin(), order.end(), b);
  });
  for (const std::string& name : names) {
    const json_node* group = groups->find(name);
    const json_node* own = group != nullptr ? group->find("hosts") : nullptr;
    if (own == nullptr || own->children.empty()) {
      return fail(errc::conflict, "SM_DISTRIBUTION_INSTANCE_GROUPS names the group ", quote(name),
                  ", for which SM_INSTANCE_GROUPS_DICT has no hosts");
    }
    for (std::string& host : texts_of(*own)) hosts.push_back(std::move(host));
  }
  return hosts;
}

}  // namespace roster::detail
