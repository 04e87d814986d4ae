#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <roster/detail/pause.hpp>
#include <roster/net/retry_policy.hpp>
#include <roster/net/transport.hpp>

namespace roster::net {

/// One request, and what to do about its reply.
struct call {
  /// What the call does, such as `listing the group workers`; errors begin with it.
  std::string purpose;
  /// What to send.
  net::request request{};
  /// Completes a copy of the request before each attempt. A failure ends the batch.
  std::function<result<void>(net::request&)> prepare{};
  /// Tells whether a reply is a failure. One that is retryable leads to another attempt.
  std::function<result<void>(const response&)> check{};
  /// Receives the final outcome, and may add calls. Returning an error ends the batch. If this is
  /// empty, a failed call ends the batch.
  std::function<result<void>(result<response>)> done{};
  /// A pause before the first attempt.
  clock::duration delay{};
  /// The most attempts to make; 0 for no limit.
  int max_attempts = 0;
  /// In place of the policy's.
  std::optional<int> connect_attempts{};
  /// In place of the policy's.
  std::optional<clock::duration> attempt_timeout{};
  /// For a server that may be starting: how long to go on trying to connect, about once a second,
  /// however many attempts that takes.
  clock::duration connect_patience{};
};

}  // namespace roster::net

namespace roster::detail {

/// Runs calls side by side on one thread, retrying those that fail with a temporary fault.
class http_batch {
 public:
  /// Calls will end by the context's deadline, or else within `default_timeout`.
  http_batch(net::any_transport transport, const context& ctx, net::retry_policy policy = {})
      : transport_{std::move(transport)},
        ctx_{ctx.with_default_timeout().with_cancellation(abandon_)},
        policy_{policy} {}

  http_batch(const http_batch&) = delete;
  http_batch& operator=(const http_batch&) = delete;

  /// Abandons what is still in flight.
  ~http_batch() {
    abandon_.cancel();
    if (!flying_.empty()) transport_.poll(clock::now());
  }

  /// The context that the calls run under.
  const context& ctx() const noexcept { return ctx_; }

  /// Queues a call.
  void add(net::call next) {
    const auto due = from_now(next.delay);
    queued_.emplace(due, progress{std::move(next)});
  }

  /// Runs until every call is done, one ends the batch, or time is up.
  result<void> run() {
    while (!queued_.empty() || !flying_.empty()) {
      if (auto go = ctx_.may_continue(); !go) return explain(go.error());
      if (auto stepped = step(); !stepped) return stepped;
    }
    return {};
  }

 private:
  struct progress {
    net::call wanted;
    int attempts = 0;
    int connect_failures = 0;
    std::optional<error> last_failure{};
    std::optional<clock::time_point> patient_until{};
  };
  using inbox = std::deque<std::pair<std::size_t, result<net::response>>>;

  result<void> step() {
    if (!arrived_->empty()) return receive();
    const auto now = clock::now();
    auto wake = std::min(after(now, cancellation_latency), ctx_.deadline());
    if (!queued_.empty() && flying_.size() < std::max<std::size_t>(policy_.concurrency, 1)) {
      const auto due = std::max(queued_.begin()->first, held_until_);
      if (due <= now) return launch();
      wake = std::min(wake, due);
    }
    transport_.poll(wake);
    return {};
  }

  result<void> launch() {
    progress next = std::move(queued_.extract(queued_.begin()).mapped());
    net::request sent = next.wanted.request;
    if (next.wanted.prepare) {
      if (auto ready = next.wanted.prepare(sent); !ready) return ready;
    }
    for (const net::header& each : sent.headers) {
      if (each.name.empty() || !made_of(each.name, "-_") ||
          std::any_of(each.value.begin(), each.value.end(), is_control)) {
        return invalid(next.wanted.purpose, ": the header ", quote(each.name),
                       " would hold a line break or another forbidden character");
      }
    }
    sent.headers.push_back({"User-Agent", "roster"});
    ++next.attempts;
    ctx_.log(log_level::debug, next.wanted.purpose);
    const auto timeout = next.wanted.attempt_timeout.value_or(policy_.attempt_timeout);
    const std::size_t id = next_id_++;
    flying_.emplace(id, std::move(next));
    // The inbox is shared because an abandoned request's handler may run after the batch is gone.
    transport_.start(std::move(sent), ctx_.with_timeout(timeout),
                     [arrived = arrived_, id](result<net::response> outcome) {
                       arrived->emplace_back(id, std::move(outcome));
                     });
    return {};
  }

