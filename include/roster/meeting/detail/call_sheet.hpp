#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <roster/meeting/detail/agenda.hpp>
#include <roster/meeting/detail/site.hpp>

namespace roster::detail::protocol {

/// Whom a leader calls, and when.
class call_sheet {
 public:
  call_sheet(const rules& own, outbox& out) : rules_{own}, out_{out} {}
  call_sheet(const call_sheet&) = delete;
  call_sheet& operator=(const call_sheet&) = delete;

  ~call_sheet() {
    for (auto& [key, each] : sites_) hang_up_all(each);
  }

  /// Takes a new listing. Hosts of the last round stay, listed or not.
  void set_places(const agenda& listed) {
    for (auto& [key, each] : sites_) {
      each.places.clear();
      each.likely_own = false;
    }
    for (std::size_t i = 0; i < listed.places.size(); ++i) {
      site& host = site_of(listed.places[i]);
      if (host.places.empty()) host.offers.clear();
      host.places.push_back(i);
      host.offers.push_back(offer_of(listed.places[i], i));
    }
    for (const std::size_t i : listed.likely) site_of(listed.places[i]).likely_own = true;
    forget_unlisted();
  }

  /// Takes the members of the latest round.
  void set_former(const proposal& list, bool have_stopped) {
    for (auto& [key, each] : sites_) {
      each.former = 0;
      each.former_has_stopped = true;
    }
    for (const seat& each : list.seats) {
      site& host = site_of(each.listed);
      if (host.offers.empty()) host.offers.push_back(offer_of(each.listed, 0));
      host.former = each.holder;
      host.former_door = std::min(each.door, last_door());
      host.former_has_stopped = have_stopped;
    }
    forget_unlisted();
  }

  /// Calls the doors that are due, where `may_call(site)` agrees, with `call_for(site)`. Returns
  /// when the next one is due.
  template <class MayCall, class CallFor>
  time_point place_calls(time_point now, MayCall may_call, CallFor call_for) {
    time_point next = never;
    widen_window(now);
    bool had_room = calling_ < window_;
    auto entry = first_to_call();
    for (std::size_t left = sites_.size(); left > 0; --left, ++entry) {
      if (entry == sites_.end()) entry = sites_.begin();
      site& host = entry->second;
      const std::size_t doors = doors_to_call(host);
      const bool seeks_former = !host.former_has_stopped && !is_attached(host, host.former);
      grow(host, std::max<std::size_t>(doors, seeks_former ? host.former_door + 1U : 0U));
      for (line& each : host.lines) {
        if (each.now != line::state::idle) continue;
        if (each.door >= doors && !(seeks_former && each.door == host.former_door)) {
          each = {&host, each.door};
          each.why = absence::closed;
        } else if (!may_call(host)) {
          continue;
        } else if (each.due > now) {
          next = std::min(next, each.due);
        } else if (calling_ < window_) {
          dial(each, call_for(host), now);
        } else {
          if (std::exchange(had_room, false)) next_in_turn_ = entry->first;
          calls_wait_ = true;
          if (window_ < most_calls_at_once) next = std::min(next, std::max(widens_at_, now));
        }
      }
    }
    return next;
  }

  /// The line of a link; null if it has been dropped. It is valid until the next `place_calls`.
  line* find(link_id link) {
    const auto found = links_.find(link);
    return found == links_.end() ? nullptr : &found->second.first->lines[found->second.second];
  }

  void attach(line& each, present member) {
    --calling_;
    each.now = line::state::attached;
    each.member = std::move(member);
    each.why = absence::closed;
    each.failures = 0;
  }

  /// Ends a line's link, and sets the time of its next call.
  void drop(line& each, absence why, time_point now) {
    const std::uint32_t failures = each.failures;
    hang_up(each);
    each = {each.at, each.door};
    each.why = why;
    each.failures = failures + 1;
    const duration first = why == absence::probed ? longest_pause(why) : milliseconds{10};
    each.due = after(now, grown(first, 1.5, failures, longest_pause(why)));
  }

  /// Has every door that is not in use called at once.
  void call_again(time_point now) {
    for_each_line([now](line& each) {
      if (each.now != line::state::idle) return;
      if (each.why == absence::probed) each.why = absence::untried;
      each.due = now;
      each.failures = 0;
    });
  }

  template <class Visit>
  void for_each_line(Visit visit) {
    for (auto& [key, host] : sites_) {
      for (line& each : host.lines) visit(each);
    }
  }

  template <class Test>
  bool any_line(Test test) const {
    return std::any_of(sites_.begin(), sites_.end(), [&test](const auto& entry) {
      return std::any_of(entry.second.lines.begin(), entry.second.lines.end(), test);
    });
  }

  template <class Wanted>
  void send_to(Wanted wanted, message said) {
    const shared_message shared = outbox::share(std::move(said));
    for_each_line([&](const line& each) {
      if (each.attached() && wanted(each)) out_.send(each.link, shared);
    });
  }

  void send_to_all(message said) {
    send_to([](const line&) { return true; }, std::move(said));
  }

  /// The members of the last round.
  std::size_t count_former() const {
    return count_sites([](const site& each) { return each.former != 0; });
  }

