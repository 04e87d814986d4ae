#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <roster/detail/topology.hpp>
#include <roster/google/detail/compute/group_counter.hpp>
#include <roster/google/detail/compute/group_locator.hpp>
#include <roster/google/detail/compute/groups.hpp>
#include <roster/google/detail/compute/instance_fetcher.hpp>
#include <roster/google/detail/compute/vm_address.hpp>
#include <roster/google/detail/compute/vm_topology.hpp>
#include <roster/google/detail/vm_notices.hpp>
#include <roster/listing.hpp>

namespace roster::detail {

/// The GCE policy, apart from its transport's and token source's types.
class gce_group {
 public:
  gce_group(gce_options options, net::any_transport transport, google::any_tokens tokens)
      : options_{std::move(options)},
        api_{compute_service, google::scopes::compute_read_only, options_.client,
             std::move(transport), std::move(tokens)} {}

  result<resolution> resolve(const context& ctx) {
    if (auto located = locate(ctx); !located) return located.error();
    std::optional<managed_view> managed =
        ctx.waiting() ? counter_.take_recent_view() : std::nullopt;
    auto vms = fetch_vms(managed, ctx);
    if (!vms) return vms.error();
    if (group_->through && vms->count({{}, self_->zone, self_->name}) == 0) {
      return fail(errc::not_found, "the VM ", self_->name, " was made by the group ",
                  group_->ref.name, " but is not in it now")
          .with_hint("name the group to resolve it anyway");
    }
    auto found = assemble(*vms, managed);
    if (found) warn_of_missing_topology(*found, options_.order, ctx);
    return found;
  }

  result<headcount> count(const context& ctx) {
    if (auto located = locate(ctx); !located) return located.error();
    return counter_.count(api_, *group_, options_.job, ctx);
  }

  notice_reader notices() const { return vm_notices::reader_beside(api_.transport()); }

 private:
  struct vm_state {
    std::string status;
    std::uint16_t port = 0;
    std::string id{};
    std::string address{};  // Set for members alone.
    std::vector<std::string> topology{};
  };
  using vm_map = std::map<resource_ref, vm_state>;

  result<void> locate(const context& ctx) {
    if (group_) return {};
    if (options_.port == 0 && options_.named_port.empty()) return bad_port("0");
    auto located = locate_group(api_, options_, ctx);
    if (!located) return located.error();
    group_ = std::move(*located);
    self_ = group_->through;
    return {};
  }

  // Runs alongside the listing, so that it costs no extra round trip. The list is complete without
  // it.
  void ask_identity(http_batch& calls) {
    if (self_ || !expects_metadata_server(calls.ctx())) return;
    net::call wanted =
        metadata_call(vm_identity_path, calls.ctx(), [this, &calls](result<std::string> reply) {
          auto self = reply ? parse_vm_identity(*reply) : reply.error();
          if (self) {
            self_ = std::move(*self);
          } else {
            const bool off_gce = self.error().code() == errc::absent;
            calls.ctx().log(off_gce ? log_level::debug : log_level::warning,
                            self.error().message());
          }
          return result<void>{};
        });
    wanted.max_attempts = 6;
    wanted.attempt_timeout = std::min<clock::duration>(
        std::chrono::seconds{2}, time_left(clock::now(), calls.ctx().deadline()) / 12);
    calls.add(std::move(wanted));
  }

  result<void> record(vm_map& vms, const resource_ref& ref, const json_object& fields) const {
    auto& [vm, state] = *vms.find(ref);
    // It may have stopped since the group was listed.
    if (const auto status = json_text(fields, "status"); !status.empty()) state.status = status;
    if (state.status != vm_running) return {};
    auto host = vm_host(vm, fields, options_.nic, options_.address);
    if (!host) return host.error();
    state.id = json_digits(fields, "id");
    state.address = to_string(address{std::move(*host), state.port});
    state.topology = vm_topology(fields);
    return {};
  }

