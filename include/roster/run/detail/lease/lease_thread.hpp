#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include <roster/fingerprint.hpp>
#include <roster/meeting/detail/session.hpp>
#include <roster/run/lease.hpp>

namespace roster::detail {

/// Puts a session's requests to the lease's engine, on a thread of its own.
class lease_thread {
 public:
  /// `refused` hears of a claim that could never succeed, such as one that lacks a permission.
  lease_thread(any_lease lease, const protocol::rules& own, protocol::session& running,
               const context& ctx, std::function<void(const error&)> refused)
      : lease_{std::move(lease)},
        lifetime_{
            after(time_point{own.longest_run_on()}, std::chrono::seconds{1}).time_since_epoch()},
        patience_{own.heartbeat_timeout / 2},
        session_{running},
        ctx_{ctx},
        refused_{std::move(refused)} {
    if (lease_) thread_ = start_quiet_thread([this] { serve(); });
  }

  /// A release that has been asked for is still made.
  ~lease_thread() {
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
      if ((*item)->what == kind::release) {
        release();
      } else {
        session_.post([ticket = (*item)->ticket, round = answer(**item)](
                          protocol::participant& member, time_point now) {
          member.lease_answered(ticket, round, now);
        });
      }
    }
  }

  result<std::uint64_t> answer(const protocol::lease_request& request) {
    const context bounded = ctx_.with_timeout(patience_).with_cancellation(over_);
    if (request.what == kind::renew) {
      return lease_.renew(bounded).transform([] { return std::uint64_t{0}; });
    }
    auto round = lease_.acquire({holder_name(session_.self()), request.round, lifetime_,
                                 holder_name(request.ended.leader), request.ended.number},
                                bounded);
    if (!round && !round.error().retryable() && !bounded.cancelled()) refused_(round.error());
    return round;
  }

  void release() {
    if (auto freed = lease_.release(ctx_.with_timeout(patience_)); !freed) {
      ctx_.log(log_level::warning, "the lease is left to expire: " + freed.error().message());
    }
  }

  const any_lease lease_;
  const duration lifetime_;
  const duration patience_;
  protocol::session& session_;
  const context ctx_;
  const std::function<void(const error&)> refused_;
  cancellation over_;
  mailbox<std::optional<protocol::lease_request>> requests_;
  std::thread thread_;
};

}  // namespace roster::detail
