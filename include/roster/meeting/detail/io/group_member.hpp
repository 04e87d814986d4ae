#pragma once

#include <chrono>
#include <exception>
#include <memory>
#include <thread>
#include <utility>

#include <roster/meeting/detail/io/live_round.hpp>
#include <roster/meeting/detail/setup.hpp>
#include <roster/meeting/membership_type.hpp>

namespace roster::detail::protocol {
inline namespace ROSTER_DETAIL_MODE {

/// On the source's own thread, nobody could catch what a policy throws.
inline source_reader without_throwing(source_reader source) {
#ifdef __cpp_exceptions
  source.read.assign([read = source.read](const context& ctx) -> result<resolution> {
    try {
      return read(ctx);
    } catch (const std::exception& thrown) {
      return fail(errc::io, "the source has thrown an exception: ", thrown.what());
    } catch (...) {
      return error{errc::io, "the source has thrown an exception"};
    }
  });
#endif
  return source;
}

/// What a `membership` does. The source has a thread of its own, since the node needs it while the
/// program is at work, to take spares in and to learn that its round is outnumbered.
class group_member final : public membership_handle {
 public:
  group_member(const config& own, source_reader source, const meet_options& options, context ctx)
      : client_{std::make_shared<blocking_client>(own, options)},
        source_{without_throwing(std::move(source))},
        ctx_{std::move(ctx)} {}

  ~group_member() override { leave(); }

  result<void> open() {
    if (auto opened = client_->rounds().open(source_, ctx_); !opened) return opened;
    // A deadline for the first round must not stop the readings of a week later.
    reader_ = start_quiet_thread([this, ctx = without_limits(ctx_).with_cancellation(has_left_)] {
      while (!ctx.cancelled()) client_->rounds().serve_source(source_, std::chrono::hours{1}, ctx);
    });
    return {};
  }

  result<meeting> next_round(const context* own) override {
    if (has_left_.cancelled()) return why_it_has_left();
    const context& ctx = own != nullptr ? *own : ctx_;
    const duration patience = has_deadline(ctx) ? duration::max() : default_wait_timeout;
    auto agreed = client_->await_round(nullptr, patience, ctx);
    if (agreed)
      return meeting{std::make_unique<live_round>(client_, std::move(*agreed), ctx_, "join")};
    leave();
    return with_owner_of_deadline(agreed.error(), ctx, own != nullptr ? "next_round" : "join");
  }

  result<void> finish(const context* own) override {
    if (has_left_.cancelled()) return has_finished() ? result<void>{} : why_it_has_left();
    const context& ctx = own != nullptr ? *own : ctx_;
    const auto done = client_->finish(ctx.with_default_timeout(default_wait_timeout));
    if (!done) {
      return with_owner_of_deadline(done.error(), ctx, own != nullptr ? "finish" : "join")
          .within("finish");
    }
    leave();
    return {};
  }

  bool has_finished() const noexcept override { return client_->has_finished(); }

  void leave() override {
    has_left_.cancel();
    client_->end_round(blocking_client::member_has_left());
    round_client& rounds = client_->rounds();
    // First, since a policy may be slow to notice that it has been cancelled.
    rounds.leave();
    rounds.become_ready(0, {});  // To one who is leaving, this says only that its work has stopped.
    rounds.interrupt_source();
    if (reader_.joinable()) reader_.join();
    rounds.release();
  }

 private:
  error why_it_has_left() const {
    return has_finished() ? blocking_client::job_has_finished()
                          : blocking_client::member_has_left();
  }

  const std::shared_ptr<blocking_client> client_;
  const source_reader source_;
  const context ctx_;
  cancellation has_left_;
  std::thread reader_;
};

inline result<membership> join_by(source_reader source, const meet_options& options,
                                  const context& ctx) {
  if (auto go = ctx.may_continue(); !go) return go.error();
  const auto own = config_of_task(options, "join", source.metered,
                                  ctx.with_default_timeout(default_wait_timeout));
  if (!own) return own.error();
  auto member = std::make_unique<group_member>(*own, std::move(source), options, ctx);
  if (auto opened = member->open(); !opened) return opened.error();
  return membership{std::move(member)};
}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace roster::detail::protocol
