#pragma once

#include <algorithm>
#include <chrono>
#include <exception>
#include <list>
#include <memory>
#include <optional>
#include <utility>

#include <boost/asio/executor_work_guard.hpp>

#include <roster/net/detail/exchange.hpp>
#include <roster/net/transport.hpp>

namespace roster::net {

/// HTTP/1.1 and TLS on Boost.Beast and OpenSSL, with many requests in flight on the calling thread.
/// It reuses connections, verifies chain and host name, and honours `https_proxy`, `no_proxy` and
/// `SSL_CERT_FILE`. One thread may use it at a time.
class beast_transport {
 public:
  /// Begins a request. `done` is called from `poll`.
  void start(request wanted, const context& ctx, reply_handler done) {
    auto work = std::make_shared<detail::exchange>(state_->io, state_->pool, std::move(wanted),
                                                   ctx.with_default_timeout());
    state_->flying.push_back({work, std::move(done)});
    guarded([&work] { work->begin(); });
  }

  /// Works until a request has ended or `until` has come.
  void poll(clock::time_point until) {
    for (bool last = false; !last;) {
      last = clock::now() >= until;
      guarded([this] {
        for (const flight& each : state_->flying) each.work->advance();
      });
      if (deliver()) return;
      // A lookup ends on another thread and wakes nobody, so it is looked for often.
      const bool looking_up = std::any_of(state_->flying.begin(), state_->flying.end(),
                                          [](const flight& f) { return f.work->looking_up(); });
      const auto slice = looking_up ? std::chrono::milliseconds{1} : detail::cancellation_latency;
      guarded([&] { state_->io.run_one_until(std::min(until, detail::from_now(slice))); });
    }
  }

  /// One request from start to end, not repeated.
  result<response> send(request wanted, const context& ctx = {}) {
    std::optional<result<response>> outcome;
    start(std::move(wanted), ctx, [&outcome](result<response> r) { outcome = std::move(r); });
    while (!outcome) poll(clock::time_point::max());
    return std::move(*outcome);
  }

  /// A new transport, for another thread.
  beast_transport another() const { return {}; }

 private:
  struct flight {
    std::shared_ptr<detail::exchange> work;
    reply_handler done;
  };
  struct state {
    boost::asio::io_context io{1};
    boost::asio::executor_work_guard<boost::asio::io_context::executor_type> busy{
        io.get_executor()};
    detail::connection_pool pool;
    std::list<flight> flying;
  };

  // Asio throws when descriptors or threads run out; roster's errors are values.
  template <class Work>
  void guarded(Work work) {
    try {
      work();
    } catch (const std::exception& thrown) {
      for (const flight& each : state_->flying) {
        each.work->finish(detail::fail(errc::io, "the network layer failed: ", thrown.what()));
      }
    }
  }

  bool deliver() {
    std::list<flight> ended;
    for (auto next = state_->flying.begin(); next != state_->flying.end();) {
      const auto each = next++;
      if (each->work->outcome()) ended.splice(ended.end(), state_->flying, each);
    }
    for (flight& each : ended) each.done(std::move(*each.work->outcome()));
    return !ended.empty();
  }

  std::unique_ptr<state> state_ = std::make_unique<state>();
};

}  // namespace roster::net
