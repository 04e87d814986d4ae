#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/google/detail/api_client.hpp>

// A queued resource is a request for TPUs. Its nodes do not exist until it has been granted.
namespace roster::detail {

struct queued_resource {
  std::string name;
  std::string state;

  bool may_make_nodes() const {
    return state != "FAILED" && state != "DELETING" && state != "SUSPENDING" &&
           state != "SUSPENDED";
  }
};

/// Whether the queued resource `fields` asks for a node of this name.
inline bool asks_for_node(const json_object& fields, std::string_view node) {
  const std::string_view own_name = last_segment(json_text(fields, "name"));
  for (const auto& each : json_list(json_child(fields, "tpu"), "nodeSpec")) {
    if (json_text(json_child(each), "nodeId") == node) return true;
    // The slices of one request are PREFIX-0, PREFIX-1 and so on.
    const json_object& slices = json_child(json_child(each), "multisliceParams");
    const std::string_view prefix = json_text(slices, "nodeIdPrefix");
    std::string_view rest = node;
    if (!consume(rest, cat(prefix.empty() ? own_name : prefix, "-"))) continue;
    const auto number = parse_index(rest);
    if (number && *number < json_count(slices, "nodeCount").value_or(0)) return true;
  }
  return false;
}

/// The queued resource that asks for `node`, if any. A new request goes before one that has ended.
inline result<std::optional<queued_resource>> find_queued_resource(api_client& api,
                                                                   api_request listing,
                                                                   std::string_view node,
                                                                   const context& ctx) {
  std::optional<queued_resource> found;
  listing.query = {{"fields",
                    "nextPageToken,queuedResources(name,state/state,"
                    "tpu/nodeSpec(nodeId,multisliceParams))"}};
  const auto on_page = [&](result<api_page> page) -> result<bool> {
    if (!page) return page.error();
    for (const auto& each : json_list(page->body, "queuedResources")) {
      const json_object& fields = json_child(each);
      if (!asks_for_node(fields, node)) continue;
      found = {printable(std::string{last_segment(json_text(fields, "name"))}),
               printable(std::string{json_text(json_child(fields, "state"), "state")})};
      if (found->may_make_nodes()) return false;
    }
    return true;
  };
  net::batch calls = api.new_batch(ctx);
  api.add_listing(calls, std::move(listing), "queuedResources", on_page);
  if (auto ran = calls.run(); !ran) return ran.error();
  return found;
}

}  // namespace roster::detail
