#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include <roster/meeting/detail/io/source_poller.hpp>
#include <roster/meeting/detail/round_wait.hpp>
#include <roster/meeting/meet_options.hpp>

namespace roster::detail::protocol {

/// One member's part in the rounds, without blocking. `meet`, `membership` and `run_job` are built
/// on it. One thread takes its notices, and has `wait`, `become_ready` and `review_wait` to itself.
class round_client {
 public:
  round_client(const config& own, const meet_options& options)
      : wait{own}, signer_{options.signer}, poller_{own, options.listen_address} {}

  round_wait wait;

  /// Opens the port. Calls wait there until `start`.
  ROSTER_DETAIL_PER_MODE result<void> open(const source_reader& source, const context& ctx) {
    auto wakeup = wakeup_pipe::open();
    if (!wakeup) return wakeup.error();
    wakeup_ = std::make_shared<const wakeup_pipe>(std::move(*wakeup));
    auto opened = poller_.open(source, signer_, ctx);
    if (!opened) return opened.error();
    node_ = std::move(*opened);
    return {};
  }

  /// `filter` sees each notice first, on the node's thread. It returns true to keep one for itself.
  template <class Filter>
  void start(Filter filter) {
    filter_.assign(std::move(filter));
    node_->start({[this](notice& news) { pass_on(news); },
                  [this](const error& fault) { hear_of_fault(fault); }});
  }

  /// Leaves, once all that was said has been delivered, or `is_hurried()`. The port stays taken.
  void close(const std::function<bool()>& is_hurried = {}) {
    if (node_) node_->close(is_hurried);
    poller_.restore_file_limit();
  }

  /// Frees the port too. No other thread may be reading the source.
  void release() {
    close();
    const std::lock_guard lock{posting_};
    node_.reset();
  }

  /// From `open` until `release`.
  node_thread& running() { return *node_; }

  // The source.

  /// Reads it if the node has asked for that, or asks within `patience`. Returns whether it has.
  ROSTER_DETAIL_PER_MODE bool serve_source(const source_reader& source, duration patience,
                                           const context& ctx) {
    if (!listing_requests_.take(patience).value_or(false)) return false;
    if (auto listed = poller_.list(source, *node_, ctx); !listed) hear_of_fault(listed.error());
    return true;
  }

  /// Ends one wait of `serve_source`.
  void interrupt_source() { listing_requests_.put(false); }

  // Notices.

  /// It is woken when there may be a notice. Whoever waits for it clears it, and then takes all.
  const std::shared_ptr<const wakeup_pipe>& wakeup() const { return wakeup_; }

  /// From any thread: the source, the lease or the system has failed for good.
  void hear_of_fault(const error& fault) {
    faults_.put(fault);
    wakeup_->wake();
  }

  /// A fault is `cannot_start` before the first round. A job that has run goes on, with a warning.
  ROSTER_DETAIL_PER_MODE std::optional<notice> take_notice(const context& ctx) {
    if (std::optional<notice> news = notices_.take()) {
      if (const auto* told = std::get_if<status>(&*news)) wait.take(*told, ctx);
      if (std::holds_alternative<started>(*news)) {
        has_started_ = true;
        wait.end();
      }
      return news;
    }
    while (auto fault = faults_.take()) {
      if (!has_started_) return cannot_start{std::move(*fault)};
      ctx.log(log_level::warning, fault->message());
    }
    return std::nullopt;
  }

  // Commands.

  /// Nothing of any round runs here, and the wait for the next begins.
  void become_ready(std::uint16_t free_port, duration patience, work_summary last = {}) {
    post([free_port, said = std::move(last)](node& member, time_point) {
      member.become_ready(free_port, said);
    });
    wait.begin(patience, clock::now());
  }

  /// The member's work in a round has failed, or else succeeded.
  void report(const round_id& round, std::optional<payload> failure) {
    post([round, told = std::move(failure)](node& member, time_point now) {
      member.work_ended(round, told, now);
    });
  }

  /// Its work has ended at a deadline, although a renewal may have come since.
  void report_expiry() {
    post([](node& member, time_point now) { member.work_expired(now); });
  }

  /// Gives up if the wait has lasted too long. `gave_up` then follows.
  void review_wait() {
    if (wait.is_time_to_give_up(clock::now())) give_up(false);
  }

  void give_up(bool even_as_spare) {
    post([even_as_spare](node& member, time_point) { member.give_up(even_as_spare); });
  }

  void leave() {
    post([](node& member, time_point now) { member.leave(now); });
  }

  /// It is dropped once the client is closed.
  void post(node_thread::command work) {
    const std::lock_guard lock{posting_};
    if (node_) node_->post(std::move(work));
  }

 private:
  void pass_on(notice& news) {
    poller_.overhear(news);
    if (std::holds_alternative<list_source>(news)) {
      listing_requests_.put(true);
    } else if (filter_(news)) {
      return;
    } else {
      notices_.put(std::move(news));
    }
    wakeup_->wake();
  }

  const any_signer signer_;
  source_poller poller_;
  callback<bool(notice&)> filter_;
  mailbox<bool> listing_requests_;
  mailbox<notice> notices_;
  mailbox<error> faults_;
  std::shared_ptr<const wakeup_pipe> wakeup_;
  bool has_started_ = false;
  std::mutex posting_;
  std::unique_ptr<node_thread> node_;  // Last, since its thread uses the others.
};

}  // namespace roster::detail::protocol
