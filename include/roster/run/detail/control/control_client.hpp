#pragma once

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <roster/meeting/meet_options.hpp>
#include <roster/os/detail/poll_until.hpp>
#include <roster/run/control_options.hpp>
#include <roster/run/detail/control/control_socket.hpp>
#include <roster/run/detail/control/control_wire.hpp>

// Finds this host's agent, and puts one request to it.
namespace roster::detail {

struct reached_agent {
  control_socket_name name;
  descriptor socket;
  ucred owner;
};

inline std::string describe(const std::vector<reached_agent>& agents) {
  std::string text;
  for (const reached_agent& each : agents) {
    const std::string& label = each.name.label;
    text += cat(text.empty() ? "" : ", ", label.empty() ? "no run id" : "run id " + label, " (pid ",
                each.owner.pid, ")");
  }
  return text;
}

inline result<std::vector<reached_agent>> reach_agents(const context& ctx) {
  auto names = list_control_sockets(ctx);
  if (!names) return names.error();
  std::vector<reached_agent> agents;
  for (control_socket_name& each : *names) {
    descriptor socket = open_control_socket(each.whole, ::connect);
    if (const auto owner = peer_of(socket))
      agents.push_back({std::move(each), std::move(socket), *owner});
  }
  return agents;
}

/// With `any_will_do`, several agents of one job may share this host, as in a test.
inline result<reached_agent> choose_agent(const control_options& options, bool any_will_do,
                                          const context& ctx) {
  auto all = reach_agents(ctx);
  if (!all) return all.error();
  if (all->empty()) {
    return fail(errc::absent, "no job is running on this host")
        .with_hint("ask on one of the job's hosts, and in the agent's container if it has one");
  }
  meet_options named;
  named.run_id = options.run_id;
  const std::string run_id = options.pid != 0 ? options.run_id : run_id_of(named, ctx);
  const std::string everyone = describe(*all);
  std::vector<reached_agent> own;
  std::vector<reached_agent> others;
  for (reached_agent& each : *all) {
    if (!run_id.empty() && each.name.run != digest_of_run_id(run_id)) continue;
    if (options.pid != 0 && each.owner.pid != options.pid) continue;
    const bool is_own = ::geteuid() == 0 || each.owner.uid == ::geteuid();
    (is_own ? own : others).push_back(std::move(each));
  }
  if (own.empty() && !others.empty()) {
    return fail(errc::permission_denied, "the job belongs to the user ", others.front().owner.uid,
                ", and its agent serves only that user and root");
  }
  if (own.empty()) {
    return fail(
        errc::not_found, "no job on this host has ",
        options.pid != 0 ? cat("the agent ", options.pid) : cat("the run id ", quote(run_id)),
        "; those here have: ", everyone);
  }
  const auto is_same_job = [&own](const reached_agent& each) {
    return each.name.job == own.front().name.job && each.owner.uid == own.front().owner.uid;
  };
  if (own.size() == 1 || (any_will_do && std::all_of(own.begin(), own.end(), is_same_job)))
    return std::move(own.front());
  return fail(errc::conflict, "this host has ", own.size(), " agents: ", describe(own))
      .with_hint("choose one with ", option_name{"control_options::run_id"}, " or ",
                 option_name{"control_options::pid"});
}

inline result<agent_reply> await_reply(const reached_agent& agent, duration longest,
                                       const context& ctx) {
  // The agent's thread does nothing else, so only one that is frozen takes this long.
  constexpr std::chrono::seconds slack{5};
  constexpr std::size_t longest_reply = std::size_t{64} << 20U;
  time_point due = from_now(slack);
  protocol::payload reply;
  for (bool has_patience = false; receive_some(agent.socket, reply.bytes);) {
    if (auto go = ctx.may_continue(); !go) return go.error().within("waiting for the job's agent");
    if (reply.bytes.size() > longest_reply) break;
    if (!reply.bytes.empty() && !std::exchange(has_patience, true))
      due =
          after(from_now(slack), std::min(longest, protocol::unpack<agent_reply>(reply).patience));
    if (clock::now() >= due) {
      return fail(errc::timeout, "the job's agent, pid ", agent.owner.pid, ", does not answer")
          .with_hint("it may be suspended; ask on another host of the job");
    }
    pollfd wanted{agent.socket.get(), POLLIN, 0};
    poll_until(&wanted, 1, from_now(cancellation_latency));
  }
  auto whole = protocol::unpack<agent_reply>(reply);
  if (whole.is_whole) return whole;
  return fail(errc::unavailable, "the job's agent, pid ", agent.owner.pid,
              ", has gone without an answer");
}

inline result<agent_reply> ask_agent(client_request asked, const control_options& options,
                                     const context& ctx) {
  if (auto go = ctx.may_continue(); !go) return go.error();
  const bool means_this_agent = asked.kind == protocol::request_kind::drain && asked.host.empty();
  const auto agent = choose_agent(options, !means_this_agent, ctx);
  if (!agent) return agent.error();
  asked.is_whole = true;
  std::string request = protocol::pack(asked).bytes;
  send_some(agent->socket, request);
  ::shutdown(agent->socket.get(), SHUT_WR);
  const bool only_asks = asked.kind == protocol::request_kind::status;
  const bool is_quick = only_asks && !asked.wants_stacks;
  auto reply = await_reply(*agent, is_quick ? std::chrono::seconds{1} : duration::max(), ctx);
  if (!reply) return reply;
  if (!reply->refusal.empty()) return error{static_cast<errc>(reply->code), reply->refusal};
  if (!reply->warning.empty()) ctx.log(log_level::warning, reply->warning);
  if (only_asks) return reply;
  for (const std::string& each : reply->view.troubles) ctx.log(log_level::warning, each);
  return reply;
}

}  // namespace roster::detail
