#pragma once

#include <cstddef>
#include <utility>

#include <roster/meeting/detail/state/job_view.hpp>

namespace roster::detail::protocol {

/// Tells a leader's followers which hosts are set aside, and lets blame expire. Such a host is a
/// spare: it votes, is a witness and may lead, so the job keeps its majority.
class aside_watch {
 public:
  aside_watch(peer_table& table, const round_driver& rounds, next_wakeup& wake, outbox& out)
      : table_{table}, rounds_{rounds}, wake_{wake}, out_{out} {}

  /// Returns whether any host has been cleared.
  bool expire_blame(time_point now) {
    bool has_cleared = false;
    table_.for_each([&](peer& each) {
      if (!each.blamed_for) return;
      wake_.by(each.blamed_until, now);
      if (now < each.blamed_until) return;
      each.blamed_for.reset();
      has_cleared = true;
    });
    return has_cleared;
  }

  /// Each round begins with all of them, for the hosts that have come since.
  void announce(const listing_view& listed) {
    const bool is_running = rounds_.current() == phase::running;
    if (is_running && rounds_.round()->id() != std::exchange(round_, rounds_.round()->id())) {
      told_to_all_ = 0;
      table_.for_each([](peer& each) { each.announced = 0; });
    }
    table_.for_each([&](peer& each) {
      // Only a round that runs shows whether the job does without a host that is blamed.
      const aside_reason* why = each.check.fault || is_running ? each.why_aside() : nullptr;
      if (why == nullptr || !each.assigned.empty() || each.at->entries.empty()) return;
      if (std::exchange(each.announced, why->since) == why->since) return;
      host_set_aside news{each.member.who, host_name_of(listed.at(each.at->entries.front())), *why};
      if (++told_to_all_ > most_told_to_all) return out_.send(each.link, std::move(news));
      table_.send_to([](const peer&) { return true; }, std::move(news));
    });
  }

 private:
  // In one round. A check that is itself broken fails on every host.
  static constexpr std::size_t most_told_to_all = 20;

  peer_table& table_;
  const round_driver& rounds_;
  next_wakeup& wake_;
  outbox& out_;
  round_id round_;
  std::size_t told_to_all_ = 0;
};

}  // namespace roster::detail::protocol