  std::string wanted_fields() const {
    const std::string fields = cat("name,id,status,", address_fields(options_.address));
    return options_.order == member_order::topology ? cat(fields, ",", topology_fields) : fields;
  }

  // Fills in `managed`, unless it is known already.
  result<vm_map> fetch_vms(std::optional<managed_view>& managed, const context& ctx) {
    vm_map vms;
    http_batch calls = api_.new_batch(ctx);
    instance_fetcher fetcher{
        api_, calls, group_->ref.project, wanted_fields(),
        [&](const resource_ref& vm, const json_object& fields) { return record(vms, vm, fields); }};
    const auto take = [&](std::vector<group_member> page, bool more) {
      std::vector<resource_ref> wanted;
      for (group_member& each : page) {
        const std::uint16_t port = each.named_port != 0 ? each.named_port : options_.port;
        const bool added = vms.emplace(each.vm, vm_state{each.status, port}).second;
        if (added && each.status == vm_running) wanted.push_back(std::move(each.vm));
      }
      return fetcher.want(wanted, more);
    };
    // The manager knows the members better than the group's listing does, but not their ports.
    const auto take_ports = [&](std::vector<group_member> page, bool more) {
      const auto is_stranger = [&managed](const group_member& each) {
        return managed && managed->states.count(each.vm) == 0;
      };
      page.erase(std::remove_if(page.begin(), page.end(), is_stranger), page.end());
      return take(std::move(page), more);
    };
    const auto take_all_but_members = [&](std::vector<group_member> page, bool more) {
      const auto runs = [](const group_member& each) { return each.status == vm_running; };
      page.erase(std::remove_if(page.begin(), page.end(), runs), page.end());
      if (!more) list_group(api_, calls, group_->ref, options_.named_port, take_ports);
      return take(std::move(page), true);
    };
    const members_handler on_page =
        options_.named_port.empty() ? members_handler{take} : members_handler{take_all_but_members};
    if (managed) {
      std::vector<group_member> known;
      for (const auto& [vm, state] : managed->states) known.push_back({vm, state});
      if (auto taken = on_page(std::move(known), false); !taken) return taken.error();
    } else {
      counter_.list(api_, calls, *group_, managed, on_page);
    }
    ask_identity(calls);
    if (auto ran = calls.run(); !ran) return ran.error();
    return vms;
  }

  bool is_self(const resource_ref& vm, const vm_state& state) const {
    // The id distinguishes this VM from one of the same name in another project.
    return self_ && vm.name == self_->name && vm.location == self_->zone &&
           (state.id.empty() || self_->id.empty() || state.id == self_->id);
  }

  std::string explain_absence(const vm_map& vms) const {
    const auto own = vms.find({{}, self_->zone, self_->name});
    const bool listed = own != vms.end() && own->second.status != vm_running;
    return cat("this VM, ", self_->name, ", is ", listed ? own->second.status : "not",
               " in the group ", group_->ref.name, listed ? ", so it is not a member now" : "");
  }

  result<resolution> assemble(const vm_map& vms, const std::optional<managed_view>& managed) const {
    const resource_ref& ref = group_->ref;
    listing members{cat("the instance group ", ref.project, "/", ref.location, "/", ref.name)};
    members.add_job(options_.job);
    if (managed) members.expect(options_.job, managed->planned);
    for (const auto& [vm, state] : vms) {
      if (state.address.empty()) {
        members.add_pending(vm.name, state.status == vm_running ? "DELETED" : state.status);
      } else {
        members.add({state.address, vm.name, vm.location, is_self(vm, state), options_.job,
                     std::nullopt, state.topology});
      }
    }
    auto found = members.finish(options_.order);
    if (!found) return found;
    if (self_ && found->self_candidates().empty()) found->set_exclusion(explain_absence(vms));
    found->set_rpc_layer("grpc");
    found->set_open_ended(!managed);
    return found;
  }

  gce_options options_;
  api_client api_;
  std::optional<located_group> group_;
  std::optional<vm_identity> self_;
  group_counter counter_;
};

}  // namespace roster::detail
