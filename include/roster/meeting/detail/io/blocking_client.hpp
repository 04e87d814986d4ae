#pragma once

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <roster/meeting/detail/io/source_poller.hpp>
#include <roster/meeting/detail/progress_report.hpp>
#include <roster/meeting/detail/setup.hpp>
#include <roster/os/detail/cancellation_descriptors.hpp>

namespace roster::detail::protocol {

/// The program's side of a meeting that is held once: it waits on the node's notices.
class blocking_client {
 public:
  blocking_client(const config& own, const meet_options& options)
      : poller_{own, options.listen_address} {}

  /// Serves the node until a list has been agreed.
  ROSTER_DETAIL_PER_MODE result<started> meet(const source_reader& read,
                                              const meet_options& options, const context& ctx) {
    const time_point start = clock::now();
    if (auto opened = open(read, options, ctx); !opened) return opened.error();
    const auto cancelled = cancellation_descriptors(ctx);
    if (!cancelled) return cancelled.error();
    result<void> go;
    progress_report progress;
    for (;;) {
      if (const auto due = progress.take(clock::now()); due && options.on_progress)
        options.on_progress(*due);
      if (go && !(go = ctx.may_continue())) {
        node_->post([](node& member, time_point) { member.give_up(); });
      }
      auto news = go ? await_notice(*cancelled, ctx) : notices_.take(timing::last_word);
      if (!news && !go) {
        const std::string last = progress.summary(clock::now());
        return waited_in_vain(
            go.error(), start,
            cat(last, last.empty() ? "" : "; ", "the leader has not told the members to start"));
      }
      if (!news) continue;
      if (auto* agreed = std::get_if<started>(&*news)) return std::move(*agreed);
      if (const auto* refused = std::get_if<cannot_start>(&*news)) return refused->why;
      if (const auto* over = std::get_if<gave_up>(&*news)) {
        return waited_in_vain(go.error(), start, progress.summary(*over, clock::now()));
      }
      if (const auto* told = std::get_if<status>(&*news)) progress.update(*told, ctx);
      if (go && std::holds_alternative<list_source>(*news)) {
        if (auto listed = poller_.list(read, *node_, ctx); !listed) return listed.error();
      }
    }
  }

  /// Takes part in one collective. Once one has failed, all later ones fail too.
  result<gathered> take_part(contribute part, const context& ctx) {
    const char* name = name_of(part.kind);
    if (part.part.bytes.size() > limits::shared_bytes) {
      break_off(fail(errc::limit_exceeded, part.part.bytes.size(), " bytes are over the limit of ",
                     limits::shared_bytes));
    }
    if (broken_) return broken_->within(name);
    node_->post([given = std::move(part)](node& member, time_point) mutable {
      member.give(std::move(given));
    });
    const time_point start = clock::now();
    std::string summary;
    while (!broken_) {
      auto news = notices_.take(longest_nap(ctx));
      if (!news) {
        if (auto go = ctx.may_continue(); !go)
          break_off(waited_in_vain(go.error(), start, summary));
      } else if (auto* all = std::get_if<gathered>(&*news)) {
        return std::move(*all);
      } else if (const auto* told = std::get_if<status>(&*news)) {
        summary = told->collective ? describe(*told->collective) : "";
      } else if (const auto* over = std::get_if<stop>(&*news)) {
        broken_ = error_of(*over);
      }
    }
    return broken_->within(name);
  }

  /// Ends the node's thread and its connections, but keeps its port.
  node_thread& close() {
    break_off({errc::unavailable, "this member has left the meeting", false});
    node_->close();
    poller_.restore_file_limit();
    return *node_;
  }

 private:
  // A meeting can take minutes, and many members that share a machine would keep it busy just by
  // waking to look at the context.
  std::optional<notice> await_notice(const std::vector<int>& cancelled, const context& ctx) {
    if (auto news = notices_.take()) return news;
    std::vector<pollfd> polled{{wakeup_->reader().get(), POLLIN, 0}};
    for (const int each : cancelled) polled.push_back({each, POLLIN, 0});
    poll_sockets(polled, std::min(ctx.deadline(), from_now(timing::progress_repeat)));
    wakeup_->clear();
    return notices_.take();
  }

  void put(notice news) {
    notices_.put(std::move(news));
    wakeup_->wake();
  }

  static duration longest_nap(const context& ctx) {
    if (can_be_cancelled(ctx)) return cancellation_latency;
    return std::min<duration>(timing::progress_repeat, time_left(clock::now(), ctx.deadline()));
  }

  ROSTER_DETAIL_PER_MODE result<void> open(const source_reader& read, const meet_options& options,
                                           const context& ctx) {
    auto wakeup = wakeup_pipe::open();
    if (!wakeup) return wakeup.error();
    wakeup_.emplace(std::move(*wakeup));
    auto opened = poller_.open(read, options.signer, ctx);
    if (!opened) return opened.error();
    node_ = std::move(*opened);
    const auto on_notice = [this](notice news) {
      poller_.overhear(news);
      // They come with every heartbeat, and would pile up while the program does other things.
      if (!std::holds_alternative<new_deadline>(news)) put(std::move(news));
    };
    node_->start({on_notice, [this](const error& why) { put(cannot_start{why}); }});
    return {};
  }

  void break_off(const error& why) {
    if (broken_) return;
    broken_ = why;
    node_->post([](node& member, time_point now) { member.leave(now); });
  }

  source_poller poller_;
  mailbox<notice> notices_;
  std::optional<wakeup_pipe> wakeup_;
  std::optional<error> broken_;
  std::unique_ptr<node_thread> node_;  // Last, since its thread uses the others.
};

}  // namespace roster::detail::protocol
