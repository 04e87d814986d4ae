#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include <roster/fingerprint.hpp>
#include <roster/meeting/detail/io/node_thread.hpp>
#include <roster/run/lease.hpp>

namespace roster::detail {

/// Puts a node's requests to the lease's engine, on a thread of its own.
class lease_thread {
 public:
  /// `refused` hears of a claim that could never succeed, such as one that lacks a permission.
  lease_thread(any_lease lease, const protocol::config& own, protocol::node_thread& running,
               const context& ctx, std::function<void(const error&)> refused)
      : lease_{std::move(lease)},
        lifetime_{protocol::timing::promise_span(own)},
        patience_{protocol::timing::lease_request_timeout(own)},
        node_{running},
        ctx_{ctx},
        refused_{std::move(refused)} {
    if (lease_) thread_ = start_quiet_thread([this] { serve(); });
  }

  ~lease_thread() { close(); }

  /// A release or a record that has been asked for is still made.
  void close() {
    over_.cancel();
    requests_.put(std::nullopt);
    if (thread_.joinable()) thread_.join();
  }

  void ask(const protocol::lease_request& request) { requests_.put(request); }

 private:
  using kind = protocol::lease_request::kind;

  static std::string holder_name(protocol::incarnation who) {
    return who == 0 ? "" : "roster-" + hexadecimal(who);
  }

  void serve() {
    for (;;) {
      const auto item = requests_.take(std::chrono::hours{1});
      if (!item) continue;
      if (!*item) return;
      node_.post([ticket = (*item)->ticket, told = answer(**item)](protocol::node& member,
                                                                   time_point now) {
        member.lease_answered(ticket, told, now);
      });
    }
  }

  protocol::lease_answer answer(const protocol::lease_request& request) {
    const context bounded = ctx_.with_timeout(patience_).with_cancellation(over_);
    if (request.what == kind::acquire) return acquire(request, bounded);
    result<void> done;
    if (request.what == kind::renew) done = lease_.renew(bounded);
    if (request.what == kind::record_success) done = record_success(request.job);
    if (request.what != kind::renew && done) release();
    return {done.transform([] { return std::uint64_t{0}; })};
  }

  protocol::lease_answer acquire(const protocol::lease_request& request, const context& bounded) {
    auto round = lease_.acquire({holder_name(node_.self()), request.round, lifetime_,
                                 holder_name(request.ended.leader), request.ended.number},
                                bounded);
    // Only now, since the last holder records its success before it lets go.
    const auto success =
        round ? lease_.find_success(hexadecimal(request.job), bounded) : round.error();
    if (!success) {
      if (!success.error().retryable() && !bounded.cancelled()) refused_(success.error());
      return {success.error()};
    }
    if (*success) release();
    return {std::move(round), success->value_or("")};
  }

  result<void> record_success(std::uint64_t job) {
    auto stored = lease_.record_success(hexadecimal(job), ctx_.with_timeout(patience_));
    if (!stored) {
      ctx_.log(log_level::warning,
               "cannot record the job's success in the lease: " + stored.error().message());
    }
    return stored;
  }

  void release() {
    if (auto freed = lease_.release(ctx_.with_timeout(patience_)); !freed) {
      ctx_.log(log_level::warning, "the lease is left to expire: " + freed.error().message());
    }
  }

  const any_lease lease_;
  const duration lifetime_;
  const duration patience_;
  protocol::node_thread& node_;
  const context ctx_;
  const std::function<void(const error&)> refused_;
  cancellation over_;
  mailbox<std::optional<protocol::lease_request>> requests_;
  std::thread thread_;
};

}  // namespace roster::detail
