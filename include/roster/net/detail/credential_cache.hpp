#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include <roster/context.hpp>
#include <roster/result.hpp>

namespace roster::detail {

/// Keeps a key or a token, and renews it before its `expiry`.
template <class Credential>
class credential_cache {
 public:
  /// Renewal is due `margin` before the expiry, or halfway there if that is later.
  explicit credential_cache(clock::duration margin) : margin_{margin} {}

  /// The one that is kept, or else what `fetch(context)` gives. If that fails while the old one
  /// still works, the old one serves on, and the next try waits for half of its remaining life.
  template <class Fetch>
  result<Credential> current(const context& ctx, Fetch fetch) {
    const auto start = clock::now();
    if (kept_ && start < renew_at_) return *kept_;
    // A source that hangs must leave time to use the old one.
    const auto spare =
        kept_ ? time_left(start, std::min(kept_->expiry, ctx.deadline())) : clock::duration{};
    result<Credential> fresh = fetch(works_at(start) ? ctx.with_timeout(spare / 4) : ctx);
    const auto now = clock::now();
    if (fresh) {
      kept_ = std::move(*fresh);
    } else if (works_at(now)) {
      ctx.log(log_level::debug, "keeping the old credentials: " + fresh.error().message());
    } else if (fresh.error().code() == errc::absent) {
      // A source that is named but cannot be authorised is broken, and first_of must not skip it.
      return recoded(fresh.error(), errc::unauthenticated);
    } else {
      return fresh;
    }
    renew_at_ = after(kept_->expiry, -std::min(margin_, time_left(now, kept_->expiry) / 2));
    return *kept_;
  }

  /// Forgets the one that is kept if a server has refused it; it may have been replaced since.
  template <class IsRefused>
  void forget_if(IsRefused is_refused) {
    if (kept_ && is_refused(*kept_)) kept_.reset();
  }

 private:
  bool works_at(clock::time_point moment) const { return kept_ && moment < kept_->expiry; }

  clock::duration margin_;
  std::optional<Credential> kept_;
  clock::time_point renew_at_;
};

}  // namespace roster::detail
