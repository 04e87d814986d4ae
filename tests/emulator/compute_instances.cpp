#include <algorithm>
#include <limits>

#include "access.hpp"
#include "compute.hpp"
#include "filter.hpp"
#include "pager.hpp"

namespace roster_emulator {
namespace {

/// One page of VMs, over one zone or several. Its keys are `ZONE/NAME`, or `ZONE/AGE`.
class instance_listing {
 public:
  /// `mask` is that of one VM, or null.
  instance_listing(const compute_call& call, const field_mask* mask)
      : call_{call}, mask_{mask}, page_{call.state, call.in, "maxResults"} {
    static const field_mask schema{instance_fields};
    filter_ = parse_filter(call.in.parameter("filter"), schema);
    const auto order = call.in.parameter("orderBy");
    newest_first_ = order == "creationTimestamp desc";
    if (!order.empty() && (filter_.present || (order != "name" && !newest_first_))) {
      refuse_invalid("orderBy", order, "Only name or creationTimestamp desc, and no filter.");
    }
  }

  json::array items_of(const std::string& zone) {
    json::array items;
    const auto stem = zone + '/';
    std::string_view after = page_.after();
    if (!consume(after, stem)) {
      if (after > stem) return items;
      after = {};
    }
    const auto add = [&](const std::string& key, const vm& found) {
      if (key == after) return true;
      if (!page_.take(stem + key)) return false;
      if (mask_) items.push_back(mask_->select(instance_document(call_.state, found)));
      return true;
    };
    const auto& vms = call_.state.zones.at(zone);
    count_discarded(vms);
    if (newest_first_) {
      by_age(vms, std::string{after}, add);
    } else {
      by_name(vms, std::string{after}, add);
    }
    return items;
  }

  void finish(json::object& page) const {
    if (discarded_ > 10000 && !spend(call_.state, call_.state.filtered_lists, discarded_ / 10000)) {
      refuse_over_quota(call_, "filtered_list_cost_overhead");
    }
    page_.finish(page);
  }

 private:
  using visitor = std::function<bool(const std::string& key, const vm&)>;

  void by_name(const vms_by_name& vms, const std::string& from, const visitor& visit) const {
    const auto& prefix = filter_.name_prefix;
    for (auto at = vms.lower_bound(std::max(from, prefix));
         at != vms.end() && starts_with(at->first, prefix); ++at) {
      const auto& next = at->second;
      const auto document = [&]() -> auto& {
        return instance_document(call_.state, next);
      };
      if (!next.created || !filter_.matches({next.name, next.status, document})) continue;
      if (!visit(next.name, next)) return;
    }
  }

  static void by_age(const vms_by_name& vms, const std::string& from, const visitor& visit) {
    std::map<std::string, const vm*> sorted;
    for (const auto& entry : vms) {
      const auto age = std::numeric_limits<std::uint64_t>::max() - entry.second.id;
      if (entry.second.created) sorted[std::to_string(age)] = &entry.second;
    }
    for (auto at = sorted.lower_bound(from); at != sorted.end(); ++at) {
      if (!visit(at->first, *at->second)) return;
    }
  }

  void count_discarded(const vms_by_name& vms) {
    if (!filter_.present || call_.state.filtered_lists.limit < 0) return;
    discarded_ += static_cast<long long>(vms.size());
    by_name(vms, "", [&](const std::string&, const vm&) {
      --discarded_;
      return true;
    });
  }

  const compute_call& call_;
  const field_mask* mask_;
  pager page_;
  filter filter_;
  bool newest_first_ = false;
  long long discarded_ = 0;
};

json::object list_envelope(const compute_call& call, const char* kind, const std::string& path) {
  return {{"kind", kind},
          {"id", "projects/" + call.state.project + path},
          {"selfLink", project_link(call.state) + path}};
}

const field_mask* mask_below(const field_mask* mask, std::string_view name) {
  return mask ? mask->find(name) : nullptr;
}

}  // namespace

json::value get_instance(const compute_call& call) {
  return call.mask.select(instance_document(call.state, call.instance()));
}

json::value list_instances(const compute_call& call) {
  instance_listing listing{call, call.mask.find("items")};
  auto page = list_envelope(call, "compute#instanceList", "/zones/" + call.location + "/instances");
  if (auto items = listing.items_of(call.location); !items.empty())
    page["items"] = std::move(items);
  listing.finish(page);
  return page;
}

json::value list_aggregated(const compute_call& call) {
  instance_listing listing{call, mask_below(mask_below(call.mask.find("items"), "*"), "instances")};
  auto page = list_envelope(call, "compute#instanceAggregatedList", "/aggregated/instances");
  json::object scopes;
  json::array unreachables;
  for (const auto& zone : call.state.zones) {
    const auto scope = "zones/" + zone.first;
    if (contains(call.state.unreachable, zone.first)) {
      unreachables.emplace_back(scope);
    } else if (auto items = listing.items_of(zone.first); !items.empty()) {
      scopes[scope].emplace_object()["instances"] = std::move(items);
    } else {
      scopes[scope].emplace_object()["warning"] = {
          {"code", "NO_RESULTS_ON_PAGE"},
          {"message", "There are no results for scope '" + scope + "' on this page."},
          {"data", array_of({{"key", "scope"}, {"value", scope}})}};
    }
  }
  page["items"] = std::move(scopes);
  if (!unreachables.empty()) {
    if (!contains({"true", "True"}, call.in.parameter("returnPartialSuccess"))) {
      throw refusal{api_error(503, "backendError", "A zone is unavailable.")};
    }
    page["unreachables"] = std::move(unreachables);
  }
  listing.finish(page);
  return page;
}

}  // namespace roster_emulator
