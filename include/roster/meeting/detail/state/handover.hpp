#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include <roster/meeting/detail/state/next_wakeup.hpp>
#include <roster/meeting/detail/state/peer_table.hpp>

namespace roster::detail::protocol {

/// From 0 to 1, and the same with every standard library.
inline double draw(std::minstd_rand& chance) {
  return static_cast<double>(chance()) / std::minstd_rand::max();
}

/// Makes a leader that gets nowhere give way. It cannot tell a host that is down from one that only
/// it cannot reach, so it lets others try in turn.
class handover {
 public:
  handover(const config& own, std::uint64_t term, std::uint32_t seed)
      : config_{own}, chance_{seed}, term_{term}, highest_term_{term} {}

  std::uint64_t term() const { return term_; }

  void saw_term(std::uint64_t term) { highest_term_ = std::max(highest_term_, term); }

  /// The leader goes on until its successor calls it. Returns whether its own term has risen.
  bool review(bool is_stuck, peer_table& table, link_id own_link, outbox& out, next_wakeup& wake,
              time_point now) {
    std::vector<link_id> successors;
    table.for_each([&](const peer& each) {
      if (each.is_available() && each.link != own_link) successors.push_back(each.link);
    });
    const bool has_gained = successors.size() > most_followers_;
    most_followers_ = is_stuck ? std::max(most_followers_, successors.size()) : 0;
    if (!is_stuck || has_gained || due_ == never) restart_timer(is_stuck, now);
    wake.by(due_, now);
    if (now < due_) return false;
    restart_timer(true, now);
    wake.by(due_);

    // Those who follow a rival may be stuck with it, and this leader may reach more.
    if (table.any([](const peer& p) { return p.is_refusing(refusal_reason::led_by_another); })) {
      successors.push_back(own_link);
    }
    if (successors.empty()) return false;
    const link_id chosen = successors[chance_() % successors.size()];
    ++highest_term_;
    if (chosen == own_link) term_ = highest_term_;
    if (chosen != own_link) out.send(chosen, take_over{highest_term_});
    return chosen == own_link;
  }

 private:
  void restart_timer(bool is_stuck, time_point now) {
    due_ = is_stuck ? after(now, timing::stuck_for(config_, draw(chance_))) : never;
  }

  const config& config_;
  std::minstd_rand chance_;
  std::uint64_t term_;
  std::uint64_t highest_term_;
  std::size_t most_followers_ = 0;
  time_point due_ = never;
};

}  // namespace roster::detail::protocol
