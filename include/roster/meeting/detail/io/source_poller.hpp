#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <roster/detail/exception_mode.hpp>
#include <roster/meeting/detail/io/file_limit.hpp>
#include <roster/meeting/detail/io/node_thread.hpp>
#include <roster/meeting/detail/make_listing_view.hpp>
#include <roster/meeting/detail/source_reader.hpp>
#include <roster/ops/detail/launcher_match.hpp>

namespace roster::detail::protocol {

/// Reads the source for a node, on any one thread but the node's.
class source_poller {
 public:
  source_poller(config own, std::string listen_address)
      : config_{std::move(own)}, listen_address_{std::move(listen_address)} {}

  /// Opens the node's port. A source that costs nothing is read first, as it says where to listen.
  ROSTER_DETAIL_PER_MODE result<std::unique_ptr<node_thread>> open(const source_reader& source,
                                                                   const any_signer& signer,
                                                                   const context& ctx) {
    std::optional<result<shared_listing>> first;
    if (!config_.metered) first = read_once(source, ctx);
    auto opened = node_thread::open(config_, listen_address_,
                                    first ? first->value_or(nullptr) : nullptr, signer);
    if (!opened || !first) return opened;
    if (auto usable = pass_on(*first, **opened, ctx); !usable) return usable.error();
    return opened;
  }

  /// Looks at each notice on the node's thread, to end a listing that nobody needs any more.
  void overhear(const notice& news) {
    const std::lock_guard lock{mutex_};
    if (std::holds_alternative<list_source>(news)) unneeded_ = cancellation{};
    if (std::holds_alternative<cancel_listing>(news) || std::holds_alternative<gave_up>(news) ||
        std::holds_alternative<cannot_start>(news) ||
        (std::holds_alternative<started>(news) && config_.single_round)) {
      unneeded_.cancel();
    }
  }

  /// Lists once, and tells the node. It fails if listing again could not help.
  ROSTER_DETAIL_PER_MODE result<void> list(const source_reader& source, node_thread& running,
                                           const context& ctx) {
    return pass_on(read_once(source, ctx), running, ctx);
  }

  void restore_file_limit() { files_.restore(); }

 private:
  cancellation flag() {
    const std::lock_guard lock{mutex_};
    return unneeded_;
  }

  ROSTER_DETAIL_PER_MODE result<shared_listing> read_once(const source_reader& source,
                                                          const context& ctx) {
    auto found =
        source.read(ctx.with_timeout(default_timeout).with_cancellation(flag()).with_waiting());
    if (found && !config_.by_host && !config_.claim.task)
      found = fit_to_launcher(std::move(*found), ctx);
    if (!found) return found.error();
    if (claims_unknown_job(*found)) {
      return invalid("this process is meant to be ", to_string(*config_.claim.task), ", but ",
                     found->origin(), " has no such job");
    }
    auto made = make_listing_view(*found, likely_tasks(*found, ctx), config_);
    if (!made) return made.error();
    const auto room = files_.make_room_for(made->facts.members, config_.leaves_will());
    if (!room) return room.error();
    return std::make_shared<const listing_view>(std::move(*made));
  }

  result<void> pass_on(const result<shared_listing>& made, node_thread& running,
                       const context& ctx) {
    if (made) {
      has_listed_ = true;
      running.post_listing(*made);
      return {};
    }
    // A poll that the deadline cut short is less informative than the one before it.
    if (!ctx.may_continue()) return {};
    if (context{}.with_cancellation(flag()).cancelled()) {
      running.post([](node& member, time_point) { member.listing_cancelled(); });
      return {};
    }
    running.post([what = made.error().message()](node& member, time_point now) {
      member.listing_failed(what, now);
    });
    // A file that has been read once may just be half written.
    const bool may_pass = has_listed_ && made.error().code() != errc::limit_exceeded;
    if (made.error().retryable() || may_pass) return {};
    return made.error();
  }

  // A job may yet appear, unless the list is whole and nobody has asked to wait for more.
  bool claims_unknown_job(const resolution& found) const {
    const auto& task = config_.claim.task;
    return task && found.spec().find(task->job) == nullptr && config_.quorums.empty() &&
           !config_.metered && !found.open_ended() && found.pending().empty();
  }

  std::vector<task_id> likely_tasks(const resolution& found, const context& ctx) const {
    if (config_.claim.task) return {*config_.claim.task};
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

  const config config_;
  const std::string listen_address_;
  file_limit files_;
  bool has_listed_ = false;
  std::mutex mutex_;
  cancellation unneeded_;
};

}  // namespace roster::detail::protocol
