#pragma once

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <roster/detail/mailbox.hpp>
#include <roster/os/detail/poll_until.hpp>
#include <roster/os/detail/quiet_thread.hpp>
#include <roster/os/detail/wakeup_pipe.hpp>
#include <roster/run/detail/control/control_socket.hpp>
#include <roster/run/detail/control/request_relay.hpp>

namespace roster::detail {

/// Serves an agent's control socket on a thread of its own, and never waits for a client.
class control_server {
 public:
  explicit control_server(const request_relay& relay) : relay_{relay} {}
  ~control_server() { stop_thread(); }

  result<void> start(const std::string& run_id, const protocol::config& own) {
    std::uint64_t random = 0;
    if (::getentropy(&random, sizeof random) != 0) return system_failure("get", "random bytes");
    // Only a run id shows that two agents on one host are of the same job.
    const std::uint64_t job = run_id.empty() || own.port == 0 ? random : own.job + own.port;
    auto wakeup = wakeup_pipe::open();
    if (!wakeup) return wakeup.error();
    wakeup_.emplace(std::move(*wakeup));
    listener_ = open_control_socket(name_for_control_socket(run_id, job, random), ::bind);
    if (!listener_ || ::listen(listener_.get(), SOMAXCONN) != 0)
      return system_failure("open", "the control socket");
    thread_ = start_quiet_thread([this] {
      while (!closing_) serve(protocol::never);
    });
    return {};
  }

  /// From the node's thread.
  void take(protocol::control_reply reply) {
    replies_.put(std::move(reply));
    wakeup_->wake();
  }

  void take(protocol::survey_result answers) {
    stacks_.put(std::move(answers));
    wakeup_->wake();
  }

  /// The agent has left the job. Those who still wait are told what that means for them.
  void close() {
    stop_thread();
    if (!std::exchange(listener_, descriptor{})) return;
    serve(clock::now());
    for (auto& [ticket, each] : clients_) {
      if (each.call) reply_to(each, relay_.at_agents_end(*each.call));
    }
    clients_.clear();
  }

 private:
  static constexpr std::size_t most_clients = 64;
  static constexpr std::size_t longest_request = 1024;
  // To send a request, and to read a reply.
  static constexpr std::chrono::seconds clients_time{5};

  struct client {
    descriptor socket;
    time_point due;
    bool is_asking = true;
    std::string received{};
    std::optional<open_call> call{};  // While it waits for the job.
    std::string unsent{};
  };

  void stop_thread() {
    if (!thread_.joinable()) return;
    closing_ = true;
    wakeup_->wake();
    thread_.join();
  }

  void serve(time_point until) {
    const bool accepts = clock::now() >= accepts_at_;
    if (!accepts) until = std::min(until, accepts_at_);
    std::vector<pollfd> wanted{{wakeup_->reader().get(), POLLIN, 0},
                               {accepts ? listener_.get() : -1, POLLIN, 0}};
    for (const auto& [ticket, each] : clients_) {
      const int events = (each.is_asking ? POLLIN : 0) | (each.unsent.empty() ? 0 : POLLOUT);
      wanted.push_back({each.socket.get(), static_cast<short>(events), 0});
      until = std::min(until, each.due);
    }
    poll_until(wanted.data(), wanted.size(), until);
    wakeup_->clear();
    take_replies();
    auto polled = wanted.begin() + 2;
    for (auto each = clients_.begin(); each != clients_.end(); ++polled) {
      const bool stays = advance(each->first, each->second, polled->revents);
      each = stays ? std::next(each) : clients_.erase(each);
    }
    if (wanted[1].revents != 0) accept_client();
  }

  void accept_client() {
    descriptor socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    if (!socket) {
      accepts_at_ = from_now(protocol::timing::accept_retry);
      return;
    }
    const auto peer = peer_of(socket);
    client fresh{std::move(socket), from_now(clients_time)};
    if (!peer || (peer->uid != 0 && peer->uid != ::geteuid())) {
      return reply_to(fresh, refusal_with(errc::permission_denied,
                                          "the job's agent serves only its own user and root"));
    }
    if (clients_.size() == most_clients && !drop_a_slow_client()) {
      return reply_to(fresh, refusal_with(errc::limit_exceeded, "the job's agent has ",
                                          most_clients, " requests open already"));
    }
    clients_.emplace(++last_ticket_, std::move(fresh));
  }

  bool drop_a_slow_client() {
    const auto is_slow = [](const auto& each) { return !each.second.call; };
    const auto oldest = std::find_if(clients_.begin(), clients_.end(), is_slow);
    if (oldest == clients_.end()) return false;
    clients_.erase(oldest);
    return true;
  }

  // Returns whether there is more to do for the client.
  bool advance(std::uint64_t ticket, client& each, short events) {
    if ((events & (POLLHUP | POLLERR)) != 0) {
      if (each.call) relay_.withdraw(*each.call);
      return false;
    }
    if (each.is_asking && events != 0 && !receive_some(each.socket, each.received))
      begin_call(ticket, each);
    if (each.received.size() > longest_request) return false;
    if (clock::now() >= each.due) {
      if (!each.call) return false;
      reply_to(each, relay_.give_up(*each.call));
    }
    if (!each.unsent.empty()) send_some(each.socket, each.unsent);
    return each.is_asking || each.call || !each.unsent.empty();
  }

  void begin_call(std::uint64_t ticket, client& each) {
    each.is_asking = false;
    const auto asked = protocol::unpack<client_request>({each.received});
    if (!asked.is_whole)
      return reply_to(each, refusal_with(errc::invalid_input, "the request is malformed"));
    each.call = relay_.begin(ticket, asked);
    const duration patience = relay_.patience_for(asked);
    each.due = from_now(patience);
    each.unsent = protocol::pack(agent_reply{patience}).bytes;
  }

  void take_replies() {
    while (auto given = replies_.take()) {
      const auto found = clients_.find(given->ticket);
      if (found == clients_.end() || !found->second.call) continue;
      if (auto whole = relay_.take(*found->second.call, std::move(*given)))
        reply_to(found->second, std::move(*whole));
    }
    while (auto given = stacks_.take()) {
      const auto found = clients_.find(given->ticket);
      if (found == clients_.end() || !found->second.call) continue;
      agent_reply reply;
      reply.stacks = std::move(*given);
      reply_to(found->second, std::move(reply));
    }
  }

  static void reply_to(client& each, agent_reply reply) {
    reply.is_whole = true;
    each.call.reset();
    each.due = from_now(clients_time);
    each.unsent += protocol::pack(reply).bytes;
    send_some(each.socket, each.unsent);
  }

  request_relay relay_;
  descriptor listener_;
  std::optional<wakeup_pipe> wakeup_;
  mailbox<protocol::control_reply> replies_;
  mailbox<protocol::survey_result> stacks_;
  std::map<std::uint64_t, client> clients_;
  std::uint64_t last_ticket_ = 0;
  time_point accepts_at_{};
  std::atomic<bool> closing_{false};
  std::thread thread_;
};

}  // namespace roster::detail
