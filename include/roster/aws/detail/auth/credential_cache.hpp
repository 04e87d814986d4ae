#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include <roster/aws/credentials.hpp>

namespace roster::detail {

/// Keeps a key, and renews it before it expires.
class credential_cache {
 public:
  explicit credential_cache(aws::any_credentials source) : source_{std::move(source)} {}

  result<aws::credentials> current(const aws::credentials_request& wanted, const context& ctx) {
    const auto start = clock::now();
    if (key_ && start < renew_at_) return *key_;
    // If the source is down and the old key still works, stop early enough to use that key.
    const bool usable = key_ && start < key_->expiry;
    const auto spare =
        usable ? time_left(start, std::min(key_->expiry, ctx.deadline())) : clock::duration{};
    auto fresh = source_.fetch(wanted, usable ? ctx.with_timeout(spare / 4) : ctx);
    const auto now = clock::now();
    if (fresh) {
      if (fresh->origin.empty()) fresh->origin = "the credential source";
      ctx.log(log_level::debug, "using credentials from " + fresh->origin);
      key_ = std::move(*fresh);
    } else if (key_ && now < key_->expiry) {
      ctx.log(log_level::debug, "keeping the old credentials: " + fresh.error().message());
    } else if (fresh.error().code() == errc::absent) {
      // A source that is named but cannot be authorised is broken, and first_of must not skip it.
      return recoded(fresh.error(), errc::unauthenticated);
    } else {
      return fresh;
    }
    const auto margin =
        std::min<clock::duration>(std::chrono::minutes{15}, time_left(now, key_->expiry) / 2);
    renew_at_ = after(key_->expiry, -margin);
    return *key_;
  }

  /// Forgets a key that a server refused, unless it has been replaced already.
  void reject(const aws::credentials& refused) {
    if (key_ && is_same(*key_, refused)) key_.reset();
  }

  static bool is_same(const aws::credentials& a, const aws::credentials& b) {
    return a.access_key_id == b.access_key_id && a.secret_access_key == b.secret_access_key &&
           a.session_token == b.session_token;
  }

 private:
  aws::any_credentials source_;
  std::optional<aws::credentials> key_;
  clock::time_point renew_at_;
};

}  // namespace roster::detail
