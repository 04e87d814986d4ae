#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <roster/meeting/detail/state/dial_scheduler.hpp>
#include <roster/meeting/detail/state/own_entry_search.hpp>
#include <roster/meeting/detail/state/readmission.hpp>
#include <roster/meeting/detail/state/round_driver.hpp>

namespace roster::detail::protocol {

/// A leader's invitations. They are only probes until its own process has answered one.
class inviter {
 public:
  inviter(const config& own, std::uint64_t token, std::uint16_t port_offset, peer_table& table,
          const round_driver& rounds, readmission& restarted)
      : dialler{own, table},
        search{own, port_offset},
        config_{own},
        token_{token},
        first_port_offset_{port_offset},
        table_{table},
        rounds_{rounds},
        readmission_{restarted} {
    moved(port_offset);
  }

  dial_scheduler dialler;
  own_entry_search search;

  /// To its own process; 0 until that has answered.
  link_id own_link() const { return own_link_; }

  void found_self(const peer& own, time_point now) {
    own_link_ = own.link;
    own_address_.host = own.at->name;
    dialler.look_behind_running(0);
    dialler.call_again(now, true);
  }

  void moved(std::uint16_t port_offset) {
    own_address_.port = static_cast<std::uint16_t>(config_.port + port_offset);
  }

  void set_commands(const turnout& come) { commands_ = come.commands; }

  void place_calls(const listing_view& listed, next_wakeup& wake, time_point now) {
    const auto make_invite = [&](const peer& to) { return invite_for(to, listed, now); };
    const auto call = [&](auto may_call) {
      wake.by(dialler.place_calls(now, may_call, make_invite));
    };
    dialler.set_leisurely(rounds_.current() == phase::running);
    dialler.look_for_vacancies(readmission_.has_list());
    if (!probes() && commands_.empty()) set_commands(rounds_.start.find_turnout(listed));
    if (probes()) {
      call([](const host& at) { return at.likely_own; });
      if (own_entry_search::awaits_likely_hosts(table_)) return;
    }
    call([](const host&) { return true; });
    if (probes() && search.suspects_twin(table_)) {
      dialler.look_behind_running(first_port_offset_);
      call([](const host&) { return true; });
    }
  }

 private:
  bool probes() const { return own_link_ == 0; }

  invite invite_for(const peer& to, const listing_view& listed, time_point now) {
    invite asking{config_.job, config_.settings, rounds_.own_ballot, probes()};
    asking.fingerprint = listed.facts.fingerprint;
    asking.listed = listed.size();
    asking.host = to.at->name;
    asking.offers = to.at->offers;
    for (offer& each : asking.offers)
      each.command = probes() ? config_.command : commands_[each.job];
    asking.known_rounds = rounds_.history.known_ids();
    asking.leader_at = own_address_;
    asking.token = token_;
    asking.wants_list = !probes() && readmission_.asks(to, now);
    return asking;
  }

  const config& config_;
  const std::uint64_t token_;
  const std::uint16_t first_port_offset_;
  peer_table& table_;
  const round_driver& rounds_;
  readmission& readmission_;
  link_id own_link_ = 0;
  contact own_address_;
  std::map<std::string, std::uint64_t> commands_;  // What each job runs, where that is known.
};

}  // namespace roster::detail::protocol
