#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <roster/meeting/detail/io/round_client.hpp>
#include <roster/meeting/detail/wording.hpp>
#include <roster/run/detail/agent/fixed_allocation.hpp>
#include <roster/run/detail/agent/job_record.hpp>
#include <roster/run/detail/control/control_wire.hpp>
#include <roster/run/detail/health/health_survey.hpp>

namespace roster::detail {

/// A client's request, while the job works on it.
struct open_call {
  std::uint64_t ticket = 0;
  client_request asked;
  std::optional<agent_reply> held{};  // It is done once this agent has left too.
};

/// Puts clients' requests to the job, and says what has come of each.
class request_relay {
 public:
  request_relay(const protocol::config& own, protocol::round_client& rounds,
                const job_record& record, const fixed_allocation& allocation)
      : rounds_{rounds},
        record_{record},
        allocation_{allocation},
        // To notice that a leader has gone, to elect the next, to stop and to meet again.
        patience_{protocol::timing::sum(
            protocol::timing::sum(own.longest_stop, scaled(own.heartbeat_timeout, 3)),
            std::chrono::seconds{10})} {}

  /// A status comes within a second, even if the leader is frozen.
  duration patience_for(const client_request& asked) const {
    if (asked.wants_stacks) return 3 * time_to_read_stacks;
    return asked.kind == kinds::status ? std::chrono::milliseconds{750} : patience_;
  }

  open_call begin(std::uint64_t ticket, const client_request& asked) {
    open_call call{ticket, asked};
    protocol::control_request said{ticket, asked.kind, asked.host};
    said.must_go_on = allocation_.is_fixed();
    if (asked.wants_stacks) {
      rounds_.post([put = survey_of(ticket, {health_step::read_stacks})](
                       protocol::node& member, time_point) { member.requests().ask(put); });
    } else if (asked.kind == kinds::drain && asked.host.empty() && !said.must_go_on) {
      drain_own_host(call);
    } else {
      rounds_.post(
          [said](protocol::node& member, time_point now) { member.requests().ask(said, now); });
    }
    return call;
  }

  /// Nothing if the client has to wait on.
  std::optional<agent_reply> take(open_call& call, protocol::control_reply given) {
    switch (given.outcome) {
      case protocol::request_outcome::no_leader:
        if (call.asked.kind != kinds::stop) return record_.describe(std::nullopt);
        call.held =
            refusal_with(errc::unreachable,
                         "this host has found no leader, so only its own agent has stopped; "
                         "ask again on another host, if the job has any");
        return std::nullopt;
      case protocol::request_outcome::done:
        if (call.asked.kind != kinds::stop) return record_.describe(std::move(given.view));
        call.held = after_stop(given);
        return std::nullopt;
      case protocol::request_outcome::target_is_asker:
        drain_own_host(call);
        return std::nullopt;
      case protocol::request_outcome::target_unknown:
        return refusal_with(errc::not_found, "the job has no host called ", quote(call.asked.host),
                            ", or has several; give a name or an address from the job's status");
      case protocol::request_outcome::target_missing:
        return refusal_with(errc::unreachable, quote(call.asked.host),
                            " is not in touch with the job, and has not confirmed that it leaves; "
                            "if it comes back, drain it again");
      case protocol::request_outcome::target_is_needed:
        return refusal_with(errc::conflict,
                            "the job would have too few hosts left, and its scheduler starts no "
                            "others, so nothing was drained; to end the job, stop it");
      default:
        return refusal_with(errc::unsupported, "the job's leader does not know this request");
    }
  }

  void withdraw(const open_call& call) {
    rounds_.post([ticket = call.ticket](protocol::node& member, time_point) {
      member.requests().withdraw(ticket);
    });
  }

  agent_reply give_up(const open_call& call) {
    withdraw(call);
    agent_reply known = record_.describe(std::nullopt);
    if (call.asked.kind == kinds::status) return known;
    const std::string waiting =
        known.view.waiting ? describe(*known.view.waiting, protocol::member_kind::host) : "";
    return refusal_with(errc::timeout, "the job has not confirmed this within ",
                        std::chrono::round<std::chrono::seconds>(patience_).count(), " s",
                        waiting.empty() ? "" : "; it is waiting: ", waiting);
  }

  agent_reply at_agents_end(const open_call& call) const {
    if (call.held) return with_own_trouble(*call.held);
    if (call.asked.kind == kinds::status) return record_.describe(std::nullopt);
    if (!record_.job_has_ended()) {
      return refusal_with(errc::unavailable,
                          "this host's agent has left the job before that was confirmed; ask on "
                          "another host");
    }
    if (call.asked.kind != kinds::stop)
      return refusal_with(errc::conflict, "the job has ended meanwhile");
    agent_reply reply;
    reply.warning = "the job has ended here, but other hosts' workers may still be stopping";
    return with_own_trouble(std::move(reply));
  }

 private:
  using kinds = protocol::request_kind;

  agent_reply with_own_trouble(agent_reply reply) const {
    if (reply.view.troubles.empty())
      reply.view.troubles = record_.describe(std::nullopt).view.troubles;
    return reply;
  }

  // It needs no leader.
  void drain_own_host(open_call& call) {
    call.held.emplace();
    rounds_.post([](protocol::node& member, time_point) {
      member.requests().take(protocol::release{{protocol::leave_reason::drained}});
    });
  }

  static agent_reply after_stop(const protocol::control_reply& given) {
    agent_reply reply;
    if (given.view) reply.view.troubles = given.view->troubles;
    if (given.untold.count == 0) return reply;
    const std::string untold = describe(given.untold);
    if (given.may_go_on) {
      return refusal_with(errc::unreachable,
                          "only the hosts in touch with this one have stopped, and the job may go "
                          "on without them; ask again on one of the others: ",
                          untold);
    }
    reply.warning =
        "these hosts were out of touch, and are too few to go on by themselves: " + untold;
    return reply;
  }

  protocol::round_client& rounds_;
  const job_record& record_;
  const fixed_allocation& allocation_;
  duration patience_;
};

}  // namespace roster::detail
