#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <roster/kube/client.hpp>
#include <roster/run/detail/lease/kube_lease_record.hpp>
#include <roster/run/kubernetes_lease_options.hpp>

namespace roster::detail {

/// Each change is a write of the whole Lease, on condition that it is as it was read.
class kube_lease_engine {
 public:
  kube_lease_engine(const kubernetes_lease_options& options, net::any_transport transport)
      : usable_{check_lease_options(options)},
        name_{last_segment(options.name)},
        client_{client_options_of(options), std::move(transport)} {}

  result<void> check_options() const {
    if (!usable_) return usable_.error().within(cat(option_name{"kubernetes_lease_options::name"}));
    return {};
  }

  // Without the namespace, which one host may spell out while another has it by default.
  std::string name() const { return "k8s:" + name_; }

  std::string place() const { return cat("the Lease ", space_, space_.empty() ? "" : "/", name_); }

  // The holder began its last renewal before we first saw this version, so our own clock is enough.
  bool has_expired(const kube_lease_record& record, const lease_claim& claim) {
    const auto now = clock::now();
    if (std::exchange(seen_version_, record.version()) != record.version()) seen_since_ = now;
    return now >= after(seen_since_, record.lifetime().value_or(claim.lifetime));
  }

  result<kube_lease_record> read(const context& ctx) {
    auto space = client_.namespace_name(ctx);
    if (!space) return space.error();
    space_ = std::move(*space);
    auto record = exchange("GET", {}, ctx);
    if (!record && record.error().code() == errc::not_found) return kube_lease_record{name_};
    return record;
  }

  result<bool> take(kube_lease_record& record, const lease_state& next, clock::duration lifetime,
                    const context& ctx) {
    record.take(next, lifetime);
    return write(record, ctx);
  }

  result<bool> vacate(kube_lease_record& record, const context& ctx) {
    record.vacate();
    return write(record, ctx);
  }

  result<bool> store_successes(kube_lease_record& record, const std::string& log,
                               const context& ctx) {
    record.set_successes(log);
    return write(record, ctx);
  }

  result<void> renew(const lease_tenure& tenure, const context& ctx) {
    return change_lease(*this, errc::unavailable, ctx,
                        [&](kube_lease_record& record) -> result<bool> {
                          if (auto kept = tenure.check_kept(record.state(), place()); !kept)
                            return kept.error();
                          record.renew();
                          return write(record, ctx);
                        });
  }

 private:
  static kube::client_options client_options_of(const kubernetes_lease_options& options) {
    kube::client_options chosen = options.client;
    std::string_view name = options.name;
    if (contains(name, "/")) chosen.namespace_name = take_field(name, "/");
    return chosen;
  }

  // False if the Lease is no longer as it was read.
  result<bool> write(const kube_lease_record& record, const context& ctx) {
    const auto stored = exchange(record.exists() ? "PUT" : "POST", record.json(), ctx);
    if (stored) return true;
    const errc code = stored.error().code();
    if (code == errc::conflict || (code == errc::not_found && record.exists())) return false;
    return stored.error();
  }

  result<kube_lease_record> exchange(const std::string& method, std::string body,
                                     const context& ctx) {
    kube::request wanted{method, "coordination.k8s.io/v1", "leases"};
    if (method != "POST") wanted.name = name_;
    wanted.body = std::move(body);
    auto reply = client_.call(wanted, ctx);
    // The client's errors name the object only where the URL does.
    if (!reply && wanted.name.empty()) reply = reply.error().within(place());
    if (!reply) return with_all_verbs(reply.error());
    auto record = kube_lease_record::read(std::move(*reply));
    if (!record) return record.error().within(place());
    return record;
  }

  // The client's advice covers one verb, which would send the user to an administrator three times.
  error with_all_verbs(const error& failure) const {
    const std::string& said = failure.message();
    const std::string advice = "; " + failure.hint();
    if (failure.code() != errc::permission_denied || !contains(advice, " create rolebinding ") ||
        !ends_with(said, advice)) {
      return failure;
    }
    return error{failure.code(), said.substr(0, said.size() - advice.size())}.with_hint(
        role_commands("roster-lease", "get,create,update", "leases.coordination.k8s.io", space_,
                      said));
  }

  result<void> usable_;
  std::string name_;
  std::string space_;
  kube::client client_;
  std::string seen_version_;
  clock::time_point seen_since_;
};

}  // namespace roster::detail
