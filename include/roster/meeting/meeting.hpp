#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/resolution.hpp>

namespace roster {
namespace detail {

/// What stands behind a `meeting`. Its code is apart, so that it can be compiled once.
class round_handle {
 public:
  virtual ~round_handle() = default;

  virtual bool has_ended() noexcept = 0;
  virtual std::optional<error> why_ended() = 0;
  // Without a context, these use the one that was given to `meet` or `join`.
  virtual result<std::string> broadcast(std::string_view bytes, const context* ctx) = 0;
  virtual result<std::vector<std::string>> all_gather(std::string_view bytes,
                                                      const context* ctx) = 0;
  virtual result<void> barrier(const context* ctx) = 0;
  virtual result<void> outlast_exec() = 0;

  resolution cluster;
  std::string id;
  std::uint64_t number = 1;
  std::vector<std::int32_t> lost_ranks;
  std::vector<std::int32_t> new_ranks;
  int ended_descriptor = -1;
};

}  // namespace detail

/// A list that every member in it has accepted, and the connections between those members: what
/// `meet` gives, or one round of a `membership`. After `meet`, keep it for as long as the job runs,
/// since its thread tells latecomers that the job has started.
///
/// The collectives are for a job's start-up data. Every member must call the same ones in the same
/// order, from one thread at a time. Each waits under the context that it is given, or else under
/// the one given to `meet` or `join`. If that has no deadline, it waits for `default_wait_timeout`.
/// One that fails ends the round for all members.
class meeting {
 public:
  /// Only `meet` and `membership` make one.
  explicit meeting(std::unique_ptr<detail::round_handle> round) : round_{std::move(round)} {}

  /// The agreed list, with this process's task set.
  const resolution& cluster() const noexcept { return round_->cluster; }

  /// Sixteen hexadecimal digits that the members of this meeting share, and no other has.
  const std::string& id() const noexcept { return round_->id; }

  /// The round's number: 1 at first, and higher each time. A number is skipped if a member was lost
  /// while its list was being agreed.
  std::uint64_t round() const noexcept { return round_->number; }

  /// The last round's ranks whose members have gone, in rising order. All members get the same.
  const std::vector<std::int32_t>& lost_ranks() const noexcept { return round_->lost_ranks; }

  /// This round's ranks whose members were not in the last, in rising order; at first, all of them.
  const std::vector<std::int32_t>& new_ranks() const noexcept { return round_->new_ranks; }

  /// Whether the round is over. It never blocks, and any thread may call it.
  bool has_ended() const noexcept { return round_->has_ended(); }

  /// Turns readable, for good, when the round is over. Do not read or close it. It is open for as
  /// long as this object exists.
  int ended_descriptor() const noexcept { return round_->ended_descriptor; }

  /// Why the round is over, if it is. Any thread may call it.
  std::optional<error> why_ended() const { return round_->why_ended(); }

  /// Rank 0's `bytes`, of at most `limits::shared_bytes`. What the others give is ignored.
  ///@{
  result<std::string> broadcast(std::string_view bytes) {
    return round_->broadcast(bytes, nullptr);
  }
  result<std::string> broadcast(std::string_view bytes, const context& ctx) {
    return round_->broadcast(bytes, &ctx);
  }
  ///@}

  /// Every member's `bytes` in rank order, followed by those of tasks without a rank. Each may have
  /// `limits::shared_bytes`, and all together `limits::gathered_bytes`.
  ///@{
  result<std::vector<std::string>> all_gather(std::string_view bytes) {
    return round_->all_gather(bytes, nullptr);
  }
  result<std::vector<std::string>> all_gather(std::string_view bytes, const context& ctx) {
    return round_->all_gather(bytes, &ctx);
  }
  ///@}

  /// Returns once every member has called it.
  ///@{
  result<void> barrier() { return round_->barrier(nullptr); }
  result<void> barrier(const context& ctx) { return round_->barrier(&ctx); }
  ///@}

  /// After `meet`, call this just before `exec`, with no other thread running. It ends the
  /// collectives, and forks a small process that tells latecomers that the job has started, and
  /// gives the list to a member that is restarted at its own place. That process ends when this
  /// one, and all that inherit its open files, have ended. It keeps none of the program's files
  /// open, so a signer must not need one.
  result<void> outlast_exec() { return round_->outlast_exec(); }

 private:
  std::unique_ptr<detail::round_handle> round_;
};

}  // namespace roster
