#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <roster/meeting/detail/state/listing_view.hpp>
#include <roster/meeting/detail/state/outbox.hpp>
#include <roster/meeting/detail/state/timing.hpp>

namespace roster::detail::protocol {

/// Why a member would read its source now.
enum class listing_need {
  none,
  first,           // It has nothing to lead from.
  doubt,           // A leader has shown another list.
  unknown_leader,  // One that it does not list has called.
  unlisted,        // It leads, but has not found itself.
  shut_out,
  running,
  gathering,
};

/// When a member reads its source, and what it makes of a listing that has become shorter.
class listing_schedule {
 public:
  listing_schedule(const config& own, outbox& out) : config_{own}, out_{out} {}

  /// `size` is how many members the job is likely to have.
  time_point due(listing_need need, std::size_t size) const {
    if (reading_ != reading::none || need == listing_need::none) return never;
    return after(ended_at_, pause(need, size));
  }

  void begin(listing_need need) {
    reading_ = need == listing_need::unknown_leader ? reading::to_trust : reading::to_lead;
    if (need == listing_need::unknown_leader) ++unknown_leaders_;
    out_.tell(list_source{});
  }

  /// The member has a leader, and so needs no listing to lead from.
  void has_leader() {
    unknown_leaders_ = 0;
    if (!config_.metered || reading_ != reading::to_lead) return;
    reading_ = reading::unwanted;
    out_.tell(cancel_listing{});
  }

  void succeeded(const listing_facts& fresh, double chance, time_point now) {
    end(chance, now);
    failures_ = 0;
    error_.clear();
    if (now >= doubted_until_) size_before_ = last_size_;
    if (fresh.members >= size_before_) {
      doubted_until_ = long_ago;
    } else if (fresh.fingerprint != last_fingerprint_) {
      doubted_until_ =
          after(now, std::min<duration>(config_.settle, timing::doubt_of_shorter_list));
    }
    last_size_ = fresh.members;
    last_fingerprint_ = fresh.fingerprint;
  }

  void failed(std::string what, double chance, time_point now) {
    end(chance, now);
    ++failures_;
    error_ = std::move(what);
  }

  void cancelled() { reading_ = reading::none; }

  /// No list is to be made from the latest listing before then.
  time_point doubted_until() const { return doubted_until_; }

  /// Empty unless the last reading has failed.
  const std::string& last_error() const { return error_; }

 private:
  enum class reading { none, to_lead, to_trust, unwanted };

  void end(double chance, time_point now) {
    reading_ = reading::none;
    ended_at_ = now;
    chance_ = chance;
  }

  duration pause(listing_need need, std::size_t size) const {
    if (failures_ > 0 && !config_.interval)
      return timing::listing_retry(config_.metered, failures_, chance_);
    if (need == listing_need::doubt) return timing::doubt_poll;
    if (config_.interval) return *config_.interval;
    if (!config_.metered) return timing::free_poll;
    switch (need) {
      case listing_need::unknown_leader:
        return timing::unknown_leader_poll(unknown_leaders_);
      case listing_need::unlisted:
        return timing::unlisted_poll(size, chance_);
      case listing_need::shut_out:
        return timing::shut_out_poll;
      case listing_need::running:
        return timing::running_poll(config_);
      case listing_need::gathering:
        return timing::leader_poll(last_size_, last_size_ >= size);
      default:
        return timing::free_poll;
    }
  }

  const config& config_;
  outbox& out_;
  reading reading_ = reading::none;
  time_point ended_at_ = long_ago;
  double chance_ = 0;
  std::uint32_t failures_ = 0;
  std::uint32_t unknown_leaders_ = 0;  // Readings made for them, since it last had a leader.
  std::string error_;
  std::size_t size_before_ = 0;
  std::size_t last_size_ = 0;
  std::string last_fingerprint_;
  time_point doubted_until_ = long_ago;
};

}  // namespace roster::detail::protocol
