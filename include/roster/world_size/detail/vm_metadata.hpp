#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <roster/google/detail/compute/instance_fetcher.hpp>
#include <roster/google/detail/compute/vm_address.hpp>
#include <roster/world_size/plan.hpp>

// Reading and merging VMs' metadata.
namespace roster::detail {

inline constexpr const char* vm_metadata_fields = "name,id,metadata(fingerprint,items)";

/// Strict, because a write replaces every key: one that is misread here would be erased.
inline result<vm_plan> read_vm_metadata(const resource_ref& ref, const json_object& fields) {
  const json_object& metadata = json_child(fields, "metadata");
  vm_plan vm{ref.location, ref.name, json_digits(fields, "id")};
  vm.metadata.fingerprint = json_text(metadata, "fingerprint");
  const auto* items = metadata.if_contains("items");
  bool sound =
      !vm.id.empty() && !vm.metadata.fingerprint.empty() && (items == nullptr || items->is_array());
  for (const auto& each : json_list(metadata, "items")) {
    const json_object& item = json_child(each);
    const auto* value = item.if_contains("value");
    sound = sound && !json_text(item, "key").empty() &&
            (value == nullptr || value->is_string() || value->is_null());
    vm.metadata.items.emplace_back(json_text(item, "key"), json_text(item, "value"));
  }
  if (sound) return vm;
  return fail(errc::bad_reply, "the VM ", ref.name,
              " came without its id, its metadata's fingerprint or well-formed items");
}

/// `metadata` with `changes` made, if Compute Engine would take that much.
inline result<metadata_snapshot> merged(metadata_snapshot metadata,
                                        const std::vector<metadata_change>& changes) {
  auto& items = metadata.items;
  for (const metadata_change& change : changes) {
    const auto held = std::find_if(items.begin(), items.end(), [&change](const auto& item) {
      return item.first == change.key;
    });
    if (held == items.end()) {
      if (change.after) items.emplace_back(change.key, *change.after);
    } else if (change.after) {
      held->second = *change.after;
    } else {
      items.erase(held);
    }
  }
  constexpr std::size_t limit = std::size_t{512} << 10U;
  std::size_t total = 0;
  for (const auto& [key, value] : items) total += key.size() + value.size();
  if (total < limit) return metadata;
  return fail(errc::limit_exceeded, "its metadata would take ", total,
              " bytes, and must stay under ", limit);
}

struct fetched_vm {
  vm_plan plan;
  result<std::string> host;
};
using fetched_vms = std::map<resource_ref, fetched_vm>;

/// Those of `wanted` that exist. `add_more` may add calls to run beside the fetch.
template <class AddMore>
result<fetched_vms> fetch_vm_metadata(api_client& api, const std::string& project,
                                      const std::vector<resource_ref>& wanted, const context& ctx,
                                      AddMore add_more) {
  constexpr auto internal = google::address_kind::internal;
  fetched_vms found;
  const auto take = [&found](const resource_ref& ref, const json_object& fields) -> result<void> {
    auto vm = read_vm_metadata(ref, fields);
    if (!vm) return vm.error();
    found.insert_or_assign(ref, fetched_vm{std::move(*vm), vm_host(ref, fields, 0, internal)});
    return {};
  };
  // A full page of large scripts is past the limit on a reply. Ten VMs fit, whatever they hold.
  constexpr std::size_t safe_page = 10;
  for (std::size_t page = compute_page_size;; page = std::max(page / 8, safe_page)) {
    http_batch calls = api.new_batch(ctx);
    instance_fetcher fetcher{
        api, calls, project, cat(vm_metadata_fields, ",", address_fields(internal)), take, page};
    if (auto asked = fetcher.want(wanted, false); !asked) return asked.error();
    add_more(calls);
    const auto ran = calls.run();
    if (ran) return found;
    if (ran.error().code() != errc::limit_exceeded || page == safe_page) return ran.error();
    ctx.log(log_level::debug, cat(ran.error().message(), "; asking for shorter pages"));
  }
}

inline result<fetched_vms> fetch_vm_metadata(api_client& api, const std::string& project,
                                             const std::vector<resource_ref>& wanted,
                                             const context& ctx) {
  return fetch_vm_metadata(api, project, wanted, ctx, [](http_batch&) {});
}

}  // namespace roster::detail
