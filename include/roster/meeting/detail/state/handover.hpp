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

  /// A leader whose round runs must still be the best when that round ends.
  std::uint64_t outrank_rivals() {
    if (highest_term_ > term_) term_ = ++highest_term_;
    return term_;
  }

  /// The leader goes on until its successor calls it. Returns whether its own term has risen.
  bool review(bool is_stuck, peer_table& table, link_id own_link, outbox& out, next_wakeup& wake,
              time_point now) {
    const host& own_host = *table.find(own_link)->at;
    const std::size_t followers = find_successors(table, own_host).size();
    const bool has_changed =
        followers > most_followers_ || (followers == 0 && most_followers_ != 0);
    if (!is_stuck || has_changed || due_ == never) restart_timer(is_stuck, followers, now);
    wake.by(due_, now);
    if (now < due_) return false;
    restart_timer(true, followers, now);
    wake.by(due_);
    if (give_way(table, own_host, out)) return false;
    // A rival has the followers and has not given way, perhaps since it cannot reach this leader.
    if (!table.any([](const peer& p) { return p.is_refusing(refusal_reason::led_by_another); })) {
      return false;
    }
    term_ = ++highest_term_;
    ++raises_;
    return true;
  }

  /// Returns whether there is a follower to give way to. Those on links below `waited_before` need
  /// not watch a running job again.
  bool give_way(peer_table& table, const host& own_host, outbox& out, link_id waited_before = 0) {
    const std::vector<link_id> successors = find_successors(table, own_host);
    if (successors.empty()) return false;
    const link_id chosen = successors[chance_() % successors.size()];
    out.send(chosen, take_over{++highest_term_, chosen < waited_before});
    return true;
  }

 private:
  // One on the leader's own host would get no further.
  static std::vector<link_id> find_successors(peer_table& table, const host& own_host) {
    std::vector<link_id> successors;
    table.for_each([&](const peer& each) {
      if (each.is_available() && each.at != &own_host) successors.push_back(each.link);
    });
    return successors;
  }

  void restart_timer(bool is_stuck, std::size_t followers, time_point now) {
    most_followers_ = followers;
    due_ = never;
    if (!is_stuck) return;
    const double chance = draw(chance_);
    due_ = after(now, followers != 0 ? timing::stuck_for(config_, chance)
                                     : timing::alone_for(config_, raises_, chance));
  }

  const config& config_;
  std::minstd_rand chance_;
  std::uint64_t term_;
  std::uint64_t highest_term_;
  std::size_t most_followers_ = 0;
  std::uint32_t raises_ = 0;
  time_point due_ = never;
};

}  // namespace roster::detail::protocol
