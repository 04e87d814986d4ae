#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <roster/run/detail/lease/etcd_client.hpp>
#include <roster/run/detail/lease/etcd_lease_keys.hpp>
#include <roster/run/etcd_lease_options.hpp>

namespace roster::detail {

/// Each change is a transaction on condition that its keys are as they were read. etcd leases that
/// no key needs any more are left to expire.
class etcd_lease_engine {
 public:
  etcd_lease_engine(const etcd_lease_options& options, net::any_transport transport)
      : url_{parse_etcd_url(options.url)},
        key_{key_of(url_.value_or({}), options.run_id)},
        keys_{key_},
        client_{url_.value_or({}).endpoints, options.retry, std::move(transport)} {}

  result<void> check_options() const {
    if (!url_) return url_.error().within(cat(option_name{"etcd_lease_options::url"}));
    return {};
  }

  // Without the endpoints, since hosts may know different members of one cluster.
  std::string name() const { return "etcd:" + key_; }

  std::string place() const { return cat("the etcd lease ", quote(key_)); }

  result<etcd_lease_record> read(const context& ctx) {
    const std::string purpose = "reading " + place();
    const auto reply = client_.call("kv/txn", keys_.reading(), purpose, ctx);
    if (!reply) return reply.error();
    auto record = keys_.read(*reply);
    if (!record) return record.error().within(purpose);
    return record;
  }

  /// Never: etcd itself removes the holder's key.
  static bool has_expired(const etcd_lease_record& /*record*/, const lease_claim& /*claim*/) {
    return false;
  }

  result<bool> take(const etcd_lease_record& record, const lease_state& next,
                    clock::duration lifetime, const context& ctx) {
    const auto id = grant(lease_seconds(lifetime), ctx);
    if (!id) return id.error();
    auto written = write(keys_.taking(record, next, *id), "taking ", ctx);
    if (written && *written) lease_id_ = *id;
    return written;
  }

  result<bool> vacate(const etcd_lease_record& record, const context& ctx) {
    return write(keys_.vacating(record), "releasing ", ctx);
  }

  result<bool> store_successes(const etcd_lease_record& record, const std::string& log,
                               const context& ctx) {
    return write(keys_.storing_successes(record, log), "recording success in ", ctx);
  }

  result<void> renew(const lease_tenure& tenure, const context& ctx) {
    json_object wanted;
    wanted["ID"] = lease_id_;
    const auto alive = client_.call("lease/keepalive", wanted, "renewing " + place(), ctx);
    if (!alive) return alive.error();
    // The etcd lease outlives a takeover, and a member cut off from the rest may still renew it.
    // Reading the keys reveals a takeover, and fails on a member that is cut off.
    const auto record = read(ctx);
    if (!record) return record.error();
    if (auto kept = tenure.check_kept(record->state(), place()); !kept) return kept;
    if (json_count(*alive, "TTL").value_or(0) > 0 && record->lease_id == lease_id_) return {};
    return fail(errc::conflict, place(), " has expired");
  }

 private:
  static std::string key_of(const etcd_url& url, const std::string& run_id) {
    if (!url.key.empty()) return url.key;
    return "roster/" + (run_id.empty() ? "default" : run_id);
  }

  // The id of a new etcd lease.
  result<std::string> grant(std::int64_t seconds, const context& ctx) {
    const std::string purpose = "asking for " + place();
    json_object wanted;
    wanted["TTL"] = seconds;
    const auto reply = client_.call("lease/grant", wanted, purpose, ctx);
    if (!reply) return reply.error();
    std::string id = json_digits(*reply, "ID");
    // With the id 0, the holder's key would never expire.
    if (parse_lease_number(id).value_or(0) == 0 ||
        json_count(*reply, "TTL").value_or(0) < seconds) {
      return fail(errc::bad_reply, purpose, ": the reply grants no lease of ", seconds, " s");
    }
    return id;
  }

  // False if the keys have changed, or the etcd lease ran out before it could be used.
  result<bool> write(const json_object& txn, const char* deed, const context& ctx) {
    const auto reply = client_.call("kv/txn", txn, deed + place(), ctx);
    if (reply) return json_flag(*reply, "succeeded");
    if (reply.error().code() == errc::not_found) return false;
    return reply.error();
  }

  result<etcd_url> url_;
  std::string key_;
  etcd_lease_keys keys_;
  etcd_client client_;
  std::string lease_id_;
};

}  // namespace roster::detail