  result<void> receive() {
    result<net::response> outcome = std::move(arrived_->front().second);
    progress ended = std::move(flying_.extract(arrived_->front().first).mapped());
    arrived_->pop_front();

    std::chrono::seconds asked{};
    if (outcome && ended.wanted.check) {
      asked = std::chrono::seconds{parse_index(outcome->find_header("Retry-After")).value_or(0)};
      if (auto sound = ended.wanted.check(*outcome); !sound) outcome = sound.error();
    }
    if (outcome) {
      if (clock::now() >= held_until_) rate_limits_ = 0;
    } else if (worth_repeating(ended, outcome.error())) {
      repeat(std::move(ended), outcome.error(), asked);
      return {};
    } else {
      outcome = outcome.error().within(ended.wanted.purpose);
    }
    if (ended.wanted.done) return ended.wanted.done(std::move(outcome));
    return outcome ? result<void>{} : outcome.error();
  }

  bool worth_repeating(progress& ended, const error& failure) const {
    if (!failure.retryable() || failure.code() == errc::not_ready) return false;
    if (ended.attempts == ended.wanted.max_attempts) return false;
    if (failure.code() != errc::unreachable) return true;
    const auto now = clock::now();
    if (!ended.patient_until) ended.patient_until = after(now, ended.wanted.connect_patience);
    return ++ended.connect_failures <
               ended.wanted.connect_attempts.value_or(policy_.connect_attempts) ||
           now < *ended.patient_until;
  }

  void repeat(progress ended, const error& failure, clock::duration asked) {
    ctx_.log(log_level::debug,
             cat(ended.wanted.purpose, ": ", failure.message(), "; trying again"));
    ended.last_failure = failure;
    const auto now = clock::now();
    clock::duration longest = policy_.longest_delay;
    if (failure.code() == errc::unreachable && ended.wanted.connect_patience.count() > 0) {
      longest = std::min<clock::duration>(longest, std::chrono::seconds{1});
    }
    const auto due = [&](int failures, clock::duration first) {
      const auto pause = backoff(failures, first, longest);
      return after(now, std::max(std::min(asked, longest), pause));
    };
    if (failure.code() != errc::rate_limited) {
      const auto again = due(ended.attempts, policy_.first_delay);
      queued_.emplace(again, std::move(ended));
      return;
    }
    // A quota is shared by every call, so all of them wait.
    if (now >= held_until_) held_until_ = due(++rate_limits_, policy_.rate_limit_delay);
    queued_.emplace(now, std::move(ended));
  }

  // Names the call that was held up, preferring one that has a failure to show.
  error explain(const error& stop) const {
    const progress* stuck = nullptr;
    const auto consider = [&stuck](const auto& calls) {
      for (const auto& [key, each] : calls) {
        if (stuck == nullptr || (!stuck->last_failure && each.last_failure)) {
          stuck = &each;
        }
      }
    };
    consider(flying_);
    consider(queued_);
    if (!stuck->last_failure) return stop.within(stuck->wanted.purpose);
    const error& last = *stuck->last_failure;
    return hinted(fail(stop.code(), stuck->wanted.purpose, ": ", stop.message(),
                       "; the last failure: ", last.message()),
                  last.hint());
  }

  net::any_transport transport_;
  cancellation abandon_;
  context ctx_;
  net::retry_policy policy_;
  std::multimap<clock::time_point, progress> queued_;
  std::map<std::size_t, progress> flying_;
  std::shared_ptr<inbox> arrived_ = std::make_shared<inbox>();
  std::size_t next_id_ = 0;
  clock::time_point held_until_;
  int rate_limits_ = 0;
};

}  // namespace roster::detail

namespace roster::net {

/// Runs one call, whose `done` is ignored, and returns its outcome.
inline result<response> fetch(const any_transport& transport, call wanted, const context& ctx,
                              const retry_policy& policy = {}) {
  response reply;
  wanted.done = [&reply](result<response> outcome) -> result<void> {
    if (!outcome) return outcome.error();
    reply = std::move(*outcome);
    return {};
  };
  detail::http_batch calls{transport, ctx, policy};
  calls.add(std::move(wanted));
  if (auto ran = calls.run(); !ran) return ran.error();
  return reply;
}

}  // namespace roster::net
