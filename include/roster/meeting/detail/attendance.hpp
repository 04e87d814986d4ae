#pragma once

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include <roster/meeting/detail/listing_clerk.hpp>
#include <roster/meeting/detail/progress_report.hpp>
#include <roster/meeting/detail/setup.hpp>

namespace roster::detail::protocol {

/// The error of a member that has waited in vain, since `start`.
inline error waited_in_vain(const error& stop, time_point start, const std::string& summary) {
  const auto waited = std::chrono::round<seconds>(clock::now() - start);
  return fail(stop.code(), stop.message(), " after waiting ", waited.count(), " s",
              summary.empty() ? "" : ": ", summary);
}

inline error too_few_descriptors() {
  return system_failure("call", "the other members", EMFILE);
}

/// The program's side of a meeting that is held once: it waits on the session's notices.
class attendance {
 public:
  attendance(const rules& own, const meet_options& options, std::unique_ptr<session> opened)
      : metered_{own.metered}, clerk_{own, options.listen_address}, session_{std::move(opened)} {}

  /// Serves the session until a list has been agreed.
  ROSTER_DETAIL_PER_MODE result<std::shared_ptr<const proposal>> meet(const source_reader& read,
                                                                      const meet_options& options,
                                                                      const context& ctx) {
    const time_point start = clock::now();
    if (!metered_) {
      if (auto listed = clerk_.list(read, *session_, ctx); !listed) return listed.error();
    }
    session_->start([this](notice news) {
      clerk_.overhear(news);
      notices_.put(std::move(news));
    });
    result<void> go;
    progress_report progress;
    for (;;) {
      if (const auto due = progress.take(clock::now()); due && options.on_progress)
        options.on_progress(*due);
      if (go && !(go = ctx.may_continue())) {
        session_->post([](participant& member, time_point) { member.give_up(); });
      }
      auto news = notices_.take(go ? longest_nap(ctx) : last_word);
      if (!news && !go) {
        const std::string& last = progress.summary();
        return waited_in_vain(
            go.error(), start,
            cat(last, last.empty() ? "" : "; ", "the leader has not told the members to start"));
      }
      if (!news) continue;
      if (auto* agreed = std::get_if<started>(&*news)) return std::move(agreed->list);
      if (auto* over = std::get_if<gave_up>(&*news)) {
        return waited_in_vain(go.error(), start, over->summary);
      }
      if (std::holds_alternative<out_of_descriptors>(*news)) return too_few_descriptors();
      if (const auto* told = std::get_if<standing>(&*news)) progress.update(*told, ctx);
      if (go && std::holds_alternative<list_source>(*news)) {
        if (auto listed = clerk_.list(read, *session_, ctx); !listed) return listed.error();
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
    session_->post([given = std::move(part)](participant& member, time_point) mutable {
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
      } else if (auto* told = std::get_if<standing>(&*news)) {
        summary = std::move(told->summary);
      } else if (const auto* over = std::get_if<stop>(&*news)) {
        broken_ = error{over->code, over->why, false};
      }
    }
    return broken_->within(name);
  }

  /// Ends the session's thread and its connections, but keeps its port.
  session& close() {
    break_off({errc::unavailable, "this member has left the meeting", false});
    session_->close();
    clerk_.restore_file_limit();
    return *session_;
  }

  incarnation self() const { return session_->self(); }

 private:
  // How long a member that has accepted a list waits past its deadline to hear the outcome.
  static constexpr seconds last_word{2};

  // Many members that share a machine would keep it busy just by waking.
  static duration longest_nap(const context& ctx) {
    if (can_be_cancelled(ctx)) return cancellation_latency;
    return std::min<duration>(seconds{1}, time_left(clock::now(), ctx.deadline()));
  }

  void break_off(const error& why) {
    if (broken_) return;
    broken_ = why;
    session_->post([](participant& member, time_point now) { member.leave(now); });
  }

  const bool metered_;
  listing_clerk clerk_;
  mailbox<notice> notices_;
  std::optional<error> broken_;
  std::unique_ptr<session> session_;  // Last, since its thread uses the others.
};

}  // namespace roster::detail::protocol
