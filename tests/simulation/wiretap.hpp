#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>

#include "environment.hpp"

namespace simulation {

/// Reads what processes send, and tells the checks who has proposed, accepted and followed what.
class wiretap {
 public:
  explicit wiretap(environment& around) : around_{around} {}

  void received(const process& who, protocol::link_id link, const protocol::message& said) {
    if (std::holds_alternative<protocol::blame>(said) && !protocol::is_outgoing(link))
      around_.health.hears_of_blame(who);
  }

  void sent(process& sender, protocol::link_id link, const protocol::message& said) {
    process* peer = network::peer_of(sender, link);
    if (around_.log && sender.links.count(link) != 0) {
      const std::string& to = peer != nullptr ? peer->name : sender.links[link]->called->address;
      around_.trace(sender, "-> " + to + ": " + describe(said));
    }
    if (peer == nullptr) return;
    std::visit([&](const auto& body) { this->note(sender, *peer, body); }, said);
  }

 private:
  void note(process& member, process& leader, const protocol::invite_ok&) {
    member.leader = &leader;
    around_.checks.follows(member, leader);
    around_.health.follows(member, leader);
  }

  void note(process& leader, process& to, const protocol::verdict&) {
    around_.health.sends_verdict(leader, to);
  }

  void note(process& leader, process&, const protocol::stop& why) {
    if (why.cause == protocol::stop_cause::grows) around_.health.grows(leader, why.new_size);
  }

  void note(process&, process&, const protocol::assignment& given) { assigned_ = given.own; }

  void note(process& leader, process& to, const protocol::propose& asked) {
    const protocol::proposal& head = asked.list->head;
    round& list = around_.checks.proposed(leader, head.id.number, head.members);
    list.asked_at_first = head.witnesses;
    list.listed = head.facts.members;
    ++list.asked;
    list.restarts = restarts_in(head.notes);
    for (const std::uint32_t rank : std::exchange(assigned_, {})) {
      around_.checks.assigned(list, rank, to);
    }
    around_.health.asked(to, list);
    to.was_offered_a_list = true;
    around_.at_delicate_moment(leader);
  }

  void note(process&, process& to, const protocol::readmit&) {
    assigned_.clear();
    to.was_offered_a_list = true;
  }

  void note(process& member, process& leader, const protocol::accept& yes) {
    round& list = *around_.checks.find({yes.round, leader.id});
    around_.checks.accepted(member, list);
    around_.health.accepted(member, list);
    around_.at_delicate_moment(leader);
  }

  void note(process& leader, process& to, const protocol::commit& go) {
    around_.checks.committed(*around_.checks.find({go.round, leader.id}));
    around_.at_delicate_moment(to);
  }
  void note(process&, process& to, const protocol::report&) { around_.at_delicate_moment(to); }
  void note(process&, process& to, const protocol::job_result&) { around_.at_delicate_moment(to); }

  template <class Other>
  void note(process&, process&, const Other&) {}

  environment& around_;
  protocol::positions assigned_;  // For the list that is sent next.
};

}  // namespace simulation
