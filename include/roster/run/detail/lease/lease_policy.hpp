#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/net/transport.hpp>
#include <roster/os/detail/utc_time.hpp>
#include <roster/run/detail/lease/lease_rules.hpp>
#include <roster/run/detail/lease/success_log.hpp>

namespace roster::detail {

/// A lease policy over an engine that stores a record. The engine can `read` it, say whether it
/// `has_expired`, `take`, `vacate` and `renew` it, and `store_successes` in it. The calls that get
/// a record return false if that is no longer as it was read.
template <class Engine>
class lease_policy {
 public:
  /// As `any_lease::acquire`.
  result<std::uint64_t> acquire(const lease_claim& claim, const context& given) {
    const context ctx = given.with_default_timeout();
    if (auto usable = engine_.check_options(); !usable) return usable.error();
    if (auto sound = check_lease_claim(claim); !sound) return sound.error();
    lease_state next;
    const auto taken =
        change_lease(engine_, errc::not_ready, ctx, [&](auto& record) -> result<bool> {
          if (!is_open_to(record.state(), claim) && !engine_.has_expired(record, claim)) {
            return error{errc::not_ready, describe_lease(engine_.place(), record.state())};
          }
          auto offered = tenure_.offer(record.state(), claim, engine_.place());
          if (!offered) return offered.error();
          next = std::move(*offered);
          return engine_.take(record, next, claim.lifetime, ctx);
        });
    if (!taken) return taken.error();
    tenure_.begin(next);
    return next.round;
  }

  /// As `any_lease::renew`.
  result<void> renew(const context& given) {
    if (auto begun = tenure_.check_begun(engine_.place()); !begun) return begun;
    return engine_.renew(tenure_, given.with_default_timeout());
  }

  /// As `any_lease::release`.
  result<void> release(const context& given) {
    const context ctx = given.with_default_timeout();
    tenure_.end();
    if (!tenure_.has_offered()) return {};
    return change_lease(engine_, errc::unavailable, ctx, [&](auto& record) -> result<bool> {
      if (!tenure_.wrote(record.state())) return true;
      return engine_.vacate(record, ctx);
    });
  }

  /// As `any_lease::record_success`.
  result<void> record_success(std::string_view job, const context& given) {
    const context ctx = given.with_default_timeout();
    if (auto usable = engine_.check_options(); !usable) return usable;
    if (auto sound = check_job_identity(job); !sound) return sound;
    const std::string now = utc_now(iso_seconds);
    return change_lease(engine_, errc::unavailable, ctx, [&](auto& record) -> result<bool> {
      if (time_of_success(record.successes(), job)) return true;
      return engine_.store_successes(record, with_success(record.successes(), job, now), ctx);
    });
  }

  /// As `any_lease::find_success`.
  result<std::optional<std::string>> find_success(std::string_view job, const context& given) {
    if (auto usable = engine_.check_options(); !usable) return usable.error();
    if (auto sound = check_job_identity(job); !sound) return sound.error();
    const auto record = engine_.read(given.with_default_timeout());
    if (!record) return record.error();
    return time_of_success(record->successes(), job);
  }

  /// As `any_lease::name`.
  std::string name() const { return engine_.name(); }

 protected:
  template <class Options>
  lease_policy(const Options& options, net::any_transport transport)
      : engine_{options, std::move(transport)} {}

 private:
  Engine engine_;
  lease_tenure tenure_;
};

}  // namespace roster::detail
