#pragma once

#include "field_mask.hpp"
#include "world.hpp"

namespace roster_emulator {

/// A Compute request that has passed the checks of token, project, location and quota.
struct compute_call {
  world& state;
  const request& in;
  grant caller;
  std::string location;  ///< Empty in a call on the whole project.
  std::string name;      ///< Empty in a call on a collection.
  field_mask mask;

  /// `projects/P/zones/Z/COLLECTION/NAME`, as errors name it.
  std::string resource(const std::string& collection) const;
  /// The VM called `name`, or a refusal.
  vm& instance() const;
};

/// The start of the links in replies.
std::string project_link(const world& state);
std::string instance_link(const world& state, const vm& of);
const json::value& instance_document(const world& state, const vm& of);
std::string metadata_fingerprint(const vm& of);
[[noreturn]] void refuse_over_quota(const compute_call& call, const std::string& metric);

/// The fields of each resource, in the syntax of a mask.
extern const char* const instance_fields;
extern const char* const member_fields;
extern const char* const managed_instance_fields;
extern const char* const group_fields;
extern const char* const manager_fields;
extern const char* const operation_fields;

json::value get_instance(const compute_call& call);
json::value list_instances(const compute_call& call);
json::value list_aggregated(const compute_call& call);
json::value get_group(const compute_call& call);
json::value list_members(const compute_call& call);
json::value get_manager(const compute_call& call);
json::value list_managed(const compute_call& call);
json::value set_metadata(const compute_call& call);
json::value poll_operation(const compute_call& call);

}  // namespace roster_emulator
