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

#include <roster/detail/name_order.hpp>
#include <roster/format/detail/listing.hpp>
#include <roster/google/detail/groups.hpp>
#include <roster/google/detail/instance_fetcher.hpp>
#include <roster/google/detail/vm_address.hpp>
#include <roster/headcount.hpp>
#include <roster/source/detail/group_locator.hpp>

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
    // A wait ends with a count and then a resolve, which need not ask the manager again.
    std::optional<managed_view> managed = std::exchange(counted_, std::nullopt);
    if (!ctx.waiting()) {
      managed.reset();
    } else if (!managed || clock::now() - counted_at_ > std::chrono::seconds{1}) {
      auto asked = ask_manager(ctx);
      if (!asked) return asked.error();
      managed = std::move(*asked);
    }
    auto vms = fetch_vms(managed, ctx);
    if (!vms) return vms.error();
    if (group_->through && vms->count({{}, self_->zone, self_->name}) == 0) {
      return fail(errc::not_found, "the VM ", self_->name, " was made by the group ",
                  group_->ref.name, " but is not in it now; name the group to resolve it anyway");
    }
    auto found = assemble(*vms);
    if (found && managed) found->set_expected_sizes({{options_.job, managed->planned}});
    return found;
  }

  result<headcount> count(const context& ctx) {
    if (auto located = locate(ctx); !located) return located.error();
    auto managed = ask_manager(ctx);
    if (!managed) return managed.error();
    counted_ = std::move(*managed);
    counted_at_ = clock::now();
    if (counted_) return tally(counted_->states, counted_->planned);

    std::map<resource_ref, std::string> states;
    net::batch calls = api_.new_batch(ctx);
    list_group(api_, calls, group_->ref, {},
               [&states](std::vector<group_member> page, bool) -> result<void> {
                 for (group_member& each : page) {
                   states[std::move(each.vm)] = std::move(each.status);
                 }
                 return {};
               });
    if (auto ran = calls.run(); !ran) return ran.error();
    group_exists_ = true;
    return tally(states, std::nullopt);
  }

 private:
  struct vm_state {
    std::string status;
    std::uint16_t port = 0;
    std::string id{};
    std::string address{};  // Set for members alone.
  };
  using vm_map = std::map<resource_ref, vm_state>;

  static constexpr std::string_view running = "RUNNING";

  result<void> locate(const context& ctx) {
    if (group_) return {};
    if (options_.port == 0 && options_.named_port.empty()) return parse_port("0").error();
    auto located = locate_group(api_, options_, ctx);
    if (!located) return located.error();
    group_ = std::move(*located);
    self_ = group_->through;
    return {};
  }

  // Nothing for an unmanaged group, or one whose manager may not be asked.
  result<std::optional<managed_view>> ask_manager(const context& ctx) {
    if (unmanaged_ && group_exists_) return std::nullopt;
    auto view = list_managed(api_, group_->ref, ctx);
    if (!view) {
      const errc code = view.error().code();
      if (code != errc::not_found && code != errc::permission_denied) return view.error();
      if (code == errc::permission_denied || group_->through) size_hidden_ = view.error().message();
      ctx.log(log_level::debug, cat(view.error().message(), "; using the group's own listing"));
      unmanaged_ = true;
      return std::nullopt;
    }
    // The listing may lag behind a resize, or hold stopped VMs on standby, so a group that has come
    // to rest is held against its target. Until then the one call is enough.
    if (view->coming == 0) {
      const auto target = read_target_size(api_, group_->ref, ctx);
      if (!target && target.error().code() != errc::not_found) return target.error();
      view->planned = target.value_or(view->planned);
    }
    return std::move(*view);
  }

  headcount tally(const std::map<resource_ref, std::string>& states,
                  std::optional<std::size_t> expected) const {
    headcount count{{{options_.job, 0, expected}}, {}, 0, true, size_hidden_};
    hash digest;
    for (const auto& [vm, state] : states) {
      if (state == running) {
        ++count.jobs.front().ready;
        digest.add_text(vm.name);
      } else {
        count.pending.push_back({vm.name, state});
        if (state == "PENDING" || state == "PROVISIONING" || state == "STAGING") {
          ++count.jobs.front().starting;
        }
      }
    }
    count.digest = digest.value();
    return count;
  }

  // Beside the listing, so that it costs no round trip. The list is whole without it.
  void ask_identity(net::batch& calls) {
    if (self_ || !google::expects_metadata_server(calls.ctx())) return;
    net::call wanted = google::metadata_call(
        google::vm_identity_path, calls.ctx(), [this, &calls](result<std::string> reply) {
          auto self = reply ? google::parse_vm_identity(*reply) : reply.error();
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
        std::chrono::seconds{2}, (calls.ctx().deadline() - clock::now()) / 12);
    calls.add(std::move(wanted));
  }

  result<void> record(vm_map& vms, const resource_ref& ref, const json_object& fields) const {
    auto& [vm, state] = *vms.find(ref);
    // It may have stopped since the group was listed.
    if (const auto status = json_text(fields, "status"); !status.empty()) state.status = status;
    if (state.status != running) return {};
    auto host = vm_host(vm, fields, options_.nic, options_.address);
    if (!host) return host.error();
    state.id = json_digits(fields, "id");
    state.address = to_string(address{std::move(*host), state.port});
    return {};
  }

  result<vm_map> fetch_vms(const std::optional<managed_view>& managed, const context& ctx) {
    vm_map vms;
    net::batch calls = api_.new_batch(ctx);
    instance_fetcher fetcher{
        api_, calls, group_->ref.project, cat("name,id,status,", address_fields(options_.address)),
        [&](const resource_ref& vm, const json_object& fields) { return record(vms, vm, fields); }};
    const auto take = [&](std::vector<group_member> page, bool more) {
      std::vector<resource_ref> wanted;
      for (group_member& each : page) {
        if (managed && managed->states.count(each.vm) == 0) continue;
        const std::uint16_t port = each.named_port != 0 ? each.named_port : options_.port;
        const bool added = vms.emplace(each.vm, vm_state{each.status, port}).second;
        if (added && each.status == running) wanted.push_back(std::move(each.vm));
      }
      return fetcher.want(wanted, more);
    };
    // The manager knows the members better than the group's listing does, but not their ports.
    const bool must_list = !managed || !options_.named_port.empty();
    if (managed) {
      std::vector<group_member> known;
      for (const auto& [vm, state] : managed->states) {
        if (!must_list || state != running) known.push_back({vm, state});
      }
      if (auto taken = take(std::move(known), must_list); !taken) return taken.error();
    }
    if (must_list) list_group(api_, calls, group_->ref, options_.named_port, take);
    ask_identity(calls);
    if (auto ran = calls.run(); !ran) return ran.error();
    return vms;
  }

  bool is_self(const resource_ref& vm, const vm_state& state) const {
    // The id tells this VM from its namesake in another project.
    return self_ && vm.name == self_->name && vm.location == self_->zone &&
           (state.id.empty() || self_->id.empty() || state.id == self_->id);
  }

  std::string explain_absence(const vm_map& vms) const {
    const auto own = vms.find({{}, self_->zone, self_->name});
    const bool listed = own != vms.end() && own->second.status != running;
    return cat("this VM, ", self_->name, ", is ", listed ? own->second.status : "not",
               " in the group ", group_->ref.name, listed ? ", so it is no member now" : "");
  }

  result<resolution> assemble(const vm_map& vms) const {
    std::vector<const vm_map::value_type*> ready;
    std::vector<pending_member> pending;
    for (const auto& each : vms) {
      const vm_state& state = each.second;
      if (!state.address.empty()) {
        ready.push_back(&each);
      } else {
        pending.push_back({each.first.name, state.status == running ? "DELETED" : state.status});
      }
    }
    std::stable_sort(ready.begin(), ready.end(), [this](const auto* a, const auto* b) {
      return options_.order == member_order::name ? name_less(a->first.name, b->first.name)
                                                  : a->second.address < b->second.address;
    });

    job tasks{options_.job};
    std::vector<member> members;
    std::vector<task_id> self;
    for (const auto* each : ready) {
      const task_id id{options_.job, static_cast<std::int32_t>(tasks.size())};
      tasks.add(each->second.address);
      members.push_back({id, each->first.name, each->first.location});
      if (is_self(each->first, each->second)) self.push_back(id);
    }
    auto found = resolution_of(std::move(tasks));
    if (!found) return found;
    found->set_members(std::move(members));
    if (self_ && self.empty()) found->set_exclusion(explain_absence(vms));
    found->set_self_candidates(std::move(self));
    found->set_pending(std::move(pending));
    found->set_rpc_layer("grpc");
    const resource_ref& ref = group_->ref;
    found->set_origin(cat("the instance group ", ref.project, "/", ref.location, "/", ref.name));
    return found;
  }

  gce_options options_;
  api_client api_;
  std::optional<located_group> group_;
  std::optional<google::vm_identity> self_;
  std::optional<managed_view> counted_;
  clock::time_point counted_at_;
  // A group that does not exist has no manager either, so it takes both to call one unmanaged.
  bool unmanaged_ = false;
  bool group_exists_ = false;
  std::string size_hidden_;
};

}  // namespace roster::detail
