#include "access.hpp"
#include "field_mask.hpp"
#include "pager.hpp"
#include "services.hpp"

namespace roster_emulator {
namespace {

constexpr const char* node_fields =
    "name,id,description,state,health,healthDescription,acceleratorType,acceleratorConfig,"
    "runtimeVersion,apiVersion,labels,metadata,tags,schedulingConfig,symptoms,multisliceNode,"
    "queuedResource,createTime,networkConfig,serviceAccount,cidrBlock,"
    "networkEndpoints(ipAddress,port,accessConfig(externalIp))";

std::string node_name(const world& state, std::string key) {
  return "projects/" + state.project + "/locations/" + key.replace(key.find('/'), 1, "/nodes/");
}

json::value node_document(const world& state, const std::string& key) {
  const auto found = state.tpus.find(key);
  if (found == state.tpus.end()) {
    throw refusal{rpc_error(404, "Resource '" + node_name(state, key) + "' was not found")};
  }
  auto node = found->second;
  node["name"] = node_name(state, key);
  return node;
}

json::value list_nodes(const world& state, const request& in, const std::string& zone) {
  pager page{state, in, "pageSize"};
  json::array nodes;
  for (auto at = state.tpus.upper_bound(page.after()); at != state.tpus.end(); ++at) {
    if (zone != "-" && !starts_with(at->first, zone + '/')) continue;
    if (!page.take(at->first)) break;
    nodes.push_back(node_document(state, at->first));
  }
  json::object listing;
  if (!nodes.empty()) listing["nodes"] = std::move(nodes);
  page.finish(listing);
  return listing;
}

constexpr const char* queued_resource_fields =
    "name,createTime,state(state,stateInitiator),"
    "tpu(nodeSpec(parent,nodeId,node,multisliceParams(nodeCount,nodeIdPrefix)))";

reply list_queued_resources(const world& state, const request& in, const std::string& zone) {
  pager page{state, in, "pageSize"};
  json::array entries;
  const auto& all = state.queued_resources;
  for (auto at = all.upper_bound(page.after()); at != all.end(); ++at) {
    std::string_view name = at->first;
    if (!consume(name, zone + '/')) continue;
    if (!page.take(at->first)) break;
    entries.emplace_back(at->second).get_object()["name"] = "projects/" + state.project +
                                                            "/locations/" + zone +
                                                            "/queuedResources/" + std::string{name};
  }
  json::object listing;
  if (!entries.empty()) listing["queuedResources"] = std::move(entries);
  page.finish(listing);
  const field_mask known{std::string{"nextPageToken,unreachable,queuedResources("} +
                         queued_resource_fields + ')'};
  return masked_reply(in, mask_of(in, known), std::move(listing));
}

}  // namespace

reply serve_tpu(world& state, const request& in) {
  const auto parts = split(in.path, '/');  // "", v2, projects, P, locations, Z, nodes, NAME
  const bool lists = parts.size() == 7;
  const bool queued = lists && parts[6] == "queuedResources";
  if (in.method != "GET" || (!lists && parts.size() != 8) || parts[4] != "locations" ||
      (parts[6] != "nodes" && !queued)) {
    return html_error(404);
  }
  const auto caller = authenticate(state, in, "tpu", {"cloud-platform"});
  const std::string permission = lists ? "tpu.nodes.list" : "tpu.nodes.get";
  if (!state.is_project(parts[3]) || is_denied(state, caller, permission)) {
    return rpc_error(403, "Permission '" + permission + "' denied on 'projects/" + parts[3] + "'",
                     error_info("IAM_PERMISSION_DENIED", {{"permission", permission}}));
  }
  if (!spend(state, state.requests, 1)) {
    return rpc_error(429, "Quota exceeded.", error_info("RATE_LIMIT_EXCEEDED"));
  }
  if (queued) return list_queued_resources(state, in, parts[5]);
  const std::string fields = node_fields;
  const auto mask =
      mask_of(in, field_mask{lists ? "nextPageToken,unreachable,nodes(" + fields + ')' : fields});
  return masked_reply(
      in, mask,
      lists ? list_nodes(state, in, parts[5]) : node_document(state, parts[5] + '/' + parts[7]));
}

}  // namespace roster_emulator