  /// The members of the last round that have not been seen to stop.
  std::size_t count_maybe_running() const {
    return count_sites([](const site& each) { return !each.former_has_stopped; });
  }

  const std::map<std::string, site>& sites() const { return sites_; }

  /// Slows the calls down, as when nobody is waiting for them.
  void set_leisurely(bool leisurely) { leisurely_ = leisurely; }

 private:
  // A flat network's table of neighbours has 1,024 entries by default.
  static constexpr std::size_t most_calls_at_once = 512;

  static offer offer_of(const place& listed, std::size_t position) {
    return {listed.job, listed.index, position, port_of(listed.address)};
  }

  static bool is_attached(const site& host, incarnation who) {
    return std::any_of(host.lines.begin(), host.lines.end(), [who](const line& each) {
      return each.attached() && each.member.who == who;
    });
  }

  static void grow(site& host, std::size_t doors) {
    while (host.lines.size() < doors) {
      host.lines.push_back({&host, static_cast<std::uint16_t>(host.lines.size())});
    }
  }

  template <class Test>
  std::size_t count_sites(Test test) const {
    const auto counts = [&test](const auto& entry) { return test(entry.second); };
    return static_cast<std::size_t>(std::count_if(sites_.begin(), sites_.end(), counts));
  }

  // Each leader begins at its own host, so that rivals soon hear of each other. It goes on from
  // where its window last filled, or hosts that refuse would keep the rest from being called, and
  // those would all begin to lead.
  std::map<std::string, site>::iterator first_to_call() {
    if (next_in_turn_) return sites_.lower_bound(*next_in_turn_);
    return std::find_if(sites_.begin(), sites_.end(),
                        [](const auto& each) { return each.second.likely_own; });
  }

  // A leader begins with few calls at once, since on busy machines many may have begun to lead.
  // The window is filled only once a tick, so it must widen even if all calls are answered by then.
  void widen_window(time_point now) {
    if (now < widens_at_ || !std::exchange(calls_wait_, false)) return;
    window_ = std::min(2 * window_, most_calls_at_once);
    widens_at_ = after(now, milliseconds{20});
  }

  std::uint16_t last_door() const {
    return static_cast<std::uint16_t>(
        std::min<std::size_t>(limits::members_per_host - 1, 65535U - rules_.port));
  }

  site& site_of(const place& listed) {
    site& host = sites_[dialled_host(listed.address)];
    if (host.host.empty()) host.host = parse_address(listed.address).value_or({}).host;
    return host;
  }

  // The lowest doors, until there is one that no stranger has for each member of the host.
  std::size_t doors_to_call(site& host) const {
    std::size_t wanted =
        rules_.in_rounds ? std::min<std::size_t>(host.places.size(), 1) : host.places.size();
    const auto attached = std::count_if(host.lines.begin(), host.lines.end(),
                                        [](const line& each) { return each.attached(); });
    if (static_cast<std::size_t>(attached) >= wanted) return 0;
    std::size_t doors = 0;
    for (; wanted > 0 && doors <= last_door(); ++doors) {
      grow(host, doors + 1);
      if (!is_stranger(host.lines[doors].why)) --wanted;
    }
    // A member that has been in a round keeps its door.
    return host.former != 0 ? std::max<std::size_t>(doors, host.former_door + 1U) : doors;
  }

  duration longest_pause(absence why) const {
    if (leisurely_ || why == absence::running || why == absence::probed) return seconds{2};
    const auto hosts = static_cast<int>(std::clamp<std::size_t>(sites_.size(), 400, 4000));
    return std::chrono::microseconds{500} * hosts;
  }

  void dial(line& each, call asking, time_point now) {
    each.link = out_.dial(each.at->host, static_cast<std::uint16_t>(rules_.port + each.door));
    out_.send(each.link, std::move(asking));
    links_[each.link] = {each.at, each.door};
    ++calling_;
    each.now = line::state::dialling;
    // A machine that is only slow gets longer the next time.
    const bool was_slow = each.why == absence::silent || each.why == absence::mute;
    each.due = after(now, grown(seconds{2}, 1.5, was_slow ? each.failures : 0, seconds{6}));
  }

  void hang_up(line& each) {
    if (each.now == line::state::idle) return;
    if (!each.attached()) --calling_;
    out_.hang_up(each.link);
    links_.erase(each.link);
  }

  void hang_up_all(site& host) {
    for (line& each : host.lines) hang_up(each);
  }

  void forget_unlisted() {
    for (auto each = sites_.begin(); each != sites_.end();) {
      const bool stays = !each->second.places.empty() || each->second.former != 0;
      if (!stays) hang_up_all(each->second);
      each = stays ? std::next(each) : sites_.erase(each);
    }
  }

  const rules& rules_;
  outbox& out_;
  std::map<std::string, site> sites_;
  std::unordered_map<link_id, std::pair<site*, std::uint16_t>> links_;
  std::size_t calling_ = 0;
  std::size_t window_ = 8;
  time_point widens_at_{};
  bool calls_wait_ = false;                  // For room in the window, since it was last widened.
  std::optional<std::string> next_in_turn_;  // A key of `sites_`, which may have gone since.
  bool leisurely_ = false;
};

}  // namespace roster::detail::protocol
