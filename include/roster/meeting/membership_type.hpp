#pragma once

#include <memory>
#include <utility>

#include <roster/detail/exception_mode.hpp>
#include <roster/meeting/meeting.hpp>

namespace roster {
namespace detail {

/// What stands behind a `membership`. Its code is apart, so that it can be compiled once.
class membership_handle {
 public:
  virtual ~membership_handle() = default;

  // Without a context, these use the one that was given to `join`.
  virtual result<meeting> next_round(const context* ctx) = 0;
  virtual result<void> finish(const context* ctx) = 0;
  virtual bool has_finished() const noexcept = 0;
  virtual void leave() = 0;
};

}  // namespace detail

/// This process's place in a job whose members go and come, as `join` gives it. Call its functions
/// from one thread at a time. To end a wait from another thread, cancel its context.
class membership {
 public:
  /// Only `join` makes one.
  explicit membership(std::unique_ptr<detail::membership_handle> member)
      : member_{std::move(member)} {}

  /// Says that this member's work in its last round has stopped, and waits for the next round that
  /// it is in. If the last round still runs, this ends it for all members.
  ///
  /// It waits under the context that it is given, or else under the one given to `join`. If that
  /// has no deadline, it waits for `default_wait_timeout`, or as a spare for as long as the job
  /// runs. Once it has failed, this member has left.
  ///@{
  ROSTER_DETAIL_PER_MODE result<meeting> next_round() { return member_->next_round(nullptr); }
  ROSTER_DETAIL_PER_MODE result<meeting> next_round(const context& ctx) {
    return member_->next_round(&ctx);
  }
  ///@}

  /// Says that this member's work is complete, and waits until every member with a rank has said
  /// so. The job has then finished, its spares are told, and this member has left. If the round
  /// ends first, it fails, and `next_round` goes on from there. It waits as a collective does, and
  /// likewise ends the round if it gives up.
  ///@{
  result<void> finish() { return member_->finish(nullptr); }
  result<void> finish(const context& ctx) { return member_->finish(&ctx); }
  ///@}

  /// Whether this member has learnt that the job has finished.
  bool has_finished() const noexcept { return member_->has_finished(); }

  /// Tells the others at once that this member's work has stopped, and that it takes part in no
  /// further round. So does the destructor. It waits up to 3 s for a member that does not answer.
  void leave() { member_->leave(); }

 private:
  std::unique_ptr<detail::membership_handle> member_;
};

}  // namespace roster
