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
  std::string other_nodes{};  // Set if it only has the name of the node sought: those it asks for.

  bool may_make_nodes() const {
    return state != "FAILED" && state != "DELETING" && state != "SUSPENDING" &&
           state != "SUSPENDED";
  }
};

/// The slices of one request are PREFIX-0, PREFIX-1 and so on.
inline std::string_view slice_prefix(const json_object& fields, const json_object& slices) {
  const std::string_view prefix = json_text(slices, "nodeIdPrefix");
  return prefix.empty() ? last_segment(json_text(fields, "name")) : prefix;
}

/// Whether the queued resource `fields` asks for a node of this name.
inline bool asks_for_node(const json_object& fields, std::string_view node) {
  for (const auto& each : json_list(json_child(fields, "tpu"), "nodeSpec")) {
    if (json_text(json_child(each), "nodeId") == node) return true;
    const json_object& slices = json_child(json_child(each), "multisliceParams");
    std::string_view rest = node;
    if (!consume(rest, cat(slice_prefix(fields, slices), "-"))) continue;
    const auto number = parse_index(rest);
    if (number && *number < json_count(slices, "nodeCount").value_or(0)) return true;
  }
  return false;
}

/// Such as `oak, elm-0 to elm-3`.
inline std::string nodes_asked_for(const json_object& fields) {
  short_list nodes;
  for (const auto& each : json_list(json_child(fields, "tpu"), "nodeSpec")) {
    const json_object& slices = json_child(json_child(each), "multisliceParams");
    std::string name{json_text(json_child(each), "nodeId")};
    if (const auto count = json_count(slices, "nodeCount").value_or(0); count > 0) {
      const std::string_view prefix = slice_prefix(fields, slices);
      name = cat(prefix, "-0 to ", prefix, "-", count - 1);
    }
    nodes.add(name.empty() ? "one that Google names" : printable(std::move(name)));
  }
  return nodes.str();
}

/// The queued resource that asks for `node`, else the one of that name, if any. A new request goes
/// before one that has ended.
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
      const std::string_view name = last_segment(json_text(fields, "name"));
      const bool asks = asks_for_node(fields, node);
      if (!asks && (found || name != node)) continue;
      found = {printable(std::string{name}),
               printable(std::string{json_text(json_child(fields, "state"), "state")}),
               asks ? "" : nodes_asked_for(fields)};
      if (asks && found->may_make_nodes()) return false;
    }
    return true;
  };
  http_batch calls = api.new_batch(ctx);
  api.add_listing(calls, std::move(listing), "queuedResources", on_page);
  if (auto ran = calls.run(); !ran) return ran.error();
  return found;
}

}  // namespace roster::detail
