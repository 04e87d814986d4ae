#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <roster/detail/notice_tally.hpp>
#include <roster/end_notice.hpp>
#include <roster/google/detail/metadata.hpp>
#include <roster/google/detail/notice_values.hpp>
#include <roster/net/detail/notice_key.hpp>
#include <roster/net/detail/request_slots.hpp>

namespace roster::detail {

/// Asks this VM's metadata server whether the VM is going to end.
class vm_notices {
 public:
  explicit vm_notices(net::any_transport transport) : slots_{std::move(transport), key_count} {}

  /// A reader that shares nothing with `transport`; empty if that cannot make another.
  static notice_reader reader_beside(const net::any_transport& transport) {
    auto own = transport.another();
    if (!own) return {};
    return [self = std::make_shared<vm_notices>(std::move(*own))](const context& ctx) {
      return self->read(ctx);
    };
  }

  result<std::optional<end_notice>> read(const context& ctx) {
    if (requests_.empty() && !prepare(ctx)) return fail(errc::absent, "this is not a GCE VM");
    for (std::size_t i = 0; i < key_count; ++i) slots_.send(i, requests_[i], ctx);
    slots_.await(ctx);
    for (std::size_t i = 0; i < key_count; ++i) {
      if (const auto got = slots_.take(i)) keys_[i].take(*got);
    }
    for (const notice_key& key : keys_) {
      const auto failure = key.failure();
      if (failure) tally_.add_failure(recoded(*failure, code_for(*failure)));
    }
    tally_.add(keys_[preempted].notice("preemption"));
    tally_.add(keys_[stop_state].notice("scale-in or stop"));
    if (const auto at = maintenance_at()) tally_.add(end_notice{"maintenance", *at});
    return tally_.finish();
  }

 private:
  enum key_number : unsigned char { preempted, stop_state, event, window, policy, key_count };

  // A termination is announced this long ahead, by the kind of machine.
  static constexpr std::chrono::minutes shortest_warning{5};
  static constexpr std::chrono::minutes longest_warning{60};

  bool prepare(const context& ctx) {
    if (!expects_metadata_server(ctx)) return false;
    on_gce_ = has_google_firmware(ctx);
    for (const notice_key& key : keys_) {
      requests_.push_back(metadata_call(key.path(), ctx, {}).request);
    }
    return true;
  }

  // A variable may name a server that is not there. One that has ever answered is merely failing.
  errc code_for(const error& failure) const {
    const bool is_vm = on_gce_ || keys_[preempted].has_answered() || keys_[event].has_answered();
    const bool missing = failure.code() == errc::absent || failure.code() == errc::unreachable;
    return missing && !is_vm ? errc::absent : errc::unavailable;
  }

  std::optional<clock::time_point> maintenance_at() const {
    const auto& start = keys_[window].at();
    const auto& first_seen = keys_[event].at();
    // A VM that will be migrated has a window too.
    if (!first_seen) return keys_[policy].at() ? start : std::nullopt;
    // A window that is much further off than any warning belongs to another event.
    if (start && *start <= *first_seen + longest_warning + shortest_warning) return start;
    // Unless the event was seen to appear, its warning may be nearly over.
    const auto& before = keys_[event].last_clear();
    return before ? std::max(*first_seen, *before + shortest_warning) : *first_seen;
  }

  std::array<notice_key, key_count> keys_{{
      {"instance/preempted", parse_preempted},
      {"instance/shutdown-details/stop-state", parse_stop_state},
      {"instance/maintenance-event", parse_maintenance_event},
      {"instance/upcoming-maintenance?alt=json", parse_maintenance_window},
      {"instance/scheduling/on-host-maintenance", parse_maintenance_policy},
  }};
  std::vector<net::request> requests_;
  request_slots slots_;
  notice_tally tally_;
  bool on_gce_ = false;
};

}  // namespace roster::detail
