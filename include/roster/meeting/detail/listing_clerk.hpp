#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <roster/detail/exception_mode.hpp>
#include <roster/meeting/detail/file_limit.hpp>
#include <roster/meeting/detail/session.hpp>
#include <roster/ops/detail/launcher_match.hpp>

namespace roster::detail::protocol {

using source_reader = std::function<result<resolution>(const context&)>;

/// Reads the source for a session, on the thread of whoever gave the source.
class listing_clerk {
 public:
  listing_clerk(rules own, std::string listen_address)
      : rules_{std::move(own)}, listen_address_{std::move(listen_address)} {}

  /// Looks at each notice on the session's thread, to end a listing that nobody needs any more.
  void overhear(const notice& news) {
    const std::lock_guard lock{mutex_};
    if (std::holds_alternative<list_source>(news)) unneeded_ = cancellation{};
    if (std::holds_alternative<cancel_listing>(news) || std::holds_alternative<gave_up>(news) ||
        (std::holds_alternative<started>(news) && !rules_.in_rounds)) {
      unneeded_.cancel();
    }
  }

  /// Lists once, and tells the session. It fails if listing again could not help.
  ROSTER_DETAIL_PER_MODE result<void> list(const source_reader& read, session& running,
                                           const context& ctx) {
    const context own = ctx.with_timeout(default_timeout).with_cancellation(flag()).with_waiting();
    auto made = read(own).and_then([&](resolution found) { return digest(std::move(found), ctx); });
    if (made) {
      has_listed_ = true;
      running.post([listed = std::make_shared<const agenda>(std::move(*made))](
                       participant& member, time_point now) { member.listed(listed, now); });
      return {};
    }
    // A poll that the deadline cut short is less informative than the one before it.
    if (own.cancelled() || !ctx.may_continue()) {
      if (ctx.may_continue()) {
        running.post([](participant& member, time_point) { member.listing_cancelled(); });
      }
      return {};
    }
    running.post([trouble = made.error().message()](participant& member, time_point now) {
      member.listing_failed(trouble, now);
    });
    // A file that has been read once may just be half written.
    const bool may_pass = has_listed_ && made.error().code() != errc::limit_exceeded;
    if (made.error().retryable() || may_pass) return {};
    return made.error();
  }

  void restore_file_limit() { files_.restore(); }

 private:
  cancellation flag() {
    const std::lock_guard lock{mutex_};
    return unneeded_;
  }

  result<agenda> digest(resolution listed, const context& ctx) {
    const bool takes_launchers_count = !rules_.in_rounds && !rules_.claim.task;
    const auto found = takes_launchers_count ? fit_to_launcher(std::move(listed), ctx)
                                             : result<resolution>{std::move(listed)};
    if (!found) return found.error();
    if (claims_unknown_job(*found)) {
      return invalid("this process is meant to be ", to_string(*rules_.claim.task), ", but ",
                     found->origin(), " has no such job");
    }
    auto made = agenda_of(*found, likely_tasks(*found, ctx), rules_);
    if (!made) return made;
    if (auto room = files_.make_room_for(made->facts.members); !room) return room.error();
    return made;
  }

  // A job may yet appear, unless the list is whole and nobody has asked to wait for more.
  bool claims_unknown_job(const resolution& found) const {
    const auto& task = rules_.claim.task;
    return task && found.spec().find(task->job) == nullptr && rules_.quorums.empty() &&
           !rules_.metered && !found.open_ended() && found.pending().empty();
  }

  std::vector<task_id> likely_tasks(const resolution& found, const context& ctx) const {
    if (rules_.claim.task) return {*rules_.claim.task};
    if (!found.self_candidates().empty()) return found.self_candidates();
    if (listen_address_.empty()) return machine_match{found, os::this_machine(ctx)}.tasks();
    const std::string own = to_string(address{listen_address_, 0});
    std::vector<task_id> there;
    for (const job& tasks : found.spec()) {
      for (const task each : tasks) {
        if (starts_with(each.address, std::string_view{own}.substr(0, own.size() - 1))) {
          there.push_back({tasks.name(), each.index});
        }
      }
    }
    return there;
  }

  const rules rules_;
  const std::string listen_address_;
  file_limit files_;
  bool has_listed_ = false;
  std::mutex mutex_;
  cancellation unneeded_;
};

}  // namespace roster::detail::protocol
