#include "compute.hpp"

#include <algorithm>

#include "access.hpp"
#include "services.hpp"

namespace roster_emulator {
namespace {

struct compute_method {
  std::string verb;
  std::string path;  ///< After the project and the location; `*` is the name.
  strings scopes_of_location;
  strings permissions;
  field_mask schema;
  json::value (*serve)(const compute_call&);
};

field_mask page_of(const std::string& items) {
  return field_mask{"kind,id,selfLink,nextPageToken,warning," + items};
}

const std::vector<compute_method>& compute_methods() {
  const auto list = [](const char* key, const char* fields) {
    return std::string{key} + '(' + fields + ')';
  };
  // clang-format off
  static const std::vector<compute_method> methods{
      {"GET", "instances/*", {"zones"}, {"instances.get"},
       field_mask{instance_fields}, get_instance},
      {"GET", "instances", {"zones"}, {"instances.list"},
       page_of(list("items", instance_fields)), list_instances},
      {"GET", "instances", {"aggregated"}, {"instances.list"},
       page_of("unreachables,items/*/warning," + list("items/*/instances", instance_fields)),
       list_aggregated},
      {"GET", "instanceGroups/*", {"zones", "regions"}, {"instanceGroups.get"},
       field_mask{group_fields}, get_group},
      {"POST", "instanceGroups/*/listInstances", {"zones", "regions"},
       {"instanceGroups.list", "instanceGroups.get"},
       page_of(list("items", member_fields)), list_members},
      {"GET", "instanceGroupManagers/*", {"zones", "regions"}, {"instanceGroupManagers.get"},
       field_mask{manager_fields}, get_manager},
      {"POST", "instanceGroupManagers/*/listManagedInstances", {"zones", "regions"},
       {"instanceGroupManagers.list", "instanceGroupManagers.get"},
       field_mask{"nextPageToken," + list("managedInstances", managed_instance_fields)},
       list_managed},
      {"POST", "instances/*/setMetadata", {"zones"}, {"instances.setMetadata"},
       field_mask{operation_fields}, set_metadata},
      {"GET", "operations/*", {"zones"}, {"zoneOperations.get"},
       field_mask{operation_fields}, poll_operation},
      {"POST", "operations/*/wait", {"zones"}, {"zoneOperations.get"},
       field_mask{operation_fields}, poll_operation}};
  // clang-format on
  return methods;
}

struct compute_path {
  std::string project, scope, location, name, shape;
};

compute_path parse_compute_path(const std::string& path) {
  const auto parts = split(path, '/');  // "", compute, v1, projects, P, zones, Z, ...
  if (parts.size() < 7 || parts[3] != "projects") throw refusal{html_error(404)};
  compute_path parsed{parts[4], parts[5], "", "", ""};
  std::size_t at = 6;
  if (parsed.scope != "aggregated") parsed.location = parts[at++];
  if (at < parts.size()) parsed.shape = parts[at++];
  if (at < parts.size()) {
    parsed.name = parts[at++];
    parsed.shape += "/*";
    if (!is_resource_name(parsed.name) && !to_integer(parsed.name)) {
      refuse_invalid("name", parsed.name, "Must be a match of regex '[a-z]([-a-z0-9]*[a-z0-9])?'");
    }
  }
  while (at < parts.size()) parsed.shape += '/' + parts[at++];
  return parsed;
}

const compute_method& find_method(const request& in, const compute_path& path) {
  for (const auto& method : compute_methods()) {
    if (method.verb == in.method && method.path == path.shape &&
        contains(method.scopes_of_location, path.scope)) {
      return method;
    }
  }
  throw refusal{html_error(404)};
}

void check_place(const world& state, const compute_path& path) {
  if (!state.is_project(path.project)) refuse_not_found("projects/" + path.project);
  if (path.scope == "aggregated") return;
  const bool zonal = path.scope == "zones";
  if (std::none_of(state.zones.begin(), state.zones.end(), [&](const auto& zone) {
        return path.location == (zonal ? zone.first : region_of(zone.first));
      })) {
    refuse_invalid(zonal ? "zone" : "region", path.location, "Unknown location.");
  }
  if (contains(state.unreachable, path.location)) {
    throw refusal{api_error(503, "backendError", "The zone is unavailable.")};
  }
}

}  // namespace

std::string compute_call::resource(const std::string& collection) const {
  return "projects/" + state.project + (location.empty() ? "" : '/' + location_path(location)) +
         '/' + collection + (name.empty() ? "" : '/' + name);
}

vm& compute_call::instance() const {
  auto* found = state.find_vm(location, name);
  if (!found || !found->created) refuse_not_found(resource("instances"));
  return *found;
}

void refuse_over_quota(const compute_call& call, const std::string& metric) {
  const auto name =
      "compute.googleapis.com/" + metric + (call.location.empty() ? "" : "_per_region");
  const auto consumer = "projects/" + std::to_string(call.state.project_number);
  throw refusal{api_error(403, "rateLimitExceeded",
                          "Quota exceeded for quota metric '" + name + "' of " + consumer + '.',
                          error_info("RATE_LIMIT_EXCEEDED", {{"service", "compute.googleapis.com"},
                                                             {"quota_metric", name},
                                                             {"consumer", consumer}}))};
}

reply serve_compute(world& state, const request& in) {
  const auto path = parse_compute_path(in.path);
  const auto& method = find_method(in, path);
  const bool writes = method.serve == set_metadata;
  strings scopes{"cloud-platform", "compute"};
  if (!writes) scopes.emplace_back("compute.readonly");
  compute_call call{state,         in,        authenticate(state, in, "compute", scopes),
                    path.location, path.name, mask_of(in, method.schema)};
  check_place(state, path);
  if (in.parameter("quotaUser").size() > 40) refuse_invalid("quotaUser", in.parameter("quotaUser"));
  if (!spend(state, state.requests, 1)) refuse_over_quota(call, writes ? "writes" : "reads");
  for (const auto& permission : method.permissions) {
    if (!is_denied(state, call.caller, "compute." + permission)) continue;
    throw refusal{api_error(403, "forbidden",
                            "Required 'compute." + permission + "' permission for '" +
                                call.resource(split(path.shape, '/').front()) + "'")};
  }
  return masked_reply(in, call.mask, method.serve(call));
}

}  // namespace roster_emulator
