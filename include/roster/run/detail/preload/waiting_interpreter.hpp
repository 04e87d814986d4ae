#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <roster/os/detail/poll_until.hpp>
#include <roster/run/detail/output/last_lines.hpp>
#include <roster/run/detail/preload/waiting_plans.hpp>
#include <roster/run/detail/process/held_worker.hpp>

namespace roster::detail {

/// The agent's side of the talk with one interpreter; see `preload_hook`.
class waiting_interpreter {
 public:
  waiting_interpreter(waiting_plan plan, result<held_worker> started) : plan_{std::move(plan)} {
    if (started) {
      process_ = std::move(*started);
    } else {
      fault_ = "could not be started: " + started.error().message();
    }
  }

  const waiting_plan& plan() const { return plan_; }
  held_worker& process() { return process_; }

  /// Readable when `listen` has news.
  int channel() const { return fault_.empty() ? process_.channel.get() : -1; }

  bool is_ready() const { return fault_.empty() && answers_ >= 1; }

  /// Why it is of no use, to follow the words "the waiting interpreter"; empty if it may be.
  const std::string& fault() const { return fault_; }

  void listen() {
    if (!fault_.empty()) return;
    char block[1024];
    const auto count = ::recv(channel(), block, sizeof block, MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    std::string_view said{block, count < 0 ? 0 : static_cast<std::size_t>(count)};
    while (consume(said, "\n")) ++answers_;
    if (count <= 0) fault_ = "has died";
    if (!said.empty()) fault_ = harmless_line(take_field(said, "\n"));
  }

  /// Sends the round's variables to one that `is_ready()`.
  void offer(const worker_plan& worker, clock::time_point until) {
    const std::string variables = variables_for_round(plan_, worker);
    for (std::string_view rest = variables; !rest.empty() && await(POLLOUT, until);) {
      const auto count = ::send(channel(), rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count > 0) rest.remove_prefix(static_cast<std::size_t>(count));
      if (count < 0 && errno != EAGAIN && errno != EINTR) fault_ = "has died";
    }
  }

  /// After `offer`: whether it has checked and taken them.
  bool accepts(clock::time_point until) {
    for (listen(); answers_ < 2 && await(POLLIN, until);) listen();
    return fault_.empty();
  }

 private:
  bool await(short events, clock::time_point until) {
    if (fault_.empty() && clock::now() >= until) fault_ = "does not answer";
    if (!fault_.empty()) return false;
    pollfd wanted{channel(), events, 0};
    poll_until(&wanted, 1, until);
    return true;
  }

  waiting_plan plan_;
  held_worker process_;
  int answers_ = 0;
  std::string fault_;
};

}  // namespace roster::detail
